#pragma once

// Throwing with a formatted message. Shapes, types and devices format as they print.

#include <fmt/core.h>

#include "autodiff/core/device.hpp"
#include "autodiff/core/error.hpp"
#include "autodiff/core/shape.hpp"

namespace autodiff::detail {

template <class T>
struct FormatAsString {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", to_string(value));
  }
};

}  // namespace autodiff::detail

template <>
struct fmt::formatter<autodiff::Shape> : autodiff::detail::FormatAsString<autodiff::Shape> {};
template <>
struct fmt::formatter<autodiff::Device> : autodiff::detail::FormatAsString<autodiff::Device> {};
template <>
struct fmt::formatter<autodiff::DType> : autodiff::detail::FormatAsString<autodiff::DType> {};

namespace autodiff {

template <class ErrorType, class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw ErrorType(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace autodiff
