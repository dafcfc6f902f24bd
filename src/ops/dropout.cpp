#include "autodiff/ops/dropout.hpp"

#include <cmath>
#include <utility>

#include "autodiff/tape/op.hpp"
#include "kernels/dropout.hpp"
#include "ops/check.hpp"
#include "ops/dropout_with_key.hpp"

namespace autodiff {
namespace {

DropoutMask mask_for(const Check& check, double rate, std::uint64_t key) {
  if (std::isnan(rate)) check.fail<ValueError>("the rate is NaN");
  return DropoutMask::of(rate, key);
}

}  // namespace

Tensor DropoutOps::dropout_mask(const Shape& shape, double rate, std::uint64_t key, DType dtype,
                                Device device) {
  return dropout(ones(shape, dtype, device), rate, key);
}

Tensor DropoutOps::dropout(const Tensor& x, double rate, std::uint64_t key) {
  const Check check("dropout");
  check.real("x", x);
  const DropoutMask mask = mask_for(check, rate, key);
  Tensor y = empty_like(x);
  kernels<DropoutKernels>(x.device()).apply_mask(x, mask, overwrite(y));
  return y;
}

void DropoutOps::backprop_dropout(const Tensor& dy, double rate, std::uint64_t key, Into dx) {
  const Check check("backprop_dropout");
  check.real("dy", dy);
  const DropoutMask mask = mask_for(check, rate, key);
  dx = check.prepare("dx", dx, dy);
  if (dx) kernels<DropoutKernels>(dy.device()).apply_mask(dy, mask, dx);
}

namespace {

struct DropoutOp {
  static constexpr std::string_view name = "dropout";
  static constexpr auto rule = Rule::linear;
  double rate;
  bool draws;  // its key
  std::uint64_t key = 0;

  Tensor forward(Forward& call, const Tensor& x) {
    if (std::exchange(draws, false)) key = call.rng().next();
    call.keep_layout();
    return DropoutOps::dropout(x, rate, key);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    DropoutOps::backprop_dropout(dy, rate, key, call.grad(0));
  }
};

}  // namespace

Var dropout_with_key(const Var& x, double rate, std::uint64_t key) {
  return apply(DropoutOp{rate, false, key}, x);
}

Var dropout(const Var& x, double rate) {
  Check("dropout").probability("the rate", rate);
  if (rate == 0 || x.tape().mode() != Mode::train) return x;
  return apply(DropoutOp{rate, true}, x);
}

}  // namespace autodiff
