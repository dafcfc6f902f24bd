#include "kernels/reduce.hpp"

#include <vector>

#include "cuda/axis_loops.cuh"
#include "cuda/families.hpp"
#include "cuda/strided_index.cuh"

namespace autodiff::gpu {
namespace {

/// x with its axes in an order that has all the summed ones together.
struct Gathered {
  Around sizes;
  StridedIndex places;
};

// The summed axes move to the last of them, which leaves x's last axis last, so that loads
// coalesce.
Gathered gather_summed_axes(const Shape& x, const Shape& y) {
  const Walk walk(x, strides_of(x), strides_of(y, x.rank()));
  int last_summed = walk.rank - 1;
  while (last_summed >= 0 && walk.second.steps[last_summed] != 0) --last_summed;
  const auto group_of = [&](int axis) {
    return walk.second.steps[axis] == 0 ? 1 : axis < last_summed ? 0 : 2;
  };
  std::array<Index, 3> sizes{1, 1, 1};
  std::vector<Index> block;
  Strides strides;
  for (int group = 0; group < 3; ++group) {
    for (int axis = 0; axis < walk.rank; ++axis) {
      if (group_of(axis) != group) continue;
      sizes[group] *= walk.sizes[axis];
      strides.steps[block.size()] = walk.first.steps[axis];
      block.push_back(walk.sizes[axis]);
    }
  }
  return {{sizes[0], sizes[1], sizes[2]}, StridedIndex(Shape(block), strides)};
}

// Real sums run in float64, so float32 neither drifts nor overflows on the way.
template <class T, class Sum>
void sum_axes(const Tensor& x, Sum divisor, Into y) {
  const Gathered gathered = gather_summed_axes(x.shape(), y.tensor->shape());
  const T* from = input<T>(x);
  const Sink<T> sink(y);
  sum_lines<Sum>(
      x.device(), gathered.sizes, [=] __device__(Index at) { return from[gathered.places[at]]; },
      [=] __device__(Index loop, Sum sum) { sink.put(loop, static_cast<T>(sum / divisor)); });
}

template <class T>
void find_extremes(bool minimum, const Tensor& x, Around sizes, Tensor& values, Tensor& positions) {
  const T* from = input<T>(x);
  T* extremes = output<T>(values);
  Index* places = positions.defined() ? output<Index>(positions) : nullptr;
  for_each_axis_loop(x.device(), AxisLoops::along(sizes), [=] __device__(const AxisLoop& loop) {
    const Extremum<T> best = find_extreme(loop, from, minimum);
    if (!loop.leads()) return;
    extremes[loop.number] = best.value;
    if (places != nullptr) places[loop.number] = best.position;
  });
}

template <class T>
void add_at_positions(const Tensor& dy, const Tensor& positions, Around sizes, Tensor& dx) {
  const T* from = input<T>(dy);
  const auto* places = input<Index>(positions);
  T* to = output<T>(dx);
  for_each(dy.device(), sizes.outer, sizes.inner, [=] __device__(Index outer, Index inner) {
    const Index loop = outer * sizes.inner + inner;
    to[(outer * sizes.size + places[loop]) * sizes.inner + inner] += from[loop];
  });
}

struct DeviceReduce final : ReduceKernels {
  void sum(const Tensor& x, double divisor, Into y) const override {
    if (x.size() == 0) {
      if (y.write == Write::overwrite) y.tensor->fill(0);
      return;
    }
    if (!is_real(x.dtype())) {
      return sum_axes<std::uint64_t, std::uint64_t>(x, 1, overwrite(*y.tensor));
    }
    with_real_type(x.dtype(), [&]<class T>(T) { sum_axes<T, double>(x, divisor, y); });
  }

  void extreme(Extreme which, const Tensor& x, Around sizes, Tensor& values,
               Tensor& positions) const override {
    with_any_type(x.dtype(), [&]<class T>(T) {
      find_extremes<T>(which == Extreme::min, x, sizes, values, positions);
    });
  }

  void add_at(const Tensor& dy, const Tensor& positions, Around sizes, Tensor& dx) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) { add_at_positions<T>(dy, positions, sizes, dx); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(ReduceKernels, DeviceReduce)

}  // namespace autodiff::gpu
