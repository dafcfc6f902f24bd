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

template <class T>
void long_product(ProductSize size, Factor<T> a, Factor<T> b, T* c, Write write) {
  // OpenBLAS sums a large product in blocks of its own, but a small one in a single chain.
  const Index area = size.rows * size.columns;
  const Index block = area <= 4096 ? 256 : 4096;
  LongSums<T> sums(c, area);
  for (Index first = 0; first == 0 || first < size.depth; first += block, write = Write::add) {
    sums.next_block();
    blas_product<T>({size.rows, size.columns, std::min(block, size.depth - first)},
                    {a.data + first * (a.transposed ? a.stride : 1), a.stride, a.transposed},
                    {b.data + first * (b.transposed ? 1 : b.stride), b.stride, b.transposed}, c,
                    size.columns, write);
  }
}

template class LongSums<float>;
template class LongSums<double>;
template void long_product(ProductSize, Factor<float>, Factor<float>, float*, Write);
template void long_product(ProductSize, Factor<double>, Factor<double>, double*, Write);

}  // namespace autodiff
