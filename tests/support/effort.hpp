#pragma once

namespace autodiff::test {

/// How often to repeat something: less under the sanitizers, whose build is not optimised.
constexpr int repeats([[maybe_unused]] int optimised, [[maybe_unused]] int sanitized) {
#ifdef __SANITIZE_ADDRESS__
  return sanitized;
#else
  return optimised;
#endif
}

}  // namespace autodiff::test
