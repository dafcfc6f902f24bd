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
  // Not by format_to, which Clang 18 and later cannot link to in a libfmt that GCC built.
  auto format(const T& value, fmt::format_context& context) const {
    auto out = context.out();
    for (const char byte : to_string(value)) *out++ = byte;
    return out;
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
