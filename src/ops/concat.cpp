// Joining and cutting along an axis: each is the other's backprop.

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "kernels/rearrange.hpp"
#include "ops/check.hpp"
#include "ops/layout_rules.hpp"

namespace autodiff {
namespace {

Shape joined_shape(const Check& check, std::span<const Tensor> parts, int axis) {
  if (parts.empty()) check.fail<ValueError>("there must be at least one part");
  check.defined("a part", parts[0]);
  Shape shape = parts[0].shape().with(axis, 0);
  for (const Tensor& part : parts) {
    check.same_type("a part", part, parts[0]);
    if (part.rank() != shape.rank() || part.shape().with(axis, shape[axis]) != shape) {
      check.fail<ShapeError>("parts {} and {} may differ only on axis {}", parts[0].shape(),
                             part.shape(), axis);
    }
    shape = shape.with(axis, shape[axis] + part.shape(axis));
  }
  return shape;
}

void check_sizes(const Check& check, const Shape& whole, std::span<const Index> sizes, int axis) {
  Index rest = whole[axis];
  for (const Index size : sizes) {
    if (size < 0) check.fail<ShapeError>("a part cannot have size {}", size);
    if (rest >= 0) rest -= size;
  }
  if (rest != 0) check.fail<ShapeError>("the sizes do not add up to axis {} of {}", axis, whole);
}

/// Where the part that begins at `position` of the axis lies in the whole.
Strides part_of(const Shape& whole, int axis, Index position) {
  Strides strides = strides_of(whole);
  strides.offset = position * strides.steps[whole.resolve(axis)];
  return strides;
}

void join(std::span<const Tensor> parts, int axis, Into whole) {
  const auto& rearrange = kernels<RearrangeKernels>(whole.tensor->device());
  Index position = 0;
  for (const Tensor& part : parts) {
    rearrange.copy(part.shape(), part, strides_of(part.shape()), whole,
                   part_of(whole.tensor->shape(), axis, position));
    position += part.shape(axis);
  }
}

void cut(const Check& check, const Tensor& whole, std::span<const Index> sizes, int axis,
         std::vector<Into> parts) {
  check_sizes(check, whole.shape(), sizes, axis);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i] = check.prepare("a part", parts[i], whole, whole.shape().with(axis, sizes[i]));
  }
  const auto& rearrange = kernels<RearrangeKernels>(whole.device());
  Index position = 0;
  for (std::size_t i = 0; i < parts.size(); position += sizes[i++]) {
    if (!parts[i]) continue;
    const Shape& shape = parts[i].tensor->shape();
    rearrange.copy(shape, whole, part_of(whole.shape(), axis, position), parts[i],
                   strides_of(shape));
  }
}

}  // namespace

Tensor RearrangeOps::concat(std::span<const Tensor> parts, int axis) {
  const Shape shape = joined_shape(Check("concat"), parts, axis);
  Tensor y = empty_like(parts[0], shape);
  join(parts, axis, overwrite(y));
  return y;
}

void RearrangeOps::backprop_concat(const Tensor& dy, std::span<const Index> sizes, int axis,
                                   std::span<const Into> dparts) {
  const Check check("backprop_concat");
  check.real("dy", dy);
  if (sizes.size() != dparts.size()) {
    check.fail<ValueError>("there are {} sizes for {} parts", sizes.size(), dparts.size());
  }
  cut(check, dy, sizes, axis, {dparts.begin(), dparts.end()});
}

std::vector<Tensor> RearrangeOps::split(const Tensor& x, std::span<const Index> sizes, int axis) {
  const Check check("split");
  check.defined("x", x);
  std::vector<Tensor> parts(sizes.size());
  std::vector<Into> destinations(sizes.size());
  for (std::size_t i = 0; i < parts.size(); ++i) destinations[i] = overwrite(parts[i]);
  cut(check, x, sizes, axis, std::move(destinations));
  return parts;
}

void RearrangeOps::backprop_split(std::span<const Tensor> dparts, int axis, Into dx) {
  const Check check("backprop_split");
  const Shape shape = joined_shape(check, dparts, axis);
  check.real("a part", dparts[0]);
  dx = check.prepare("dx", dx, dparts[0], shape);
  if (dx) join(dparts, axis, dx);
}

namespace {

/// Gives the output all the inputs' sequences, if every input is a ragged batch.
void join_layouts(Forward& call, std::size_t inputs) {
  std::vector<Index> lengths;
  for (std::size_t i = 0; i < inputs; ++i) {
    if (!call.layout(i).defined()) return call.drop_layout();
    for (const Index length : call.layout(i).lengths()) lengths.push_back(length);
  }
  call.set_layout(Layout(lengths));
}

void keep_layouts(Forward& call, std::size_t inputs) {
  for (std::size_t i = 0; i < inputs; ++i) call.keep_layout(i);
}

bool each_within_one_sequence(const Layout& layout, std::span<const Index> sizes) {
  Index first = 0;
  for (const Index size : sizes) {
    if (!within_one_sequence(layout, first, first + size - 1)) return false;
    first += size;
  }
  return true;
}

struct ConcatOp {
  static constexpr std::string_view name = "concat";
  static constexpr auto rule = Rule::linear;
  int axis;
  std::vector<Index> sizes;

