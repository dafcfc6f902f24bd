#include "layers/dense_block.hpp"

#include "autodiff/layers/dropout.hpp"
#include "autodiff/layers/norm.hpp"
#include "layers/chain.hpp"

namespace autodiff {

Model with_norm_and_dropout(Model core, bool normalize, double dropout) {
  if (!normalize && dropout == 0) return core;
  std::vector<ChainLayer::Link> links{{"", std::move(core)}};
  if (normalize) links.push_back({"norm", LayerNorm({.epsilon = 1e-8})});
  if (dropout != 0) links.push_back({"dropout", Dropout(dropout)});
  return ChainLayer(std::move(links));
}

}  // namespace autodiff
