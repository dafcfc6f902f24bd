#pragma once

#include <string>

#include "autodiff/core/error.hpp"
#include "support/catch.hpp"

/// Checks the exception's class, and that its message contains `text`.
#define CHECK_FAILS(expression, ErrorType, text)                               \
  do {                                                                         \
    std::string check_fails_message = "nothing was thrown";                    \
    try {                                                                      \
      static_cast<void>(expression);                                           \
    } catch (const ErrorType& error) {                                         \
      check_fails_message = error.what();                                      \
    }                                                                          \
    CHECK_THAT(check_fails_message, Catch::Matchers::ContainsSubstring(text)); \
  } while (false)
