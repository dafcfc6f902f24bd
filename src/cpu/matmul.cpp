#include "kernels/matmul.hpp"

#include "core/access.hpp"
#include "core/parallel.hpp"
#include "cpu/long_sums.hpp"
#include "kernels/strides.hpp"

namespace autodiff {
namespace {

/// Where the operand of y's matrix number `batch` begins.
Index start_of(const Strides& operand, const Shape& y, Index batch) {
  Index start = 0;
  for (int axis = y.rank() - 3; axis >= 0; batch /= y[axis--]) {
    start += batch % y[axis] * operand.steps[axis];
  }
  return start;
}

struct HostMatmul final : MatmulKernels {
  void matmul(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    const Shape& shape = y.tensor->shape();
    if (shape.size() == 0) return;
    const ProductSize size{shape[-2], shape[-1], a.shape(options.transpose_a ? -2 : -1)};
    const Index area = size.rows * size.columns;
    const Strides in_a = strides_of(a.shape(), shape.rank());
    const Strides in_b = strides_of(b.shape(), shape.rank());
    with_real_type(a.dtype(), [&]<class T>(T) {
      T* products = output<T>(*y.tensor);
      parallel_for(shape.size() / area, row_grain(area), [&](Index begin, Index end) {
        for (Index batch = begin; batch < end; ++batch) {
          long_product<T>(
              size, {input<T>(a) + start_of(in_a, shape, batch), a.shape(-1), options.transpose_a},
              {input<T>(b) + start_of(in_b, shape, batch), b.shape(-1), options.transpose_b},
              products + batch * area, y.write);
        }
      });
    });
  }
};

}  // namespace

const MatmulKernels& MatmulKernels::host() {
  static const HostMatmul implementation;
  return implementation;
}

}  // namespace autodiff
