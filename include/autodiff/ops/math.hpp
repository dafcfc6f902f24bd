#pragma once

// The mathematical functions of each element, beyond those of activation.hpp. They take reals of
// any shape, and integers where that is said. They are right to a few units in the last place, and
// treat NaN, infinities and signed zeros as the C library does. Two operands broadcast, and either
// may be a plain number. Their types combine as in arithmetic.hpp.

#include <cmath>
#include <optional>

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"

namespace autodiff {

/// log(1 + x) and e^x - 1: `log1p` and `expm1` keep their accuracy near 0.
Var log1p(const Var& x);
Var expm1(const Var& x);

/// `log2` and `log10` give whole numbers for the powers of their bases.
Var log2(const Var& x);
Var log10(const Var& x);

/// log(e^a + e^b), without overflow. Two equal infinities share the gradient.
Var logaddexp(const Operand& a, const Operand& b);

/// x * x, of integers too.
Var square(const Operand& x);

/// 1 / sqrt(x).
Var rsqrt(const Var& x);

/// base^exponent, as in `pow(x, y)` or `pow(2, y)`. At a base of 0, the slope in the exponent is 0
/// unless that is negative; at an exponent of 0, so is the slope in the base. Two integers give an
/// integer, and throw ValueError for a negative exponent.
Var pow(const Operand& base, const Operand& exponent);

/// sqrt(a^2 + b^2), without overflow or underflow. The slopes at the origin are 0.
Var hypot(const Operand& a, const Operand& b);

/// `tan`, `asin`, `acos` and `atan`, in radians.
Var tan(const Var& x);
Var asin(const Var& x);
Var acos(const Var& x);
Var atan(const Var& x);

/// The angle of the point (x, y), from -pi to pi. The slopes at the origin are 0.
Var atan2(const Operand& y, const Operand& x);

/// The hyperbolic functions `sinh` and `cosh`, and the inverses `asinh`, `acosh` and `atanh`.
Var sinh(const Var& x);
Var cosh(const Var& x);
Var asinh(const Var& x);
Var acosh(const Var& x);
Var atanh(const Var& x);

/// 1 - erf(x), which keeps its accuracy in the tail.
Var erfc(const Var& x);

/// log |gamma(x)|.
Var lgamma(const Var& x);

/// The slope of lgamma. It is NaN at the negative integers; between them, its error is relative to
/// log(1 - x) where it is near 0.
Var digamma(const Var& x);

/// That derivative of digamma, which is the one of order 0.
Var polygamma(int order, const Var& x);

/// `floor`, `ceil`, `trunc` (towards 0) and `round` (halves to even) keep the type, and leave
/// integers as they are. Their slope is 0.
Var floor(const Var& x);
Var ceil(const Var& x);
Var trunc(const Var& x);
Var round(const Var& x);

/// -1, 0 or 1, of integers too. NaN stays NaN, as in NumPy; PyTorch gives 0. The slope is 0.
Var sign(const Var& x);

/// Python's a // b and a % b, of integers too: `floor_divide` rounds down, and `remainder` has the
/// sign of b, unlike C's function of that name. An integer divisor of 0 throws ValueError.
Var floor_divide(const Operand& a, const Operand& b);
Var remainder(const Operand& a, const Operand& b);

/// `isnan`, `isinf` and `isfinite` take any dtype, and give bool.
Var isnan(const Var& x);
Var isinf(const Var& x);
Var isfinite(const Var& x);

/// For `isclose` and `allclose`. A tolerance must be finite, and not negative.
struct CloseOptions {
  double rtol = 1e-5;      ///< The tolerance relative to |b|.
  double atol = 1e-8;      ///< The absolute tolerance.
  bool equal_nan = false;  ///< Whether NaN is close to NaN.
};

/// Whether |a - b| <= atol + rtol |b|, for any dtypes, in float64. An infinity is close only to
/// itself.
Var isclose(const Var& a, const Operand& b, const CloseOptions& options = {});

/// Whether `isclose` holds everywhere.
bool allclose(const Var& a, const Operand& b, const CloseOptions& options = {});

/// What `nan_to_num` puts in.
struct NanToNumOptions {
  double nan = 0;                     ///< For NaN.
  std::optional<double> posinf = {};  ///< For infinity; by default the type's largest number.
  std::optional<double> neginf = {};  ///< For -infinity; by default its lowest.
};

/// x with NaN and the infinities replaced; those get no gradient. Integers stay as they are.
Var nan_to_num(const Var& x, const NanToNumOptions& options = {});

// Code inside this namespace still finds the functions of plain numbers. As they come through a
// using-directive, `autodiff::floor` stays one function, which can be passed on as it is.
namespace detail::plain_math {
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::ceil,
    std::cosh, std::erfc, std::expm1, std::floor, std::hypot, std::isfinite, std::isinf, std::isnan,
    std::lgamma, std::log10, std::log1p, std::log2, std::pow, std::remainder, std::round, std::sinh,
    std::tan, std::trunc;
}
using namespace detail::plain_math;

}  // namespace autodiff
