#pragma once

#include <string_view>

#include "autodiff/core/error.hpp"

namespace autodiff {

/// Gives `body()`, and puts "context: " before any error of ours: an op's name, say, or a path.
template <class Body>
auto with_context(std::string_view context, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

}  // namespace autodiff
