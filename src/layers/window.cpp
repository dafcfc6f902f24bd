#include "layers/window.hpp"

#include "autodiff/ops/window.hpp"
#include "ops/window_size.hpp"

namespace autodiff {

Seq2ColLayer::Seq2ColLayer(Index window)
    : window_(window), span_(window_span(Check("Seq2Col"), window)) {}

Width Seq2ColLayer::setup(Setup& /*setup*/, Width input) {
  return input ? Width(Shape{span_, *input}.size()) : input;
}

Var Seq2ColLayer::forward(const Var& x) const { return seq2col(x, window_); }

Seq2Col::Seq2Col(const Seq2ColOptions& options) : Model(Seq2ColLayer(options.window)) {}

}  // namespace autodiff
