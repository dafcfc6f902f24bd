#include "ops/block.hpp"

#include "kernels/rearrange.hpp"
#include "ops/broadcast.hpp"
#include "ops/gradient_sum.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

/// The block's shape, with 1 on each axis that only repeats.
Shape distinct_part(const Block& block) {
  Shape shape = block.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (block.strides.steps[axis] == 0 && shape[axis] > 1) shape = shape.with(axis, 1);
  }
  return shape;
}

bool is_in_order(const Shape& distinct, const Strides& strides) {
  const Strides in_order = strides_of(distinct);
  for (int axis = 0; axis < distinct.rank(); ++axis) {
    if (distinct[axis] > 1 && strides.steps[axis] != in_order.steps[axis]) return false;
  }
  return true;
}

/// Zeroes at least the elements outside a block that has no repeats.
void clear_around(const Shape& distinct, const Strides& strides, Tensor& whole) {
  const Index count = distinct.size();
  if (count < 4096 || !is_in_order(distinct, strides)) return whole.fill(0);
  const Tensor flat = whole.reshape({whole.size()});
  flat.rows(0, strides.offset).fill(0);
  flat.rows(strides.offset + count, flat.size()).fill(0);
}

/// Whether the block is the whole of a tensor in its own order, perhaps with repeats.
bool is_broadcast_of(const Block& block, const Shape& whole) {
  const Shape distinct = distinct_part(block);
  return distinct.size() == whole.size() && is_in_order(distinct, block.strides);
}

struct GatherBlockOp : GatherBlock {
  std::string_view name;
  bool same_rows;

  Tensor forward(Forward& call, const Tensor& x) const {
    keep_layout_if(call, same_rows);
    return copy_out(x, block);
  }
};

/// The sum of its inputs, each in its block of zeros.
struct ScatterBlocksOp {
  static constexpr auto rule = Rule::linear;
  std::string_view name;
  std::vector<Block> blocks;
  Shape shape;
  bool same_rows = false;

  Tensor forward(Forward& call, std::span<const Tensor> parts) const {
    keep_layout_if(call, same_rows);
    Tensor y = empty_like(parts[0], shape);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      copy_in(parts[i], blocks[i], i == 0 ? overwrite(y) : add_to(y));
    }
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (call.wants(i)) call.add_grad(i, copy_out(dy, blocks[i]).reshape(call.shape(i)));
    }
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!call.wants(i)) continue;
      call.add_grad(i, reshape(gather_block(name, dy, blocks[i], false), call.input(i).shape()));
    }
  }
};

class BlockGradients final : public detail::DeferredGradient {
 public:
  BlockGradients(const Var& dy, const Block& block, const Shape& whole)
      : op_{"scatter_blocks", {block}, whole}, parts_{dy} {}

  bool absorb(DeferredGradient& other) override {
    const auto* more = dynamic_cast<const BlockGradients*>(&other);
    if (more == nullptr) return false;
    op_.blocks.insert(op_.blocks.end(), more->op_.blocks.begin(), more->op_.blocks.end());
    parts_.insert(parts_.end(), more->parts_.begin(), more->parts_.end());
    return true;
  }

  [[nodiscard]] Var total() const override { return apply_list(op_, parts_); }

 private:
  ScatterBlocksOp op_;
  std::vector<Var> parts_;
};

}  // namespace

Tensor copy_out(const Tensor& x, const Block& block) {
  Tensor y = empty_like(x, block.shape);
  kernels<RearrangeKernels>(x.device())
      .copy(block.shape, x, block.strides, overwrite(y), strides_of(block.shape));
  return y;
}

void copy_in(const Tensor& part, const Block& block, Into whole) {
  if (!whole) return;
  const Shape distinct = distinct_part(block);
  Tensor source = part.reshape(block.shape);
  if (distinct != block.shape) {
    if (is_broadcast_of(block, whole.tensor->shape())) {
      Tensor sums = whole.tensor->reshape(distinct);
      return sum_back(source, {&sums, whole.write});
    }
    Tensor sums = empty_like(part, distinct);
    sum_back(source, overwrite(sums));
    source = sums;
  }
  if (whole.write == Write::overwrite && distinct.size() != whole.tensor->size()) {
    clear_around(distinct, block.strides, *whole.tensor);
  }
  kernels<RearrangeKernels>(part.device())
      .copy(distinct, source, strides_of(distinct), whole, block.strides);
}

void GatherBlock::backprop(Backward& call, const Tensor& dy) const {
  copy_in(dy, block, Check("backprop").prepare("dx", call.grad(0), dy, call.shape(0)));
}

void GatherBlock::adjoint(Adjoints& call, const Var& dy) const {
  const Shape& whole = call.input().shape();
  if (is_broadcast_of(block, whole)) {
    return call.add_grad(0, reshape(sum_to(reshape(dy, block.shape), distinct_part(block)), whole));
  }
  detail::RuleAccess::defer(call, 0, std::make_unique<BlockGradients>(dy, block, whole));
}

Var gather_block(std::string_view name, const Var& x, const Block& block, bool same_rows) {
  return apply(GatherBlockOp{{block}, name, same_rows}, x);
}

Var scatter_block(std::string_view name, const Var& x, const Block& block, const Shape& shape,
                  bool same_rows) {
  return apply_list(ScatterBlocksOp{name, {block}, shape, same_rows}, std::span(&x, 1));
}

}  // namespace autodiff
