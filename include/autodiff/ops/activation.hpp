#pragma once

// Functions of each element of a real value of any shape. NaN passes through them all, and a result
// is finite wherever the true one is. math.hpp has the rest of the C library's functions.

#include "autodiff/core/into.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// The line and the bounds of `clipped_linear`.
struct ClippedLinearOptions {
  double slope = 1;    ///< Multiplies x.
  double offset = 0;   ///< Is then added.
  double min_val = 0;  ///< The lowest result.
  double max_val = 1;  ///< The highest result.
};

/// max(x, 0).
Var relu(const Var& x);

/// x where it is positive, and negative_slope * x elsewhere. The slope at 0 is `negative_slope`.
Var leaky_relu(const Var& x, double negative_slope = 0.01);

/// x where it is positive, and alpha (e^x - 1) elsewhere. The slope at 0 is `alpha`.
Var elu(const Var& x, double alpha = 1);

/// x clamped to [0, n].
Var relu_k(const Var& x, double n = 6);

/// slope * x + offset, clamped. The slope at either bound is 0, here and in relu, relu_k,
/// hard_sigmoid and hard_tanh.
Var clipped_linear(const Var& x, const ClippedLinearOptions& options = {});

/// 0.2 x + 0.5, clamped to [0, 1]. PyTorch's has the slope 1/6.
Var hard_sigmoid(const Var& x);

/// x clamped to [-1, 1].
Var hard_tanh(const Var& x);

/// x hard_sigmoid(x). The slope at a kink is the parabola's.
Var hard_swish(const Var& x);

/// x relu_k(x + 3) / 6. The slope at a kink is the parabola's.
Var hard_swish_mobilenet(const Var& x);

/// 1 / (1 + e^-x).
Var sigmoid(const Var& x);
/// (e^x - e^-x) / (e^x + e^-x).
Var tanh(const Var& x);

/// x (1 - x): the slope of sigmoid, given its output.
Var dsigmoid(const Var& x);
/// 1 - x^2: the slope of tanh, given its output.
Var dtanh(const Var& x);

/// 1 / cosh(x)^2.
Var sechsq(const Var& x);

/// log(1 + e^x).
Var softplus(const Var& x);

/// log(sigmoid(x)), which stays finite where sigmoid has underflowed.
Var log_sigmoid(const Var& x);

/// x sigmoid(x).
Var swish(const Var& x);

/// x tanh(softplus(x)); or x itself, with slope 1, from the threshold up.
Var mish(const Var& x, double threshold = 20);

/// x (1 + x / sqrt(1 + x^2)) / 2.
Var dish(const Var& x);

/// x (1 + erf(x / sqrt(2))) / 2.
Var gelu(const Var& x);
/// x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2, which is close to gelu.
Var gelu_approx(const Var& x);

/// `erf`, `exp`, `log`, `sqrt`, `sin` and `cos` are those of the standard library, elementwise.
Var erf(const Var& x);
Var exp(const Var& x);
Var log(const Var& x);
Var sqrt(const Var& x);
Var sin(const Var& x);
Var cos(const Var& x);

/// x^exponent, for a finite exponent; x^0 is 1. A negative x gives NaN unless the exponent is
/// whole. Small whole and half exponents multiply; any other is first rounded to the type of x.
/// Integers give integers if the exponent is whole, and float32 otherwise.
Var pow(const Var& x, double exponent);

/// |x|, of integers too, where the lowest one wraps around to itself. The slope at 0 is 0.
Var abs(const Var& x);

/// x limited to [low, high]. Either bound may be infinite. The slope at a bound is 1. For
/// integers, a bound within the range of their type must be whole.
Var clamp(const Var& x, double low, double high);

/// The kernels of the elementwise functions, in `Ops`. Each returns its result, which is a new
/// tensor unless `y` is given. A destination may be an operand itself, which works in place:
/// `Ops::relu(x, overwrite(x))`, `Ops::backprop_relu(dy, y, overwrite(dy))`. A backprop takes the
/// input x or the output y.
struct ActivationOps {
  static Tensor relu(const Tensor& x, Into y = {});
  static void backprop_relu(const Tensor& dy, const Tensor& y, Into dx);

  static Tensor relu_k(const Tensor& x, double n = 6, Into y = {});
  static void backprop_relu_k(const Tensor& dy, const Tensor& x, double n, Into dx);

  static Tensor clipped_linear(const Tensor& x, const ClippedLinearOptions& options = {},
                               Into y = {});
  static void backprop_clipped_linear(const Tensor& dy, const Tensor& x,
                                      const ClippedLinearOptions& options, Into dx);

  static Tensor hard_sigmoid(const Tensor& x, Into y = {});
  static void backprop_hard_sigmoid(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor hard_tanh(const Tensor& x, Into y = {});
  static void backprop_hard_tanh(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor hard_swish(const Tensor& x, Into y = {});
  static void backprop_hard_swish(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor hard_swish_mobilenet(const Tensor& x, Into y = {});
  static void backprop_hard_swish_mobilenet(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor sigmoid(const Tensor& x, Into y = {});
  static void backprop_sigmoid(const Tensor& dy, const Tensor& y, Into dx);

  static Tensor tanh(const Tensor& x, Into y = {});
  static void backprop_tanh(const Tensor& dy, const Tensor& y, Into dx);

  static Tensor dsigmoid(const Tensor& x, Into y = {});
  static void backprop_dsigmoid(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor dtanh(const Tensor& x, Into y = {});
  static void backprop_dtanh(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor sechsq(const Tensor& x, Into y = {});
  static void backprop_sechsq(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor softplus(const Tensor& x, Into y = {});
  static void backprop_softplus(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor swish(const Tensor& x, Into y = {});
  static void backprop_swish(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor mish(const Tensor& x, double threshold = 20, Into y = {});
  static void backprop_mish(const Tensor& dy, const Tensor& x, double threshold, Into dx);

  static Tensor dish(const Tensor& x, Into y = {});
  static void backprop_dish(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor gelu(const Tensor& x, Into y = {});
  static void backprop_gelu(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor gelu_approx(const Tensor& x, Into y = {});
  static void backprop_gelu_approx(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor erf(const Tensor& x, Into y = {});
  static void backprop_erf(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor exp(const Tensor& x, Into y = {});
  static void backprop_exp(const Tensor& dy, const Tensor& y, Into dx);

  static Tensor log(const Tensor& x, Into y = {});
  static void backprop_log(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor sqrt(const Tensor& x, Into y = {});
  static void backprop_sqrt(const Tensor& dy, const Tensor& y, Into dx);

  static Tensor sin(const Tensor& x, Into y = {});
  static void backprop_sin(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor cos(const Tensor& x, Into y = {});
  static void backprop_cos(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor pow(const Tensor& x, double exponent, Into y = {});
  static void backprop_pow(const Tensor& dy, const Tensor& x, double exponent, Into dx);

  static Tensor abs(const Tensor& x, Into y = {});
  static void backprop_abs(const Tensor& dy, const Tensor& x, Into dx);

  static Tensor clamp(const Tensor& x, double low, double high, Into y = {});
  static void backprop_clamp(const Tensor& dy, const Tensor& x, double low, double high, Into dx);
};

}  // namespace autodiff
