#pragma once

#include <algorithm>

#include "autodiff/kernels/loss.hpp"
#include "core/access.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// What the rows' targets are made from. With smoothing s over K classes, a row's target is
/// `weights` times (`kept` onehot + `spread`). The pointers are on the labels' device.
template <class T>
struct TargetParts {
  TargetParts(const Tensor& label_tensor, Index class_count, const CrossEntropyOptions& options)
      : labels(input<Index>(label_tensor)),
        weights(options.class_weights.defined() ? input<T>(options.class_weights) : nullptr),
        classes(class_count),
        ignore_index(options.ignore_index),
        kept(static_cast<T>(1 - options.label_smoothing)),
        spread(static_cast<T>(options.label_smoothing /
                              static_cast<double>(std::max<Index>(1, classes)))) {}

  const Index* labels;
  const T* weights;  ///< Null if all are 1.
  Index classes;
  Index ignore_index;
  T kept;    ///< 1 - s
  T spread;  ///< s / K
};

/// Labels are int64.
struct CrossEntropyKernels : KernelFamily {
  static const CrossEntropyKernels& host();

  virtual void cross_entropy(const Tensor& logits, const Tensor& labels,
                             const CrossEntropyOptions& options, Tensor& loss,
                             Tensor& normalizers) const = 0;
  virtual void backprop_cross_entropy(const Tensor& dy, const Tensor& logits, const Tensor& labels,
                                      const Tensor& normalizers, const CrossEntropyOptions& options,
                                      Into dlogits) const = 0;
};

}  // namespace autodiff
