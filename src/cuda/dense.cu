// Products of matrices, and of stacks of them.

#include "kernels/dense.hpp"

#include "cuda/axis_loops.cuh"
#include "cuda/blas.hpp"
#include "cuda/families.hpp"
#include "kernels/matmul.hpp"

namespace autodiff::gpu {
namespace {

// One call of cuBLAS covers the last batch axis, after merging. Any others are a loop.
template <class T>
void multiply_stacks(const Tensor& a, const Tensor& b, GemmOptions options, Into y) {
  const Shape& shape = y.tensor->shape();
  if (shape.size() == 0) return;
  const Shape batches(std::span(shape.begin(), shape.end() - 2));
  const Walk walk(batches, strides_of(a.shape(), shape.rank()),
                  strides_of(b.shape(), shape.rank()));
  const int last = walk.rank - 1;
  const ProductSize size{shape[-2], shape[-1], a.shape(options.transpose_a ? -2 : -1),
                         walk.sizes[last]};
  const Index area = size.rows * size.columns;
  T* products = output<T>(*y.tensor);
  for (Index first = 0; first < batches.size(); first += size.batches) {
    Factor<T> left{input<T>(a), a.shape(-1), options.transpose_a, walk.first.steps[last]};
    Factor<T> right{input<T>(b), b.shape(-1), options.transpose_b, walk.second.steps[last]};
    Index rest = first;
    for (int axis = last; axis >= 0; rest /= walk.sizes[axis--]) {
      left.data += rest % walk.sizes[axis] * walk.first.steps[axis];
      right.data += rest % walk.sizes[axis] * walk.second.steps[axis];
    }
    multiply<T>(a.device(), size, left, right,
                {products + first * area, size.columns, y.write, area});
  }
}

template <class T>
void repeat_row(const Tensor& row, Tensor& y) {
  const T* from = input<T>(row);
  T* to = output<T>(y);
  const Index width = row.size();
  for_each(y.device(), y.size(), [=] __device__(Index i) { to[i] = from[i % width]; });
}

template <class T>
void sum_columns(const Tensor& x, Into sums) {
  const T* from = input<T>(x);
  const Sink<T> to(sums);
  sum_lines<T>(
      x.device(), {1, x.shape(0), x.shape(1)}, [=] __device__(Index at) { return from[at]; },
      [=] __device__(Index column, T sum) { to.put(column, sum); });
}

struct DeviceDense final : DenseKernels {
  void gemm(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    with_real_type(a.dtype(), [&]<class T>(T) { multiply_stacks<T>(a, b, options, y); });
  }

  void affine(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& y) const override {
    if (bias.defined()) with_real_type(x.dtype(), [&]<class T>(T) { repeat_row<T>(bias, y); });
    gemm(x, weight, {.transpose_b = true}, bias.defined() ? add_to(y) : overwrite(y));
  }

  void column_sums(const Tensor& x, Into sums) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { sum_columns<T>(x, sums); });
  }
};

struct DeviceMatmul final : MatmulKernels {
  void matmul(const Tensor& a, const Tensor& b, GemmOptions options, Into y) const override {
    with_real_type(a.dtype(), [&]<class T>(T) { multiply_stacks<T>(a, b, options, y); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(DenseKernels, DeviceDense)
AUTODIFF_DEVICE_KERNELS(MatmulKernels, DeviceMatmul)

}  // namespace autodiff::gpu
