// With smoothing s and class weights w, a row's target is q = w * ((1 - s) * onehot + s / K). Then
//   loss = sum(q * (logsumexp(z) - z)),   dz = sum(q) * softmax(z) - q.
// Backprop recomputes the softmax from two numbers per row, which costs less than storing it.

#include "kernels/cross_entropy.hpp"

#include <numeric>

#include "core/fail.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cross_entropy.cpp"
#include <hwy/foreach_target.h>

#include "cpu/row_totals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// The rows' targets q. The constructor checks the labels.
template <class T>
struct Targets : TargetParts<T> {
  using Parts = TargetParts<T>;
  using Parts::labels, Parts::weights, Parts::classes, Parts::ignore_index, Parts::kept,
      Parts::spread;

  Targets(const Tensor& label_tensor, Index class_count, const CrossEntropyOptions& options)
      : Parts(label_tensor, class_count, options) {
    double counted = 0;
    for (Index row = 0; row < label_tensor.size(); ++row) {
      if (ignored(row)) continue;
      if (labels[row] < 0 || labels[row] >= classes) {
        fail<ValueError>("label {} in row {} is neither one of {} classes nor ignore_index, {}",
                         labels[row], row, classes, ignore_index);
      }
      counted += label_weight(row);
    }
    if (options.reduction == Reduction::mean) scale = counted == 0 ? 0 : 1 / counted;
    if (spread == 0) return;
    spread_total = static_cast<T>(sum_terms<T>(classes, [&](auto at) { return spread_at(at); }));
  }

  [[nodiscard]] bool ignored(Index row) const { return labels[row] == ignore_index; }
  [[nodiscard]] T label_weight(Index row) const {
    return weights != nullptr ? weights[labels[row]] : 1;
  }

  /// The part of q that only the label has, and the part that smoothing gives every class.
  [[nodiscard]] T peak(Index row) const { return kept * label_weight(row); }
  template <class At>
  [[nodiscard]] HWY_INLINE Vec<T> spread_at(At at) const {
    return weights != nullptr ? spread * at.load(weights) : Vec<T>(spread);
  }

  T spread_total = 0;
  double scale = 1;  // what the reduction multiplies by
};

// A class with no share of the target adds nothing, even if its logit is -infinity.
template <class T>
void row_losses(const T* logits, const Targets<T> q, Index begin, Index end, T* shifts, T* log_sums,
                T* losses) {
  for (Index row = begin; row < end; ++row) {
    shifts[row] = losses[row] = 0;
    log_sums[row] = 1;
    if (q.ignored(row)) continue;
    const T* z = logits + row * q.classes;
    const T shift = shifts[row] = exp_shift(z, q.classes);
    log_sums[row] = static_cast<T>(
        sum_terms<T>(q.classes, [&](auto at) { return exp(at.load_filled(z) - shift); }));
    if (q.peak(row) != 0) losses[row] = q.peak(row) * (shift - z[q.labels[row]]);
    if (q.spread == 0) continue;
    losses[row] += static_cast<T>(sum_terms<T>(q.classes, [&](auto at) {
      const Vec<T> share = q.spread_at(at);
      return share * select(equal(share, 0), share, shift - at.load_filled(z));
    }));
  }
  for_lanes<T>(end - begin,
               [&](auto at) { at.store(log_sums + begin, log(at.load(log_sums + begin))); });
  for (Index row = begin; row < end; ++row) {
    if (!q.ignored(row)) losses[row] += (q.peak(row) + q.spread_total) * log_sums[row];
  }
}

template <class T>
HWY_INLINE void row_gradient(const T* z, const Targets<T>& q, Index row, T shift, T log_sum, T dy,
                             Sink<T> dz) {
  if (q.ignored(row)) {
    if (!dz.add) std::fill_n(dz.data, q.classes, T{0});
    return;
  }
  const T total = q.peak(row) + q.spread_total;
  for_lanes<T>(q.classes, [&](auto at) {
    at.store(dz, dy * (total * exp(at.load_filled(z) - shift - log_sum) - q.spread_at(at)));
  });
  dz.data[q.labels[row]] -= dy * q.peak(row);
}

struct HostCrossEntropy final : CrossEntropyKernels {
  void cross_entropy(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options,
                     Tensor& loss, Tensor& normalizers) const override {
    with_real_type(logits.dtype(), [&]<class T>(T) {
      const Index rows = logits.shape(0);
      const Targets<T> q(labels, logits.shape(1), options);
      const bool reduced = options.reduction != Reduction::none;
      Tensor each = reduced ? empty_like(logits, {rows}) : loss;
      T* losses = output<T>(each);
      T* shifts = output<T>(normalizers);
      parallel_for(rows, row_grain(q.classes), [&](Index begin, Index end) {
        row_losses(input<T>(logits), q, begin, end, shifts, shifts + rows, losses);
      });
      if (!reduced) return;
      *output<T>(loss) = static_cast<T>(q.scale * std::accumulate(losses, losses + rows, 0.0));
    });
  }

  void backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                              const Tensor& normalizers, const CrossEntropyOptions& options,
                              Into dlogits) const override {
    with_real_type(logits.dtype(), [&]<class T>(T) {
      const Index rows = logits.shape(0);
      const Targets<T> q(labels, logits.shape(1), options);
      const T* z = input<T>(logits);
      const T* shifts = input<T>(normalizers);
      const T* arriving = input<T>(dy);
      const Index dy_stride = options.reduction == Reduction::none ? 1 : 0;
      const Sink<T> dz(dlogits);
      parallel_for(rows, row_grain(q.classes), [=](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          row_gradient(z + row * q.classes, q, row, shifts[row], shifts[rows + row],
                       static_cast<T>(q.scale * arriving[row * dy_stride]), dz + row * q.classes);
        }
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(CrossEntropyKernels, HostCrossEntropy)
