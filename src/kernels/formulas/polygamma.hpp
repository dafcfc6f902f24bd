#pragma once

// The derivatives of digamma, which the C library lacks, in float64 for every backend.

#include <cmath>

#include "kernels/formulas/formula.hpp"

namespace autodiff::gamma_function {

/// n! times the sum of (x + k)^-(n + 1) over k from 0, for n and x above 0: the first terms one by
/// one, and the rest by Euler and Maclaurin's formula. Terms are relative to the first, for range.
AUTODIFF_FORMULA double power_sum(int n, double x) {
  const auto term = [=](double at) {
    const double ratio = x / at;
    double result = ratio;
    for (int k = 0; k < n; ++k) result *= ratio;
    return result;
  };
  if (std::isinf(x)) return 0;
  double sum = 0;
  int count = 0;
  for (; x + count < 10 + 2 * n; ++count) sum += term(x + count);

  // Bernoulli's B(2 j) / (2 j)!, for j from 8 down to 1.
  constexpr std::array weights{-3617 / 10670622842880000.0,
                               1 / 74724249600.0,
                               -691 / 1307674368000.0,
                               1 / 47900160.0,
                               -1 / 1209600.0,
                               1 / 30240.0,
                               -1 / 720.0,
                               1 / 12.0};
  const double w = x + count;
  const double r = 1 / w;
  double correction = 0;
  double top = n + 17;
  for (const double weight : weights) {
    correction = weight + correction * (top * (top - 1) * r * r);
    top -= 2;
  }
  sum = (sum + term(w) * (w / n + 0.5 + (n + 1) * r * correction)) / x;
  for (int k = n; k > 0; --k) sum *= k / x;
  return sum;
}

/// The derivative of digamma of that order, from 1 up.
AUTODIFF_FORMULA double polygamma(int order, double x) {
  const double sign = order % 2 == 0 ? -1 : 1;
  if (!(x <= 0)) return sign * power_sum(order, x);
  if (std::isinf(x)) return std::numeric_limits<double>::quiet_NaN();
  const double below = std::floor(x);
  if (x == below) return sign * std::numeric_limits<double>::infinity();
  // The terms from x up to 0 are the mirror image of some positive ones.
  return (sign * power_sum(order, x - below) + power_sum(order, (below + 1) - x)) -
         power_sum(order, 1 - x);
}

}  // namespace autodiff::gamma_function
