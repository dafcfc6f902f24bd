#include "autodiff/ops/sort.hpp"

#include <optional>

#include "autodiff/tape/op.hpp"
#include "kernels/sort.hpp"
#include "ops/check.hpp"
#include "ops/layout_rules.hpp"
#include "ops/picking.hpp"

namespace autodiff {
namespace {

struct ArgsortOp {
  std::string_view name;
  int axis;
  bool descending;
  std::optional<Index> count;  // of the positions wanted; by default, all

  Tensor forward(Forward& call, const Tensor& x) const {
    const Check check(name);
    check.defined("x", x);
    const int along = x.shape().resolve(axis);
    const Index k = count.value_or(x.shape(along));
    if (k < 0 || k > x.shape(along)) {
      check.fail<ValueError>("k must be from 0 to {}, not {}", x.shape(along), k);
    }
    keep_layout_if(call, along != 0);
    Tensor positions = empty(x.shape().with(along, k), DType::i64, x.device());
    if (positions.size() == 0) return positions;
    kernels<SortKernels>(x.device())
        .argsort(x.dtype() == DType::boolean ? x.to(DType::u32) : x,
                 around(x.shape(), along, along + 1), k, descending, positions);
    return positions;
  }
};

}  // namespace

Var argsort(const Var& x, int axis, const SortOptions& options) {
  return apply(ArgsortOp{"argsort", axis, options.descending}, x);
}

Var sort(const Var& x, int axis, const SortOptions& options) {
  return gather_picked({"sort", axis}, x, apply(ArgsortOp{"sort", axis, options.descending}, x));
}

TopK topk(const Var& x, Index k, int axis, const TopKOptions& options) {
  const Var indices = apply(ArgsortOp{"topk", axis, options.largest, k}, x);
  return {gather_picked({"topk", axis}, x, indices), indices};
}

}  // namespace autodiff
