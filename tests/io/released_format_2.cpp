// What release 2.0.0 added to the library's files. See tests/released-files.md.

#include "autodiff/autodiff.hpp"
#include "io/scratch.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

TEST_CASE("a quantized model of format 2 computes what it did, and is saved with the same bytes") {
  const Model model = chain(PositionEmbed({.rows = 4}),
                            TransformerBlock({.heads = 2, .hidden = 40, .post_norm = true}),
                            RMSNorm(), GRU({.hidden = 16}), Seq2Col(), Maxout({.out = 8}));
  model.initialize({.input_width = 32});
  const std::string path = "tests/io/format-2/quantized.safetensors";
  const ModelFile file(path);
  load(model, file);

  // With a derivative wanted, the products are the same on every processor.
  const Tensor x = file.read_extra("x"), y = file.read_extra("y");
  Tape tape(Mode::evaluate);
  CHECK(distance(model(tape.variable(x)).value(), y) < 1e-5);
  const Scratch folder;
  save(model, folder / "again", {.extras = {{"x", x}, {"y", y}}});
  CHECK(bytes_of(folder / "again") == bytes_of(path));
}

TEST_CASE("a stored run of L-BFGS goes on as it did") {
  const Parameter x(tensor({-1.2, 1.0}));
  const auto valley = [&](Tape& tape) {
    const Var at = tape.parameter(x);
    return 100 * square(at[1] - square(at[0])) + square(1 - at[0]);
  };
  LBFGS lbfgs({x}, {.max_iterations = 5, .history = 3});
  Checkpoint checkpoint("tests/io/format-2/checkpoint-LBFGS.safetensors");
  checkpoint.track("lbfgs", lbfgs);
  REQUIRE(checkpoint.restore());
  lbfgs.minimize(valley);
  CHECK(lbfgs.steps() == 10);
  CHECK(distance(x.value(), tensor({-0.62396731774271, 0.40487582815743})) < 1e-9);
}

}  // namespace autodiff::test
