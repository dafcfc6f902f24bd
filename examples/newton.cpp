// Newton's method finds the shape of a soap film between two rings, from its area alone.

#include <autodiff/autodiff.hpp>
#include <cmath>
#include <iostream>

namespace ad = autodiff;

namespace {

constexpr ad::Index bands = 40;
constexpr double width = 1.0 / bands;

/// The rings stand at -1/2 and 1/2. With this radius, the exact film has the radius cosh(x).
const double ring = std::cosh(0.5);

/// The area over 2 pi, given the radii between the bands.
ad::Var area(const ad::Var& inner) {
  const ad::Tensor end = ad::tensor({ring});
  const ad::Var left = ad::concat({end, inner});
  const ad::Var right = ad::concat({inner, end});
  return ad::sum((left + right) / 2 * ad::sqrt(width * width + ad::pow(right - left, 2)));
}

}  // namespace

int main() {
  ad::Tensor radii = ad::full({bands - 1}, ring, ad::DType::f64);  // a cylinder
  double slope = 0;
  for (int step = 0; step < 6; ++step) {
    const ad::Tensor gradient = ad::grad(area)(radii);
    radii -= ad::solve(ad::hessian(area)(radii), gradient);
    slope = ad::max(ad::abs(gradient)).item();
    std::cout << "step " << step << ": largest slope " << slope << '\n';
  }

  const ad::Tensor x = ad::linspace(width - 0.5, 0.5 - width, bands - 1, ad::DType::f64);
  const double error = ad::max(ad::abs(radii - ad::cosh(x))).item();
  std::cout << "largest distance from cosh(x): " << error << '\n';
  return slope < 1e-12 && error < 1e-4 ? 0 : 1;
}
