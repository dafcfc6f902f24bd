#include "layers/maxout.hpp"

#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/maxout.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "layers/dense_block.hpp"
#include "ops/check.hpp"

namespace autodiff {

MaxoutLayer::MaxoutLayer(MaxoutOptions options) : options_(std::move(options)) {
  const Check check("Maxout");
  check.at_least("out", options_.out, 0);
  check.at_least("pieces", options_.pieces, 1);
}

Width MaxoutLayer::setup(Setup& setup, Width input) {
  const Index in = setup.input_width(input, options_.in);
  const Index out = options_.out > 0 ? options_.out : in;
  weight_ = setup.parameter("weight", {out, options_.pieces, in}, options_.init, {in, out});
  bias_ = setup.parameter("bias", {out, options_.pieces}, init::zeros());
  fuse_ = setup.options().fuse;
  return out;
}

Var MaxoutLayer::forward(const Var& x) const {
  if (fuse_ && x.rank() == 2) return forward_windows(x, 0);
  Tape& tape = x.tape();
  const Shape& shape = weight_.value().shape();
  const Index scores = shape[0] * shape[1];
  const Var flat = affine(x, reshape(tape.parameter(weight_), {scores, shape[2]}),
                          reshape(tape.parameter(bias_), {scores}));
  std::vector<Index> by_piece(x.shape().begin(), x.shape().end() - 1);
  by_piece.insert(by_piece.end(), {shape[0], shape[1]});
  return maxout(reshape(flat, Shape(by_piece))).with_layout(flat.layout());
}

Var MaxoutLayer::forward_windows(const Var& x, Index window) const {
  Tape& tape = x.tape();
  return window_maxout(x, tape.parameter(weight_), tape.parameter(bias_), window);
}

Maxout::Maxout(const MaxoutOptions& options)
    : Model(with_norm_and_dropout(MaxoutLayer(options), options.normalize, options.dropout)) {}

}  // namespace autodiff
