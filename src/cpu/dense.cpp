#include "kernels/dense.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dense.cpp"
#include <hwy/foreach_target.h>

#include "cpu/column_sums-inl.hpp"
#include "cpu/long_sums.hpp"
#include "cpu/packed-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Larger weights leave the second-level cache, where BLAS's blocking over the depth wins.
constexpr std::size_t max_packed_bytes = std::size_t{2} << 20;

// Deeper ones make long sums, and are so narrow that their panels would be mostly padding.
bool is_worth_packing(const Tensor& weight, Index depth) {
  return byte_size(weight) <= max_packed_bytes && depth <= 16384;
}

template <class T>
void affine_by_blas(const Tensor& x, const Tensor& weight, const T* bias, T* y) {
  const ProductSize size{x.shape(0), weight.shape(0), x.shape(1)};
  for (Index row = 0; row < size.rows && bias != nullptr; ++row) {
    std::copy_n(bias, size.columns, y + row * size.columns);
  }
  long_product<T>(size, {input<T>(x), size.depth}, {input<T>(weight), size.depth, true}, y,
                  bias != nullptr ? Write::add : Write::overwrite);
}

// The two products of a layer's backprop have many rows and one small matrix, the weights or their
// gradient. Packed products are as quick as BLAS on those, and divide between any number of
// threads.
template <class T>
void product(const Tensor& a, const Tensor& b, GemmOptions options, Into y) {
  const ProductSize size{y.tensor->shape(0), y.tensor->shape(1),
                         a.shape(options.transpose_a ? 0 : 1)};
  const bool is_tall = !options.transpose_b && a.shape(0) >= Packed<T>::block_rows;
  if (is_tall && !options.transpose_a && is_worth_packing(b, size.depth)) {
    return Packed<T>::of(b).multiply_all(input<T>(a), size.rows, nullptr, Sink<T>(y));
  }
  if (is_tall && options.transpose_a && byte_size(*y.tensor) <= max_packed_bytes) {
    const auto row_of_b = [&](Index row) { return input<T>(b) + row * size.columns; };
    return Packed<T>::sum_outer_products(input<T>(a), size.rows, size.depth, size.columns, row_of_b,
                                         Sink<T>(y));
  }
  long_product<T>(size, {input<T>(a), a.shape(1), options.transpose_a},
                  {input<T>(b), b.shape(1), options.transpose_b}, output<T>(*y.tensor), y.write);
}

struct HostDense final : DenseKernels {
  void gemm(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    with_real_type(a.dtype(), [&]<class T>(T) { product<T>(a, b, options, y); });
  }

  void affine(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const T* offsets = bias.defined() ? input<T>(bias) : nullptr;
      if (!is_worth_packing(weight, weight.shape(1))) {
        return affine_by_blas(x, weight, offsets, output<T>(y));
      }
      Packed<T>::transpose_of(weight).multiply_all(input<T>(x), x.shape(0), offsets,
                                                   Sink<T>(overwrite(y)));
    });
  }

  void column_sums(const Tensor& x, Into sums) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      sum_columns(input<T>(x), x.shape(0), x.shape(1), x.shape(1), Sink<T>(sums));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(DenseKernels, HostDense)
