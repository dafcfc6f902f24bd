#include "kernels/rearrange.hpp"

#include "cuda/families.hpp"
#include "cuda/strided_index.cuh"

namespace autodiff::gpu {
namespace {

template <class T>
void copy_block(const Shape& block, const Tensor& source, const Strides& from, Into destination,
                const Strides& to) {
  const T* values = input<T>(source);
  const Sink<T> sink(destination);
  const StridedIndex reads(block, from);
  const StridedIndex writes(block, to);
  for_each(source.device(), block.size(),
           [=] __device__(Index i) { sink.put(writes[i], values[reads[i]]); });
}

template <class T>
void take_rows(const Tensor& x, const Tensor& indices, Tensor& y) {
  const T* from = input<T>(x);
  const auto* wanted = input<Index>(indices);
  T* to = output<T>(y);
  const Index rows = x.shape(0);
  const Index width = x.shape().with(0, 1).size();
  const Alarm alarm(x.device(), "take: index {} is outside the {} rows of x");
  for_each(x.device(), indices.size(), width, [=] __device__(Index n, Index column) {
    const Index row = wanted[n];
    if (row >= rows) alarm.raise(row, rows);
    to[n * width + column] = row >= 0 && row < rows ? from[row * width + column] : T(0);
  });
}

struct DeviceRearrange final : RearrangeKernels {
  void copy(const Shape& block, const Tensor& source, const Strides& from, Into destination,
            const Strides& to) const override {
    const auto run = [&]<class T>(T) { copy_block<T>(block, source, from, destination, to); };
    is_real(source.dtype()) ? with_real_type(source.dtype(), run)
                            : with_bits_type(source.dtype(), run);
  }

  void take(const Tensor& x, const Tensor& indices, Tensor& y) const override {
    with_bits_type(x.dtype(), [&]<class T>(T) { take_rows<T>(x, indices, y); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(RearrangeKernels, DeviceRearrange)

}  // namespace autodiff::gpu
