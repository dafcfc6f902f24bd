// Every layer that has parameters or names them, against a file that the first release wrote.
// See tests/released-files.md.

#include "autodiff/autodiff.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

enum class Input { reals, ids, pair };

struct Part {
  std::string name;
  Model model;
  Input input = Input::reals;
};

// Options are left at their defaults where they can be, as a file does not record those.
std::vector<Part> released_parts() {
  const Model shared = Linear();
  const CRF crf;
  return {
      {"linear", Linear({.out = 3})},
      {"linear-unbiased", Linear({.out = 3, .bias = false})},
      {"maxout", Maxout({.out = 2})},
      {"maxout-normalized", Maxout({.out = 3, .normalize = true, .dropout = 0.5})},
      {"layer-norm", LayerNorm()},
      {"mish", Mish({.out = 3, .normalize = true, .dropout = 0.5})},
      {"relu", Relu({.out = 2})},
      {"hard-sigmoid", HardSigmoid({.out = 2})},
      {"hard-tanh", HardTanh({.out = 2})},
      {"relu-k", ReluK({.out = 2})},
      {"clipped-linear", ClippedLinear({.out = 2})},
      {"gelu", Gelu({.out = 2})},
      {"swish", Swish({.out = 2})},
      {"hard-swish", HardSwish({.out = 2})},
      {"hard-swish-mobilenet", HardSwishMobilenet({.out = 2})},
      {"dish", Dish({.out = 2})},
      {"softmax", Softmax({.out = 3})},
      {"sigmoid", Sigmoid({.out = 2})},
      {"multi-softmax", MultiSoftmax({.outs = {2, 3}})},
      {"embed", Embed({.rows = 8, .out = 2}), Input::ids},
      {"hash-embed", HashEmbed({.rows = 7, .out = 2}), Input::ids},
      {"hash-embed-salted", HashEmbed({.rows = 7, .out = 2, .salt = 5}), Input::ids},
      {"sparse-linear", SparseLinear({.rows = 7, .out = 2}), Input::ids},
      {"window", chain(Seq2Col(), Maxout({.out = 2}))},
      {"parametric-attention", ParametricAttention()},
      {"self-attention", SelfAttention({.heads = 2})},
      {"transformer", chain(PositionEncoding(), TransformerBlock({.heads = 2}))},
      {"crf", chain(crf, [crf](const Var& x) { return Var(crf.marginals(x).data()); })},
      {"lstm", LSTM({.hidden = 2, .depth = 2, .bidirectional = true, .learn_initial_state = true})},
      {"gru", GRU({.hidden = 2})},
      {"rnn", RNN({.hidden = 2, .bias = false})},
      {"concatenate", concatenate(Linear({.out = 1}), Linear({.out = 2}).named("second"))},
      {"sum", sum_of(Linear({.out = 2}), Linear({.out = 2}))},
      {"repeat", repeat(2, [] { return residual(chain(Dropout({.rate = 0.5}), Linear())); })},
      {"bidirectional", bidirectional(RNN({.hidden = 1}), RNN({.hidden = 1}))},
      {"siamese", siamese(Linear({.out = 2}), CauchySimilarity()), Input::pair},
      {"uniqued", uniqued(Embed({.rows = 8, .out = 2})), Input::ids},
      {"recompute", recompute(Linear({.out = 2}))},
      {"shared", chain(shared, shared)},
  };
}

Model bundled(const std::vector<Part>& parts) {
  std::vector<Model> models;
  for (const auto& [name, model, input] : parts) {
    model.initialize({.input_width = input == Input::ids ? Width() : 4});
    models.push_back(model.named(name));
  }
  Model all = bundle(models);
  all.initialize();
  return all;
}

Tensor output_of(const Part& part, const Tensor& reals, const Tensor& ids) {
  const Ragged x(part.input == Input::ids ? ids : reals, {3, 2});
  Tape tape(Mode::infer);
  if (part.input == Input::pair) {
    return part.model(tape.input(reals.rows(0, 2)), tape.input(reals.rows(2, 4))).value();
  }
  return part.model(tape.input(x)).value();
}

}  // namespace

TEST_CASE("every layer reads its parameters of format 1, and computes what it did with them") {
  const ModelFile file("tests/io/format-1/layers.safetensors");
  const std::vector<Part> parts = released_parts();
  const Model all = bundled(parts);
  load(all, file);

  // A checkpoint numbers an optimizer's parameters, so their order matters too.
  std::vector<std::string> stored, listed;
  for (const TensorInfo& tensor : file.tensors()) stored.push_back(tensor.name);
  for (const auto& [name, parameter] : all.named_parameters()) listed.push_back(name);
  CHECK(listed == stored);

  const Tensor reals = file.read_extra("reals"), ids = file.read_extra("ids");
  for (const Part& part : parts) {
    CAPTURE(part.name);
    CHECK(distance(output_of(part, reals, ids), file.read_extra(part.name)) < 1e-5);
  }
}

}  // namespace autodiff::test
