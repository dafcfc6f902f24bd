#pragma once

#include <string_view>

#include "autodiff/core/create.hpp"
#include "autodiff/core/into.hpp"
#include "autodiff/core/ragged.hpp"
#include "core/fail.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// Validates the operands of one op, and puts its name before every complaint.
class Check {
 public:
  explicit constexpr Check(std::string_view op) : op_(op) {}

  template <class ErrorType, class... Args>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Args...> format,
                                                   Args&&... args) const {
    autodiff::fail<ErrorType>("{}: {}", op_, fmt::format(format, std::forward<Args>(args)...));
  }

  void defined(std::string_view name, const Tensor& tensor) const {
    if (!tensor.defined()) fail<StateError>("{} is undefined", name);
  }

  /// float32 or float64, of any rank or of the one given.
  void real(std::string_view name, const Tensor& tensor) const;
  void real(std::string_view name, const Tensor& tensor, int expected_rank) const;

  void rank(std::string_view name, const Tensor& tensor, int expected) const;
  void shape(std::string_view name, const Tensor& tensor, const Shape& expected) const;
  void dtype(std::string_view name, const Tensor& tensor, DType expected) const;
  void same_device(std::string_view name, const Tensor& tensor, const Tensor& other) const;

  /// The type and device of `other`.
  void same_type(std::string_view name, const Tensor& tensor, const Tensor& other) const;

  /// The type and device of `other`, and its shape or the one given.
  void like(std::string_view name, const Tensor& tensor, const Tensor& other) const;
  void like(std::string_view name, const Tensor& tensor, const Tensor& other,
            const Shape& expected) const;

  void probability(std::string_view name, double value) const {
    if (!(value >= 0 && value <= 1))
      fail<ValueError>("{} must be from 0 to 1, not {}", name, value);
  }

  void at_least(std::string_view name, Index value, Index least) const {
    if (value < least) fail<ValueError>("{} must be at least {}, not {}", name, least, value);
  }

  /// Integers of any type on the device of `other`, returned as int64.
  [[nodiscard]] Tensor indices(std::string_view name, const Tensor& tensor,
                               const Tensor& other) const;

  /// `layout` if it divides that many rows, or one sequence of them if there never was one.
  [[nodiscard]] Layout sequences(const Layout& layout, Index rows) const;

  /// Readies a destination for a result of the expected shape with the type and device of `other`:
  /// checks its tensor, or allocates it. Call it last, once the inputs have passed.
  [[nodiscard]] Into prepare(std::string_view name, Into into, const Tensor& other,
                             const Shape& expected) const;
  [[nodiscard]] Into prepare(std::string_view name, Into into, const Tensor& other) const {
    return prepare(name, into, other, other.shape());
  }

 private:
  std::string_view op_;
};

}  // namespace autodiff
