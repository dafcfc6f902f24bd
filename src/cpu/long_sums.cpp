#include "cpu/long_sums.hpp"

#include <algorithm>

#include "autodiff/core/create.hpp"
#include "core/access.hpp"

namespace autodiff {

template <class T>
void LongSums<T>::take() {
  if (!totals_.defined()) totals_ = zeros({rows_, columns_}, DType::f64);
  auto* totals = output<double>(totals_);
  for (Index row = 0; row < rows_; ++row, totals += columns_) {
    T* sums = sums_ + row * stride_;
    std::transform(totals, totals + columns_, sums, totals, std::plus<double>());
    std::fill_n(sums, columns_, T{0});
  }
}

template <class T>
void LongSums<T>::give_back() {
  const auto* totals = input<double>(totals_);
  for (Index row = 0; row < rows_; ++row, totals += columns_) {
    T* sums = sums_ + row * stride_;
    std::transform(totals, totals + columns_, sums, sums,
                   [](double total, T sum) { return static_cast<T>(total + sum); });
  }
}

template class LongSums<float>;
template class LongSums<double>;

}  // namespace autodiff
