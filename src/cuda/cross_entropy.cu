// With smoothing s and class weights w, a row's target is q = w ((1 - s) onehot + s / K). Then
//   loss = sum(q (logsumexp(z) - z)),   dz = sum(q) softmax(z) - q.

#include "kernels/cross_entropy.hpp"

#include "cuda/axis_loops.cuh"
#include "cuda/families.hpp"

namespace autodiff::gpu {
namespace {

/// The rows' targets q.
template <class T>
struct Targets : TargetParts<T> {
  using Parts = TargetParts<T>;
  using Parts::labels, Parts::weights, Parts::classes, Parts::ignore_index, Parts::kept,
      Parts::spread;

  Targets(const Tensor& label_tensor, Index class_count, const CrossEntropyOptions& options)
      : Parts(label_tensor, class_count, options),
        alarm(
            label_tensor.device(),
            "cross_entropy: label {} in row {} is neither one of {} classes nor ignore_index, {}") {
  }

  /// Whether a row counts in the loss. A label out of range reports a fault, and does not count.
  [[nodiscard]] __device__ bool counts(Index row) const {
    const Index label = labels[row];
    if (label == ignore_index) return false;
    if (label >= 0 && label < classes) return true;
    alarm.raise(label, row, classes, ignore_index);
    return false;
  }

  [[nodiscard]] __device__ T weight(Index label) const {
    return weights != nullptr ? weights[label] : T(1);
  }

  /// What a row adds to the divisor of a mean.
  [[nodiscard]] __device__ double mass(Index row) const {
    return counts(row) ? weight(labels[row]) : 0;
  }

  [[nodiscard]] __device__ T at(const AxisLoop& row, Index place) const {
    const Index label = place - row.start;
    return weight(label) * (label == labels[row.number] ? kept + spread : spread);
  }

  Alarm alarm;
};

template <class T>
void row_losses(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options,
                Tensor& loss, Tensor& normalizers) {
  const Index rows = logits.shape(0);
  const Targets<T> q(labels, logits.shape(1), options);
  const bool reduced = options.reduction != Reduction::none;
  Tensor each = reduced ? empty({rows}, logits.dtype(), logits.device()) : loss;
  const T* z = input<T>(logits);
  T* losses = output<T>(each);
  T* shifts = output<T>(normalizers);
  for_each_axis_loop(logits.device(), AxisLoops::rows(rows, q.classes),
                     [=] __device__(const AxisLoop& row) {
                       T shift = 0;
                       T log_sum = 0;
                       T sum = 0;
                       if (q.counts(row.number)) {
                         shift = exp_shift(row.max([&](Index at) { return z[at]; }));
                         log_sum = log(row.sum([&](Index at) { return exp(z[at] - shift); }));
                         // A class with no share of the target adds nothing, even if its logit is
                         // -infinity.
                         const Pair<T> sums = row.sum([&](Index at) {
                           const T share = q.at(row, at);
                           return Pair<T>{share, share == 0 ? share : share * (shift - z[at])};
                         });
                         sum = sums.second + sums.first * log_sum;
                       }
                       if (!row.leads()) return;
                       shifts[row.number] = shift;
                       shifts[rows + row.number] = log_sum;
                       losses[row.number] = sum;
                     });

  if (!reduced) return;
  const bool mean = options.reduction == Reduction::mean;
  T* total = output<T>(loss);
  sum_lines<Pair<double>>(
      logits.device(), {1, rows, 1},
      [=] __device__(Index row) {
        return Pair<double>{losses[row], q.mass(row)};
      },
      [=] __device__(Index, Pair<double> sums) {
        const double scale = !mean ? 1 : sums.second == 0 ? 0 : 1 / sums.second;
        *total = static_cast<T>(scale * sums.first);
      });
}

template <class T>
void row_gradients(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                   const Tensor& normalizers, const CrossEntropyOptions& options, Into dlogits) {
  const Index rows = logits.shape(0);
  const Targets<T> q(labels, logits.shape(1), options);
  const Reduction reduction = options.reduction;
  const Buffer<T> memory(logits.device(), reduction == Reduction::mean ? 1 : 0);
  T* scale = memory.data();
  if (reduction == Reduction::mean) {
    sum_lines<double>(
        logits.device(), {1, rows, 1}, [=] __device__(Index row) { return q.mass(row); },
        [=] __device__(Index, double mass) { *scale = static_cast<T>(mass == 0 ? 0 : 1 / mass); });
  }

  const T* arriving = input<T>(dy);
  const T* z = input<T>(logits);
  const T* shifts = input<T>(normalizers);
  const Sink<T> dz(dlogits);
  for_each_axis_loop(logits.device(), AxisLoops::rows(rows, q.classes),
                     [=] __device__(const AxisLoop& row) {
                       if (!q.counts(row.number)) {
                         for (const Index at : row.places()) dz.put(at, 0);
                         return;
                       }
                       T g = arriving[reduction == Reduction::none ? row.number : 0];
                       if (reduction == Reduction::mean) g *= *scale;
                       const T total = row.sum([&](Index at) { return q.at(row, at); });
                       const T shift = shifts[row.number];
                       const T log_sum = shifts[rows + row.number];
                       for (const Index at : row.places()) {
                         dz.put(at, g * (total * exp(z[at] - shift - log_sum) - q.at(row, at)));
                       }
                     });
}

struct DeviceCrossEntropy final : CrossEntropyKernels {
  void cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options,
                     Tensor& loss, Tensor& normalizers) const override {
    with_real_type(logits.dtype(),
                   [&]<class T>(T) { row_losses<T>(logits, labels, options, loss, normalizers); });
  }

  void backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                              const Tensor& normalizers, const CrossEntropyOptions& options,
                              Into dlogits) const override {
    with_real_type(logits.dtype(), [&]<class T>(T) {
      row_gradients<T>(dy, logits, labels, normalizers, options, dlogits);
    });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(CrossEntropyKernels, DeviceCrossEntropy)

}  // namespace autodiff::gpu
