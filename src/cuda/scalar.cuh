#pragma once

// Element maths on a plain float or double: what kernels/formulas asks for, and a little more.

#include <cmath>
#include <limits>

#include "cuda/context.hpp"

namespace autodiff::gpu {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();

using std::abs;
using std::cos;
using std::erf;
using std::exp;
using std::log;
using std::log1p;
using std::sin;
using std::sqrt;
using std::tanh;

template <class T>
__device__ T select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

template <class T>
__device__ bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

template <class T>
__device__ bool is_finite(T x) {
  return abs(x) < infinity<T>;
}

/// Lower and upper bounds that propagate a NaN in `x`.
template <class T>
__device__ T at_least(T x, T bound) {
  return x < bound ? bound : x;
}

template <class T>
__device__ T at_most(T x, T bound) {
  return x > bound ? bound : x;
}

/// Whether `candidate` displaces `best` as a maximum: ties stay, and the first NaN wins.
template <class T>
__device__ bool beats(T candidate, T best) {
  return !(candidate <= best) && !is_nan(best);
}

template <class T>
__device__ T mul_add(T a, T b, T c) {
  return std::fma(a, b, c);
}

/// The rounding error of x * x.
template <class T>
__device__ T square_error(T x) {
  return std::fma(x, x, -(x * x));
}

template <class T>
__device__ T sigmoid(T x) {
  const T e = exp(-abs(x));
  return (x < 0 ? e : T(1)) / (1 + e);
}

__device__ inline float erfcx(float x) { return ::erfcxf(x); }
__device__ inline double erfcx(double x) { return ::erfcx(x); }

template <class T>
__device__ T pow(T x, double exponent) {
  return exponent == 2 ? x * x : std::pow(x, static_cast<T>(exponent));
}

/// What to subtract before exponentials: the maximum, unless that would make NaN.
template <class T>
__device__ T exp_shift(T maximum) {
  return is_finite(maximum) ? maximum : T(0);
}

}  // namespace autodiff::gpu
