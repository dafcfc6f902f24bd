#include "kernels/dense.hpp"

#include "kernels/matmul.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dense.cpp"
#include <hwy/foreach_target.h>

#include "cpu/column_sums-inl.hpp"
#include "cpu/packed-inl.hpp"
#include "cpu/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

struct HostDense final : DenseKernels {
  void gemm(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    MatmulKernels::host().matmul(a, b, options, y);
  }

  // Never through BLAS, even for one row, so that a row's result does not depend on the others.
  void affine(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const ProductSize size{x.shape(0), weight.shape(0), x.shape(1)};
      const Tensor panels = Packed<T>::if_reused(weight, true).panels;
      multiply<T>({.size = size,
                   .a = {input<T>(x), size.depth, 1},
                   .b = {input<T>(weight), 1, size.depth},
                   .c = {output<T>(y), size.columns, 1},
                   .bias = bias.defined() ? input<T>(bias) : nullptr,
                   .panels = panels.defined() ? input<T>(panels) : nullptr});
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
