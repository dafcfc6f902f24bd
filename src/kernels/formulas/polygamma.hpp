#pragma once

// The derivatives of lgamma, which the C library lacks, in float64 for every backend.

#include <cmath>

#include "kernels/formulas/formula.hpp"

namespace autodiff::gamma_function {

/// The coefficients start with the constant term.
template <class... Higher>
AUTODIFF_FORMULA double series(double x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
    return series(x, higher...) * x + lowest;
  }
}

/// Large x take the asymptotic series. Others step by psi(x + 1) = psi(x) + 1 / x into [1, 2],
/// where a fit that is a multiple of the distance to the root keeps the relative accuracy there.
AUTODIFF_FORMULA double digamma_of_positive(double x) {
  if (!(x < 10)) {
    const double r = 1 / x;
    return std::log(x) - r * (0.5 + r * series(r * r, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240,
                                               1.0 / 132, -691.0 / 32760, 1.0 / 12));
  }
  double steps = 0;
  if (x < 1) {
    steps = -1 / x;
    x += 1;
  }
  while (x > 2) {
    x -= 1;
    steps += 1 / x;
  }
  const double fit = series(x - 1.5, 1.4265838140477494, 0.31561474410964213, -0.06281369492029978,
                            0.017935099659918786, -0.005921836372897031, 0.0021055245446859176,
                            -0.0007808824168024009, 0.0002971386992203237, -0.00011492336176934886,
                            4.4925108689132856e-05, -1.7694365857968033e-05, 7.000115165772718e-06,
                            -2.745020735209861e-06, 1.092012498099367e-06, -5.1758163215571e-07,
                            2.0651639995273118e-07);
  return steps + ((x - 1.4616321449683622) - 9.549995429965697e-17) * fit / x;
}

AUTODIFF_FORMULA double digamma(double x) {
  if (x == 0) return -1 / x;
  if (!(x < 0)) return digamma_of_positive(x);
  if (x == std::floor(x)) return std::numeric_limits<double>::quiet_NaN();
  constexpr double pi = std::numbers::pi;
  return digamma_of_positive(1 - x) - pi / std::tan(pi * (x - std::rint(x)));
}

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

/// The derivative of digamma of that order, from 0 up.
AUTODIFF_FORMULA double polygamma(int order, double x) {
  if (order == 0) return digamma(x);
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
