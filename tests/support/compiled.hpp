#pragma once

#include <string>

#include "autodiff/tape/compile.hpp"

namespace autodiff::test {

/// Whether every signature that it has met has a program.
template <class Function>
bool is_replayed(const Compiled<Function>& function) {
  const std::string text = function.explain();
  return text.starts_with('(') && text.find("runs as it is") == std::string::npos;
}

}  // namespace autodiff::test
