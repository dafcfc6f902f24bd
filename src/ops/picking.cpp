#include "ops/picking.hpp"

#include <utility>

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "ops/composition.hpp"

namespace autodiff {
namespace {

Tensor resolved(const Tensor& indices, IndexRange range) {
  Tensor places = empty_like(indices);
  kernels<SelectKernels>(indices.device()).resolve(indices, range, places);
  return places;
}

/// 0, step, 2 step, ... along one axis of a tensor that broadcasts to `shape`.
Tensor steps_along(const Shape& shape, int axis, Index step, Device device) {
  std::vector<Index> steps(shape[axis]);
  for (Index k = 0; k < shape[axis]; ++k) steps[k] = k * step;
  std::vector<Index> sizes(shape.rank(), 1);
  sizes[axis] = shape[axis];
  return tensor(steps, Shape(sizes)).to(device);
}

Tensor gathered(const Tensor& x, const Picks& picks, const Shape& shape) {
  Tensor values = empty_like(x, shape);
  kernels<SelectKernels>(x.device()).gather(x, picks, values);
  return values;
}

Tensor scattered(Tensor x, const Picks& picks, Write write, const Tensor& values) {
  kernels<SelectKernels>(x.device()).scatter(values, picks, write, x);
  return x;
}

/// Which of the values no later one overwrites.
Tensor last_writes(const Shape& x, const Picks& picks) {
  const Device device = picks.indices.device();
  const Shape shape{picks.outer, picks.count, picks.inner};
  const DType dtype = picks.count >> 32 == 0 ? DType::u32 : DType::i64;
  const Tensor turns = broadcast_to(steps_along(shape, 1, 1, device).to(dtype), shape).value();
  const Tensor last = scattered(empty(x, dtype, device), picks, Write::overwrite, turns);
  return equal(gathered(last, picks, shape), turns).value();
}

struct GatherOp {
  static constexpr auto rule = Rule::linear;
  std::string_view name;
  Picking picking;
  bool whole_rows = false;  // none of the indices is negative then
  Saved saved_indices;

  Tensor forward(Forward& call, const Tensor& x, const Tensor& given) {
    const Check check(name);
    check.defined("x", x);
    const Tensor indices = check.indices("the indices", given, x);
    const Shape shape = picking.shape(x.shape(), indices.shape());
    call.drop_layout();
    if (x.shape().resolve(picking.axis) != 0 && x.shape(0) == shape[0]) call.keep_layout(0);
    if (indices.shape(0) == shape[0]) call.keep_layout(1);
    saved_indices = call.save(indices);
    return gathered(x, picking.picks(x.shape(), indices), shape);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    const Into into = whole_rows ? call.grad_rows(0, *saved_indices) : call.grad(0);
    const Into dx = Check(name).prepare("dx", into, dy, call.shape(0));
    clear_unless_adding(dx);
    scattered(*dx.tensor, picking.picks(call.shape(0), *saved_indices), Write::add, dy);
  }
};

struct ScatterOp {
  static constexpr auto rule = Rule::linear;
  std::string_view name;
  Picking picking;
  Write write;
  Saved saved_indices;

  Tensor forward(Forward& call, const Tensor& x, const Tensor& given, const Tensor& values) {
    const Check check(name);
    const Tensor indices = check.indices("the indices", given, x);
    if (write == Write::add && x.dtype() == DType::boolean) {
      check.fail<TypeError>("x must be real or integer, not bool");
    }
    call.keep_layout(0);
    if (x.shape().resolve(picking.axis) != 0 && indices.shape(0) == x.shape(0)) call.keep_layout(1);
    saved_indices = call.save(indices);
    return scattered(x.clone(), picking.picks(x.shape(), indices), write, values);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    const Picks picks = picking.picks(dy.shape(), *saved_indices);
    const Shape shape = picking.shape(dy.shape(), saved_indices->shape());
    if (call.wants(2)) {
      Tensor dvalues = gathered(dy, picks, shape);
      if (write == Write::overwrite) {
        dvalues = where(last_writes(dy.shape(), picks).reshape(shape), dvalues, 0).value();
      }
      call.add_grad(2, std::move(dvalues));
    }
    if (!call.wants(0)) return;
    if (write == Write::add) return call.add_grad(0, dy);
    call.add_grad(0, scattered(dy.clone(), picks, write, zeros(shape, dy.dtype(), dy.device())));
  }
};

struct ResolveOp {
  std::string_view name;
  IndexRange range;

