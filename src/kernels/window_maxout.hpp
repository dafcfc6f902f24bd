#pragma once

#include "autodiff/kernels/maxout.hpp"
#include "kernels/backend.hpp"

namespace autodiff {

/// The operands that the forward and backward kernels share.
struct WindowMaxout {
  const Tensor& x;       // (rows, width)
  const Tensor& weight;  // (outputs, pieces, span * width)
  Index window;
  Layout layout;

  [[nodiscard]] Index rows() const { return x.shape(0); }
  [[nodiscard]] Index width() const { return x.shape(1); }
  [[nodiscard]] Index outputs() const { return weight.shape(0); }
  [[nodiscard]] Index pieces() const { return weight.shape(1); }
  [[nodiscard]] Index depth() const { return weight.shape(2); }
  [[nodiscard]] Index span() const { return 2 * window + 1; }
};

struct WindowMaxoutKernels : KernelFamily {
  static const WindowMaxoutKernels& host();

  /// `which` is undefined if no backprop will follow.
  virtual void forward(const WindowMaxout& layer, const Tensor& bias,
                       MaxoutResult& result) const = 0;

  virtual void backprop(const WindowMaxout& layer, const Tensor& dy, const Tensor& which, Into dx,
                        Into dweight, Into dbias) const = 0;
};

}  // namespace autodiff
