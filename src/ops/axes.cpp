// The ops of shaping.hpp that add, remove or reorder axes.

#include <numeric>

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/shaping.hpp"
#include "ops/composition.hpp"

namespace autodiff {
namespace {

std::vector<int> axes_in_order(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Var with_new_axes(const Var& x, const std::vector<int>& axes) {
  const int rank = x.rank() + static_cast<int>(axes.size());
  for (const int axis : axes) {
    if (axis < -rank || axis >= rank) {
      fail<ShapeError>("a result of rank {} has no axis {}", rank, axis);
    }
  }
  std::vector<Index> sizes(rank, 1);
  const AxisSet added = axis_set(Shape(sizes), axes);
  for (int axis = 0, own = 0; axis < rank; ++axis) {
    if (!added[axis]) sizes[axis] = x.shape(own++);
  }
  return reshape(x, sizes);
}

}  // namespace

Var squeeze(const Var& x, const Axes& axes) {
  return with_context("squeeze", [&] {
    const AxisSet named = axis_set(x.shape(), axes);
    std::vector<Index> sizes;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (named[axis] && x.shape(axis) == 1) continue;
      if (named[axis] && axes.listed) {
        fail<ShapeError>("axis {} of {} does not have size 1", axis, x.shape());
      }
      sizes.push_back(x.shape(axis));
    }
    return reshape(x, sizes);
  });
}

Var expand_dims(const Var& x, const Axes& axes) {
  return with_context("expand_dims",
                      [&] { return with_new_axes(x, axes.listed.value_or(std::vector<int>())); });
}

Var unsqueeze(const Var& x, int axis) {
  return with_context("unsqueeze", [&] { return with_new_axes(x, {axis}); });
}

Var ravel(const Var& x) {
  return with_context("ravel", [&] { return reshape(x, {x.value().size()}); });
}

Var swapaxes(const Var& x, int first, int second) {
  return with_context("swapaxes", [&] {
    std::vector<int> order = axes_in_order(x.rank());
    std::swap(order[x.shape().resolve(first)], order[x.shape().resolve(second)]);
    return transpose(x, order);
  });
}

Var moveaxis(const Var& x, int source, int destination) {
  return with_context("moveaxis", [&] {
    const int from = x.shape().resolve(source);
    const int to = x.shape().resolve(destination);
    std::vector<int> order = axes_in_order(x.rank());
    order.erase(order.begin() + from);
    order.insert(order.begin() + to, from);
    return transpose(x, order);
  });
}

Var permute(const Var& x, const std::vector<int>& order) {
  return with_context("permute", [&] {
    if (std::ssize(order) != x.rank()) {
      fail<ShapeError>("{} needs an order of {} axes, not {}", x.shape(), x.rank(), order.size());
    }
    return transpose(x, order);
  });
}

std::vector<Var> unstack(const Var& x, int axis) {
  return with_context("unstack", [&] {
    if (x.shape(axis) == 0) return std::vector<Var>();
    std::vector<Var> parts = split(x, x.shape(axis), axis);
    for (Var& part : parts) part = squeeze(part, axis);
    return parts;
  });
}

}  // namespace autodiff
