#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

TEST_CASE("attention's dropout zeroes that share of the probabilities, and scales up the others") {
  // With equal scores and the identity for each head's values, the output is the mask over 40.
  constexpr Index length = 40;
  const Tensor identity = tile(eye(length, DType::f64), {2, 2}).value();
  const Ragged values(identity, Layout::uniform(2, length));
  const Ragged equal(zeros({2 * length, 2}, DType::f64), values.layout());
  const auto run = [&](Mode mode, std::uint64_t seed) {
    Tape tape(mode, Rng(seed));
    return Tensor(attention(tape.input(equal), equal, values, {.heads = 2, .dropout = 0.25}) *
                  length);
  };
  const Tensor mask = run(Mode::train, 0);
  CHECK(distance(mask * (mask - 1 / 0.75), zeros_like(mask)) < 1e-12);
  CHECK(mean(mask).value().item() == Catch::Approx(1).margin(0.03));
  const Tensor by_head = mask.reshape({2, length, 2, length});
  const auto agreement = [&](int axis) {
    const auto side = [&](Index start, Index stop) {
      return slice(by_head, {.axis = axis, .start = start, .stop = stop});
    };
    const Index size = by_head.shape(axis);
    return mean(side(0, size - 1) * side(1, size)).value().item();
  };
  for (const int axis : {0, 1, 2, 3}) CHECK(agreement(axis) == Catch::Approx(1).margin(0.06));
  CHECK_FALSE(same_bits(mask, run(Mode::train, 1)));
  CHECK(distance(run(Mode::infer, 0), ones_like(mask)) < 1e-12);
}

TEST_CASE("PositionEmbed adds a row for each position, counted or given") {
  const Model model = PositionEmbed({.rows = 3});
  model.initialize({.dtype = DType::f64, .input_width = 3});
  const Tensor table = model.parameter("weight").value();
  const Ragged x(Draw()({5, 3}), {3, 0, 2});
  const Tensor counted = tensor(std::vector<Index>{0, 1, 2, 0, 1});
  const Tensor given = tensor(std::vector<Index>{2, 2, 0, 1, 1});
  CHECK(distance(model.predict(x).data(), x.data() + table[counted]) == 0);
  Tape tape;
  CHECK(distance(model(tape.input(x), given).value(), x.data() + table[given]) == 0);
  CHECK_FAILS(model(tape.input(x), given + 1), ValueError, "index 3");
  CHECK_FAILS(model.predict(x.data()), ShapeError, "has 5 rows, but there are only 3 positions");
  CHECK_FAILS(PositionEmbed({}), ValueError, "rows");
}

TEST_CASE("a post-norm block has the same parameters, normalizes last, and has right derivatives") {
  const auto block = [](bool post_norm) {
    return TransformerBlock({.heads = 2,
                             .hidden = 6,
                             .dropout = 0.1,
                             .attention_dropout = 0.2,
                             .post_norm = post_norm,
                             .activation = [](const Var& x) { return tanh(x); }});
  };
  const Model model = chain(PositionEmbed({.rows = 4}), block(true).named("block"));
  const Model before = block(false);
  for (const Model& each : {model, before})
    each.initialize({.dtype = DType::f64, .input_width = 4});
  for (const auto& [name, parameter] : before.named_parameters()) {
    CHECK(model.parameter("block." + name).value().shape() == parameter.value().shape());
  }
  const Ragged x(Draw()({6, 4}), {4, 2});
  CHECK(distance(mean(square(model.predict(x).data()), 1), ones({6}, DType::f64)) < 1e-6);
  CHECK_THAT(check_gradients(model, x, {.max_elements = 8, .directions = 2, .order = 2}),
             GradientsAgree());
}

}  // namespace autodiff::test
