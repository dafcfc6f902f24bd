#include <autodiff/xtensor.hpp>

int main() {
  const xt::xarray<double> values{1, 2, 3};
  const autodiff::Tensor doubled = autodiff::from_xtensor(2 * values);
  return autodiff::xview<double>(doubled)(2) == 6 ? 0 : 1;
}
