#pragma once

#include "core/sanitizers.hpp"

namespace autodiff::test {

/// How often to repeat something: less under the sanitizers, whose build is not optimised.
constexpr int repeats(int optimised, int sanitized) {
  return AUTODIFF_ADDRESS_SANITIZER ? sanitized : optimised;
}

}  // namespace autodiff::test
