// What depends on a row's place in its sequence: windows, and position encodings.

#include "kernels/window.hpp"

#include "cuda/families.hpp"
#include "cuda/sequences.cuh"
#include "kernels/position.hpp"

namespace autodiff::gpu {
namespace {

// A row's window is one run of x, so element j of it lies j past the start of the window's first
// row.
template <class T>
void unfold_windows(const Tensor& x, Index window, const Layout& layout, Tensor& y) {
  const Sequences sequences(x.device(), layout);
  const Index width = x.shape(1);
  const Index wide = y.shape(1);
  const T* from = input<T>(x);
  T* to = output<T>(y);
  for_each(x.device(), y.shape(0), wide, [=] __device__(Index row, Index column) {
    const Index at = (row - window) * width + column;
    const bool inside = at >= sequences.begin(row) * width && at < sequences.end(row) * width;
    to[row * wide + column] = inside ? from[at] : T(0);
  });
}

// Each row of dx gathers the blocks that copied it, so it has one writer.
template <class T>
void fold_windows(const Tensor& dy, Index window, const Layout& layout, Into dx) {
  const Sequences sequences(dy.device(), layout);
  const Index width = dx.tensor->shape(1);
  const Index wide = dy.shape(1);
  const T* arriving = input<T>(dy);
  const Sink<T> sink(dx);
  for_each(dy.device(), dy.shape(0), width, [=] __device__(Index row, Index column) {
    const Index end = at_most(row + window + 1, sequences.end(row));
    T sum = 0;
    for (Index reader = at_least(row - window, sequences.begin(row)); reader < end; ++reader) {
      sum += arriving[reader * wide + (row - reader + window) * width + column];
    }
    sink.put(row * width + column, sum);
  });
}

// The angles need float64, which is slow on most GPUs, so all sequences share one table.
template <class T>
void add_encoding(const Tensor& x, PositionOptions options, const Layout& layout, Tensor& y) {
  const Index width = y.shape(1);
  const Index last_pair = std::max<Index>(1, width / 2) - 1;  // an odd column repeats its sine
  const Buffer<T> memory(y.device(), layout.max_length() * width);
  T* table = memory.data();
  for_each(y.device(), layout.max_length(), width, [=] __device__(Index position, Index column) {
    const auto power = static_cast<double>(4 * at_most(column / 2, last_pair));
    const double angle = static_cast<double>(options.first + position) /
                         std::pow(options.period, power / static_cast<double>(width));
    table[position * width + column] = static_cast<T>(column % 2 == 0 ? sin(angle) : cos(angle));
  });

  const Sequences sequences(y.device(), layout);
  const T* base = optional_input<T>(x);
  T* to = output<T>(y);
  for_each(y.device(), y.size(), [=] __device__(Index at) {
    const T encoding = table[at - sequences.begin(at / width) * width];
    to[at] = base != nullptr ? base[at] + encoding : encoding;
  });
}

struct DeviceWindow final : WindowKernels {
  void seq2col(const Tensor& x, Index window, const Layout& layout, Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { unfold_windows<T>(x, window, layout, y); });
  }

  void backprop_seq2col(const Tensor& dy, Index window, const Layout& layout,
                        Into dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) { fold_windows<T>(dy, window, layout, dx); });
  }
};

struct DevicePosition final : PositionKernels {
  void add_positions(const Tensor& x, const PositionOptions& options, const Layout& layout,
                     Tensor& y) const override {
    with_real_type(y.dtype(), [&]<class T>(T) { add_encoding<T>(x, options, layout, y); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(WindowKernels, DeviceWindow)
AUTODIFF_DEVICE_KERNELS(PositionKernels, DevicePosition)

}  // namespace autodiff::gpu
