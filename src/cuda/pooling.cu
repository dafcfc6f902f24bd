#include "kernels/pooling.hpp"

#include "cuda/families.hpp"
#include "cuda/sequences.cuh"

namespace autodiff::gpu {
namespace {

// A sum can overflow although the result fits, so a second sum is kept, with its terms scaled down
// by a factor larger than any number of rows.
template <class T>
void sum_sequences(bool mean, const Tensor& x, const Layout& layout, Into y) {
  const T* from = input<T>(x);
  const Sink<T> sink(y);
  const AxisLoops loops = sequence_loops(x.device(), layout, x.shape(1));
  for_each_axis_loop(x.device(), loops, [=] __device__(const AxisLoop& loop) {
    const auto [sum, scaled] = loop.sum([&](Index at) {
      return Pair<double>{from[at], 0x1p-32 * from[at]};
    });
    if (!loop.leads()) return;
    const auto divisor = static_cast<double>(mean ? at_least<Index>(loop.length, 1) : 1);
    sink.put(loop.number,
             static_cast<T>(is_finite(sum) ? sum / divisor : scaled / divisor * 0x1p32));
  });
}

template <class T>
void take_ends(bool last, const Tensor& x, const Layout& layout, Into y) {
  const Index* offsets = offsets_on(x.device(), layout);
  const Index width = x.shape(1);
  const T* from = input<T>(x);
  const Sink<T> sink(y);
  for_each(x.device(), layout.count(), width, [=] __device__(Index s, Index column) {
    const Index row = last ? offsets[s + 1] - 1 : offsets[s];
    sink.put(s * width + column, from[row * width + column]);
  });
}

template <class T>
void spread_over_rows(Pooling kind, const Tensor& x, const Layout& layout, Into y) {
  const Sequences sequences(x.device(), layout);
  const Index width = x.shape(1);
  const T* from = input<T>(x);
  const Sink<T> sink(y);
  for_each(x.device(), layout.rows(), width, [=] __device__(Index row, Index column) {
    const Index begin = sequences.begin(row);
    const Index end = sequences.end(row);
    T value = from[sequences.of_row[row] * width + column];
    if (kind == Pooling::mean) value /= static_cast<T>(end - begin);
    if (kind == Pooling::first && row != begin) value = 0;
    if (kind == Pooling::last && row != end - 1) value = 0;
    sink.put(row * width + column, value);
  });
}

template <class T>
void find_maxima(const Tensor& x, const Layout& layout, Tensor& y, Tensor& which) {
  const T* from = input<T>(x);
  T* maxima = output<T>(y);
  auto* rows = output<std::int32_t>(which);
  const AxisLoops loops = sequence_loops(x.device(), layout, x.shape(1));
  for_each_axis_loop(x.device(), loops, [=] __device__(const AxisLoop& loop) {
    const Extremum<T> best = find_extreme(loop, from, false);
    if (!loop.leads()) return;
    maxima[loop.number] = best.value;
    rows[loop.number] = static_cast<std::int32_t>(best.position);
  });
}

template <class T>
void spread_to_maxima(const Tensor& dy, const Tensor& which, const Layout& layout, Into dx) {
  const T* arriving = input<T>(dy);
  const auto* rows = input<std::int32_t>(which);
  const Sink<T> sink(dx);
  const Alarm alarm(dy.device(), "backprop_reduce_max: which is {} but sequence {} has {} rows");
  const AxisLoops loops = sequence_loops(dy.device(), layout, dy.shape(1));
  for_each_axis_loop(dy.device(), loops, [=] __device__(const AxisLoop& loop) {
    const Index row = rows[loop.number];
    if (row < 0 || row >= loop.length) alarm.raise(row, loop.number / loop.stride, loop.length);
    const Index winner = loop.start + row * loop.stride;
    for (const Index at : loop.places()) sink.put(at, at == winner ? arriving[loop.number] : T(0));
  });
}

struct DevicePooling final : PoolingKernels {
  void pool(Pooling kind, const Tensor& x, const Layout& layout, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      if (kind == Pooling::first || kind == Pooling::last) {
        return take_ends<T>(kind == Pooling::last, x, layout, y);
      }
      sum_sequences<T>(kind == Pooling::mean, x, layout, y);
    });
  }

  void unpool(Pooling kind, const Tensor& x, const Layout& layout, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { spread_over_rows<T>(kind, x, layout, y); });
  }

  void reduce_max(const Tensor& x, const Layout& layout, Tensor& y, Tensor& which) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { find_maxima<T>(x, layout, y, which); });
  }

  void backprop_reduce_max(const Tensor& dy, const Tensor& which, const Layout& layout,
                           Into dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) { spread_to_maxima<T>(dy, which, layout, dx); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(PoolingKernels, DevicePooling)

}  // namespace autodiff::gpu
