#include "autodiff/layers/combinators.hpp"
#include "autodiff/layers/dropout.hpp"
#include "autodiff/layers/window.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Var run(const Model& model, const Var& x) {
  model.initialize();
  return model(x);
}

Model block() { return chain(Dropout(0.3), Seq2Col(), Dropout(0.3)); }

const Family family("recompute", [](Samples& s) {
  const auto call = [](Inputs in) { return run(chain(recompute(block()), block()), in[0]); };
  const auto plain = [](Inputs in) { return run(chain(block(), block()), in[0]); };
  s.accept({"the same random draws", call, {s.ragged({2, 0, 3}, 4)}, plain});
  s.reject({"seq2col: x is [3] but must have rank 2", call, {s.draw({3})}});
});

}  // namespace
}  // namespace autodiff::test
