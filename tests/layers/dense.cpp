// The layers made of a product and an activation, and the output layers.

#include "autodiff/layers/dense.hpp"

#include "autodiff/core/error.hpp"
#include "autodiff/layers/activation.hpp"
#include "autodiff/layers/output.hpp"
#include "autodiff/ops/ops.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Function = std::function<Var(const Var&)>;

/// Checks that the model is `after(x W^T + b)`, and its gradients.
void check_layer(const Model& model, const Function& after) {
  model.initialize({.dtype = DType::f64, .input_width = 4});
  const Tensor x = Draw()({3, 4}, 2);
  const Tensor z =
      Ops::affine(x, model.parameter("weight").value(), model.parameter("bias").value());
  CHECK(distance(model.predict(x), after(z).value()) < 1e-12);
  CHECK_THAT(check_gradients(model, x), GradientsAgree());
}

template <class Dense, class... Extra>
void check_dense(const Function& activation, bool he, const Extra&... extra) {
  check_layer(Dense({.out = 5}, extra...), activation);
  const Model block = Dense({.out = 5, .normalize = true, .dropout = 0.25}, extra...);
  block.initialize({.input_width = 4});
  CHECK(block.parameters().size() == 4);
  CHECK_THAT(check_gradients(block, Draw()({3, 4})), GradientsAgree());

  const Model wide = Dense({.out = 150, .in = 50}, extra...);
  wide.initialize();
  const Tensor weight = wide.parameter("weight").value();
  CHECK(Ops::mse(weight, zeros_like(weight)).item() ==
        Catch::Approx(he ? 0.04 : 0.01).epsilon(0.1));
}

}  // namespace

TEST_CASE("dense layers apply their activation, from their own initializer") {
  const ClippedLinearOptions line{-0.5, 0.25, -1, 2};
  check_dense<Mish>([](Var z) { return mish(z); }, false);
  check_dense<Relu>(relu, false);
  check_dense<ReluK>([](Var z) { return relu_k(z, 0.5); }, false, 0.5);
  check_dense<HardSigmoid>(hard_sigmoid, false);
  check_dense<HardTanh>(hard_tanh, false);
  check_dense<ClippedLinear>([=](Var z) { return clipped_linear(z, line); }, false, line);
  check_dense<Gelu>(gelu, true);
  check_dense<Swish>(swish, true);
  check_dense<HardSwish>(hard_swish, true);
  check_dense<HardSwishMobilenet>(hard_swish_mobilenet, true);
  check_dense<Dish>(dish, true);
  CHECK_THROWS_WITH(Relu({.out = -1}), "Relu: out must be at least 0, not -1");
}

TEST_CASE("an activation alone is a row-wise layer") {
  const Model model = Activation("Gelu", gelu);
  model.initialize();
  const Tensor x = Draw()({3, 4});
  CHECK(model.is_rowwise());
  CHECK(same_bits(model.predict(x), Ops::gelu(x)));
  CHECK_THAT(check_gradients(model, x), GradientsAgree());
  CHECK_THROWS_AS(Activation("Nothing", {}), ValueError);
}

TEST_CASE("output layers give probabilities or logits") {
  const Initializer random = init::normal(0, 1);
  const auto same = [](Var z) { return z; };
  check_layer(Softmax({.out = 5, .temperature = 2, .init = random}),
              [](Var z) { return softmax(z / 2); });
  check_layer(Softmax({.temperature = 2, .logits = true, .init = random}),
              [](Var z) { return z / 2; });
  check_layer(Sigmoid({.out = 2, .init = random}), sigmoid);
  check_layer(Sigmoid({.logits = true, .init = random}), same);
  check_layer(MultiSoftmax({.outs = {2, 3}, .logits = true, .init = random}), same);
  check_layer(MultiSoftmax({.outs = {3, 3}, .init = random}), [](Var z) {
    return reshape(softmax(reshape(z, {3, 2, 3})), {3, 6});
  });
  check_layer(MultiSoftmax({.outs = {1, 2}}), [](Var) {
    return tensor({{1.0, 0.5, 0.5}, {1.0, 0.5, 0.5}, {1.0, 0.5, 0.5}});
  });
  CHECK_THROWS_AS(Softmax({.temperature = 0}), ValueError);
  CHECK_THROWS_AS(MultiSoftmax({.outs = {2, 0}}), ValueError);
  CHECK_THROWS_AS(MultiSoftmax(MultiSoftmaxOptions()), ValueError);
}

TEST_CASE("SparseLinear sums the hashed rows of each example") {
  const Model model = SparseLinear({.rows = 7, .out = 1, .init = init::normal(0, 1)});
  model.initialize({.dtype = DType::f64});
  const Ragged keys(tensor({5, 900, 5}), {2, 0, 1});
  const Values f = values(
      Ops::gather_add(model.parameter("weight").value(), Ops::hash_rows(keys.data(), 0, 0, 7)));
  Tape tape;
  CHECK(distance(model(tape.input(keys)).value(), tensor({f[0] + f[1], 0.0, f[0]}, {3, 1})) <
        1e-12);
  const Var weighted = model(tape.input(keys), tape.input(tensor({2.0, 0.0, -1.0})));
  CHECK(distance(weighted.value(), tensor({2 * f[0], 0.0, -f[0]}, {3, 1})) < 1e-12);
  CHECK_THAT(check_gradients(model, keys), GradientsAgree());
  CHECK_THROWS_AS(model(tape.input(keys), tape.input(tensor({1.0}))), ShapeError);
  CHECK_THROWS_AS(SparseLinear({.out = 0}), ValueError);
}

}  // namespace autodiff::test
