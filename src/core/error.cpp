#include "autodiff/core/error.hpp"

namespace autodiff {

void Error::add_context(std::string_view context) {
  const std::string prefix = std::string(context) + ": ";
  if (!message_.starts_with(prefix)) message_.insert(0, prefix);
}

void Error::set_layer(std::string_view layer) {
  if (!layer_.empty()) return;
  layer_ = layer;
  add_context(layer);
}

}  // namespace autodiff
