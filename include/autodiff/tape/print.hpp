#pragma once

// Printing a Var.

#include "autodiff/core/print.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// A Var prints as its value does, with the lengths if it is a ragged batch.
inline std::string to_string(const Var& x, const PrintOptions& options = {}) {
  return x.layout().defined() ? to_string(x.ragged(), options) : to_string(x.value(), options);
}

/// Prints `to_string` with the default options.
inline std::ostream& operator<<(std::ostream& out, const Var& x) {
  return x.layout().defined() ? out << x.ragged() : out << x.value();
}

}  // namespace autodiff
