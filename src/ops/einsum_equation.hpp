#pragma once

// Reads einsum's equation against the shapes of its operands.

#include <array>
#include <string>

#include "autodiff/tape/var.hpp"
#include "ops/check.hpp"

namespace autodiff {

/// Each string has a label for each axis. Those that `...` stood for have digits, from the last.
struct Equation {
  Equation(const Check& check, std::string_view text, std::span<const Var> operands);

  [[nodiscard]] Index size_of(char label) const { return sizes[static_cast<unsigned char>(label)]; }
  [[nodiscard]] std::vector<Index> sizes_of(std::string_view labels) const;

  std::vector<std::string> inputs;
  std::string output;
  std::array<Index, 128> sizes{};  // after broadcasting
};

inline bool has_label(std::string_view labels, char label) {
  return labels.find(label) != std::string_view::npos;
}

}  // namespace autodiff