  Tensor forward(Forward& call, const Tensor& indices) const {
    call.keep_layout();
    return resolved(Check(name).indices("the indices", indices, indices), range);
  }
};

}  // namespace

Shape Picking::shape(const Shape& x, const Shape& indices) const {
  const int along = x.resolve(axis);
  if (indices.rank() != x.rank()) {
    fail<ShapeError>("the indices are {} but must have the rank of x, {}", indices, x);
  }
  Shape picked = indices;
  for (int k = 0; k < x.rank(); ++k) {
    if (k == along || indices[k] == x[k]) continue;
    if (broadcasts ? indices[k] != 1 && x[k] != 1 : indices[k] > x[k]) {
      fail<ShapeError>("the indices {} do not fit x {} on axis {}", indices, x, k);
    }
    if (broadcasts && indices[k] == 1) picked = picked.with(k, x[k]);
  }
  return picked;
}

Picks Picking::picks(const Shape& x, const Tensor& indices) const {
  const int along = x.resolve(axis);
  const Shape picked = shape(x, indices.shape());
  const Around all = around(picked, along, along + 1);
  const Around own = around(indices.shape(), along, along + 1);
  if (picked.with(along, x[along]) == x && (own.outer == all.outer || own.outer == 1) &&
      (own.inner == all.inner || own.inner == 1)) {
    return {all.outer, all.size, all.inner, range(x),
            indices.reshape({own.outer, own.size, own.inner})};
  }
  // Any other pattern picks from x as a vector.
  const PerAxis steps = strides_of(x).steps;
  Tensor places = resolved(indices, range(x)) * steps[along];
  for (int k = 0; k < x.rank(); ++k) {
    if (k != along) places = places + steps_along(picked, k, steps[k], indices.device());
  }
  return {1, places.size(), 1, {x.size(), 0}, places.reshape({1, places.size(), 1})};
}

Var gather_picked(const Picking& picking, const Var& x, const Var& indices) {
  return apply(GatherOp{picking.name, picking}, x, indices);
}

Var scatter_picked(const Picking& picking, Write write, const Var& x, const Var& indices,
                   const Operand& values) {
  return with_context(picking.name, [&] {
    const Shape shape = picking.shape(x.shape(), indices.shape());
    const Var given = in_type_of(picking.name, x, values);
    return apply(ScatterOp{picking.name, picking, write}, x, indices,
                 given.shape() == shape ? given : broadcast_to(given, shape));
  });
}

// Along axis 0, a parameter's gradient notes the rows, which it needs as places. Wide rows are left
// to `take`, which is tuned for tables.
Var gather_slices(const Picking& picking, const Var& x, const Var& indices) {
  return with_context(picking.name, [&] {
    const int axis = x.shape().resolve(picking.axis);
    const bool wide_rows = axis == 0 && x.shape().with(0, 1).size() >= 16;
    Var places = axis == 0 ? indices : indices.with_layout({});
    if (wide_rows || (axis == 0 && picking.from_end)) {
      places = apply(ResolveOp{picking.name, picking.range(x.shape())}, places);
    }
    if (wide_rows) return take(x, places);
    std::vector<Index> sizes(x.rank(), 1);
    sizes[axis] = indices.value().size();
    const Picking spread{picking.name, axis, picking.from_end, true};
    Var y = apply(GatherOp{picking.name, spread, axis == 0}, x, reshape(places, sizes));
    if (indices.rank() == 1) return y;
    sizes = sizes_of(x.shape());
    sizes.insert(sizes.erase(sizes.begin() + axis), indices.shape().begin(), indices.shape().end());
    return reshape(y, sizes);
  });
}

}  // namespace autodiff
