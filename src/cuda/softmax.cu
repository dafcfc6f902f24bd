#include "kernels/softmax.hpp"

#include "cuda/families.hpp"
#include "cuda/sequences.cuh"

namespace autodiff::gpu {
namespace {

AxisLoops loops_of(Device device, const ColumnGroups& groups) {
  if (groups.layout.defined()) return sequence_loops(device, groups.layout, groups.columns);
  return {groups.count, groups.rows, groups.columns};
}

/// The exponentials of a loop, shifted so that none overflows, and their sum.
template <class T>
struct Exponentials {
  __device__ Exponentials(const AxisLoop& loop, const T* values, T its_scale)
      : x(values), scale(its_scale) {
    shift = exp_shift(loop.max([&](Index at) { return x[at]; }));
    sum = loop.sum([&](Index at) { return exp(shifted(at)); });
  }

  [[nodiscard]] __device__ T shifted(Index at) const { return (x[at] - shift) * scale; }

  /// Only a loop that is masked throughout sums to 0. Dividing it by 1 leaves its zeros.
  [[nodiscard]] __device__ T divisor() const { return sum == 0 ? T(1) : sum; }

  const T* x;
  T scale;
  T shift;
  T sum;
};

template <class T>
void softmax_lines(bool logarithm, const Tensor& x, const ColumnGroups& groups, double wide_scale,
                   Tensor& y) {
  const T* from = input<T>(x);
  const auto scale = static_cast<T>(wide_scale);
  T* to = output<T>(y);
  for_each_axis_loop(x.device(), loops_of(x.device(), groups),
                     [=] __device__(const AxisLoop& loop) {
                       const Exponentials<T> e(loop, from, scale);
                       const T factor = 1 / e.divisor();
                       const T log_sum = log(e.divisor());
                       for (const Index at : loop.places()) {
                         to[at] = logarithm ? e.shifted(at) - log_sum : exp(e.shifted(at)) * factor;
                       }
                     });
}

// dx = y (dy - sum(y dy)); or, for the logarithm, dx = dy - e^y sum(dy).
template <class T>
void backprop_softmax_lines(bool logarithm, const Tensor& dy, const Tensor& y,
                            const ColumnGroups& groups, double wide_scale, Into dx) {
  const T* g = input<T>(dy);
  const T* p = input<T>(y);
  const auto scale = static_cast<T>(wide_scale);
  const Sink<T> sink(dx);
  for_each_axis_loop(
      y.device(), loops_of(y.device(), groups), [=] __device__(const AxisLoop& loop) {
        const T sum = loop.sum([&](Index at) { return logarithm ? g[at] : p[at] * g[at]; });
        for (const Index at : loop.places()) {
          sink.put(at, (logarithm ? g[at] - exp(p[at]) * sum : p[at] * (g[at] - sum)) * scale);
        }
      });
}

template <class T>
void logsumexp_lines(const Tensor& x, const ColumnGroups& groups, Tensor& y) {
  const T* from = input<T>(x);
  T* to = output<T>(y);
  for_each_axis_loop(x.device(), loops_of(x.device(), groups),
                     [=] __device__(const AxisLoop& loop) {
                       const Exponentials<T> e(loop, from, 1);
                       if (loop.leads()) to[loop.number] = e.shift + log(e.sum);
                     });
}

// The softmax is made afresh: e^(x - y) would magnify the rounding error of a large y.
template <class T>
void backprop_logsumexp_lines(const Tensor& dy, const Tensor& x, const ColumnGroups& groups,
                              Into dx) {
  const T* arriving = input<T>(dy);
  const T* from = input<T>(x);
  const Sink<T> sink(dx);
  for_each_axis_loop(x.device(), loops_of(x.device(), groups),
                     [=] __device__(const AxisLoop& loop) {
                       const Exponentials<T> e(loop, from, 1);
                       const T factor = arriving[loop.number] / e.divisor();
                       for (const Index at : loop.places())
                         sink.put(at, exp(e.shifted(at)) * factor);
                     });
}

struct DeviceSoftmax final : SoftmaxKernels {
  void softmax(const Tensor& x, const ColumnGroups& groups, double scale,
               Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { softmax_lines<T>(false, x, groups, scale, y); });
  }

  void backprop_softmax(const Tensor& dy, const Tensor& y, const ColumnGroups& groups, double scale,
                        Into dx) const override {
    with_real_type(y.dtype(),
                   [&]<class T>(T) { backprop_softmax_lines<T>(false, dy, y, groups, scale, dx); });
  }

  void log_softmax(const Tensor& x, const ColumnGroups& groups, double scale,
                   Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { softmax_lines<T>(true, x, groups, scale, y); });
  }

  void backprop_log_softmax(const Tensor& dy, const Tensor& y, const ColumnGroups& groups,
                            double scale, Into dx) const override {
    with_real_type(y.dtype(),
                   [&]<class T>(T) { backprop_softmax_lines<T>(true, dy, y, groups, scale, dx); });
  }

  void logsumexp(const Tensor& x, const ColumnGroups& groups, Tensor& y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { logsumexp_lines<T>(x, groups, y); });
  }

  void backprop_logsumexp(const Tensor& dy, const Tensor& x, const ColumnGroups& groups,
                          Into dx) const override {
    with_real_type(x.dtype(), [&]<class T>(T) { backprop_logsumexp_lines<T>(dy, x, groups, dx); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(SoftmaxKernels, DeviceSoftmax)

}  // namespace autodiff::gpu
