#pragma once

// Printing in NumPy's style, the same in every locale.

#include <iosfwd>
#include <string>

#include "autodiff/core/ragged.hpp"

namespace autodiff {

/// How much of a tensor `to_string` shows.
struct PrintOptions {
  /// The most digits after the point, from 0 to 20.
  int precision = 4;

  /// With more elements than this, each axis shows only `edge_items` at either end.
  Index threshold = 1000;
  Index edge_items = 3;
};

/// The elements in nested brackets, with a line for each row.
std::string to_string(const Tensor& tensor, const PrintOptions& options = {});

/// The data, and then a line with the lengths.
std::string to_string(const Ragged& batch, const PrintOptions& options = {});

/// Prints `to_string` with the default options.
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Ragged& batch);

}  // namespace autodiff