  Tensor forward(Forward& call, std::span<const Tensor> parts) {
    Tensor y = RearrangeOps::concat(parts, axis);
    (y.shape().resolve(axis) == 0 ? join_layouts : keep_layouts)(call, parts.size());
    sizes.resize(call.recording() ? parts.size() : 0);
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = parts[i].shape(axis);
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    std::vector<Into> dparts(sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) dparts[i] = call.grad(i);
    RearrangeOps::backprop_concat(dy, sizes, axis, dparts);
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const std::vector<Var> dparts = split(dy, sizes, axis);
    for (std::size_t i = 0; i < dparts.size(); ++i) call.add_grad(i, dparts[i]);
  }
};

struct StackOp {
  static constexpr std::string_view name = "stack";
  static constexpr auto rule = Rule::linear;
  int axis;

  Tensor forward(Forward& call, std::span<const Tensor> parts) const {
    const Check check(name);
    if (parts.empty()) check.fail<ValueError>("there must be at least one part");
    for (const Tensor& part : parts) check.like("a part", part, parts[0]);
    const int rank = parts[0].rank() + 1;
    if (axis < -rank || axis >= rank) {
      check.fail<ShapeError>("a result of rank {} has no axis {}", rank, axis);
    }
    const int position = (axis + rank) % rank;
    call.drop_layout();
    if (position != 0) keep_layouts(call, parts.size());
    std::vector<Index> sizes(parts[0].shape().begin(), parts[0].shape().end());
    sizes.insert(sizes.begin() + position, 1);
    std::vector<Tensor> layers(parts.begin(), parts.end());
    for (Tensor& layer : layers) layer = layer.reshape(Shape(sizes));
    return RearrangeOps::concat(layers, axis);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    const auto layers = RearrangeOps::split(dy, std::vector<Index>(dy.shape(axis), 1), axis);
    for (std::size_t i = 0; i < layers.size(); ++i) {
      if (call.wants(i)) call.add_grad(i, layers[i].reshape(call.shape(i)));
    }
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    const std::vector<Var> layers = split(dy, dy.shape(axis), axis);
    for (std::size_t i = 0; i < layers.size(); ++i) {
      if (call.wants(i)) call.add_grad(i, reshape(layers[i], call.input(i).shape()));
    }
  }
};

struct SplitOp {
  static constexpr std::string_view name = "split";
  static constexpr auto rule = Rule::linear;
  std::vector<Index> sizes;
  int axis;

  std::vector<Tensor> forward(Forward& call, const Tensor& x) const {
    std::vector<Tensor> parts = RearrangeOps::split(x, sizes, axis);
    const bool of_rows = x.shape().resolve(axis) == 0;
    keep_layout_if(call, !of_rows);
    if (of_rows && call.layout().defined() && each_within_one_sequence(call.layout(), sizes)) {
      call.set_layout({});
    }
    return parts;
  }

  void backprop(Backward& call, std::span<const Tensor> dparts) const {
    RearrangeOps::backprop_split(dparts, axis, call.grad(0));
  }

  void adjoint(Adjoints& call, std::span<const Var> dparts) const {
    std::vector<Var> all(dparts.begin(), dparts.end());
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i].defined()) all[i] = zeros_like(call.output(i).value());
    }
    call.add_grad(0, concat(all, axis));
  }
};

}  // namespace

Var concat(std::span<const Var> parts, int axis) { return apply_list(ConcatOp{axis}, parts); }

Var concat(std::initializer_list<Var> parts, int axis) { return concat(std::span(parts), axis); }

Var concat(std::span<const Tensor> parts, int axis) {
  return concat(std::vector<Var>(parts.begin(), parts.end()), axis);
}

Var stack(std::span<const Tensor> parts, int axis) {
  return stack(std::vector<Var>(parts.begin(), parts.end()), axis);
}

Var stack(std::span<const Var> parts, int axis) { return apply_list(StackOp{axis}, parts); }

Var stack(std::initializer_list<Var> parts, int axis) { return stack(std::span(parts), axis); }

std::vector<Var> split(const Var& x, std::span<const Index> sizes, int axis) {
  return apply(SplitOp{{sizes.begin(), sizes.end()}, axis}, x);
}

std::vector<Var> split(const Var& x, std::initializer_list<Index> sizes, int axis) {
  return split(x, std::span(sizes), axis);
}

std::vector<Var> split(const Var& x, Index count, int axis) {
  if (count < 1 || x.shape(axis) % count != 0) {
    Check("split").fail<ShapeError>("axis {} of {} has no {} equal parts", axis, x.shape(), count);
  }
  return split(x, std::vector<Index>(count, x.shape(axis) / count), axis);
}

}  // namespace autodiff
