#pragma once

// The rarer functions that the activations and the mathematical formulas call.

#include "cuda/scalar.cuh"
#include "kernels/formulas/polygamma.hpp"

namespace autodiff::gpu {

using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::ceil,
    std::copysign, std::cosh, std::erfc, std::expm1, std::floor, std::fmod, std::hypot, std::lgamma,
    std::log10, std::log2, std::rint, std::sinh, std::tan, std::trunc;

template <class T>
__device__ bool equal(T a, T b) {
  return a == b;
}

/// log(1 + e^-x).
template <class T>
__device__ T log1p_decay(T x) {
  return log1p(exp(-x));
}

template <class T>
__device__ T polygamma(int order, T x) {
  return static_cast<T>(gamma_function::polygamma(order, x));
}

}  // namespace autodiff::gpu
