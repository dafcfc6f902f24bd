#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include "autodiff/core/error.hpp"

namespace autodiff::text {

/// Throws with a formatted message.
template <class ErrorType, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw ErrorType(fmt::format(format, std::forward<Args>(args)...));
}

/// Throws a FileError for the system call that has just failed, as in "cannot open: No such file".
[[noreturn]] inline void fail_with_errno(std::string_view action) {
  fail<FileError>("{}: {}", action, std::generic_category().message(errno));
}

/// Runs `body`, and puts "place: " before the message of any error of ours.
auto in_context(std::string_view place, const auto& body) {
  try {
    return body();
  } catch (Error& error) {
    error.add_context(place);
    throw;
  }
}

}  // namespace autodiff::text
