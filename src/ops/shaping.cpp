// The ops of shaping.hpp that move, repeat or surround the elements.

#include "autodiff/ops/shaping.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/tape/op.hpp"
#include "core/access.hpp"
#include "kernels/rearrange.hpp"
#include "ops/block.hpp"
#include "ops/composition.hpp"
#include "ops/layout_rules.hpp"
#include "ops/picking.hpp"

namespace autodiff {
namespace {

struct RollOp {
  static constexpr std::string_view name = "roll";
  static constexpr auto rule = Rule::linear;
  Index shift;
  int axis;

  Tensor forward(Forward& call, const Tensor& x) {
    const Index size = x.shape(axis);
    shift = size == 0 ? 0 : (shift % size + size) % size;
    keep_layout_if(call, x.shape().resolve(axis) != 0 || shift == 0);
    Tensor y = empty_like(x);
    rotate(x, shift, overwrite(y));
    return y;
  }

  void backprop(Backward& call, const Tensor& dy) const {
    rotate(dy, dy.shape(axis) - shift, Check(name).prepare("dx", call.grad(0), dy));
  }

  void rotate(const Tensor& x, Index places, Into y) const {
    const PerAxis steps = strides_of(x.shape()).steps;
    const Index step = steps[x.shape().resolve(axis)];
    const Index rest = x.shape(axis) - places;
    const auto& rearrange = kernels<RearrangeKernels>(x.device());
    rearrange.copy(x.shape().with(axis, rest), x, {steps, 0}, y, {steps, places * step});
    rearrange.copy(x.shape().with(axis, places), x, {steps, rest * step}, y, {steps, 0});
  }
};

/// Lengthens an axis by copying each block that the axes from `first` on span.
Var copy_blocks(std::string_view name, const Var& x, int axis, int first, Index repeats) {
  Check(name).at_least("repeats", repeats, 0);
  const auto [rows, blocks, size] = around(x.shape(), std::min(first, 1), first);
  const Block block{{rows, blocks, repeats, size}, {{blocks * size, size, 0, 1}}};
  const Var copies = gather_block(name, x, block, first > 0);
  return reshape(copies, x.shape().with(axis, x.shape(axis) * repeats));
}

}  // namespace

Var flip(const Var& x, const Axes& axes) {
  return with_context("flip", [&] {
    const AxisSet flipped = axis_set(x.shape(), axes);
    Strides strides = strides_of(x.shape());
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (!flipped[axis]) continue;
      strides.offset += (x.shape(axis) - 1) * strides.steps[axis];
      strides.steps[axis] *= -1;
    }
    return gather_block("flip", x, {x.shape(), strides}, !flipped[0]);
  });
}

Var roll(const Var& x, Index shift, int axis) { return apply(RollOp{shift, axis}, x); }

Var roll(const Var& x, Index shift) {
  return with_context("roll", [&] { return reshape(roll(ravel(x), shift, 0), x.shape()); });
}

Var roll(const Var& x, const std::vector<Index>& shifts, const std::vector<int>& axes) {
  if (shifts.size() != axes.size()) {
    Check("roll").fail<ShapeError>("there are {} shifts but {} axes", shifts.size(), axes.size());
  }
  Var y = x;
  for (std::size_t i = 0; i < axes.size(); ++i) y = roll(y, shifts[i], axes[i]);
  return y;
}

Var pad(const Var& x, const std::vector<PadWidth>& widths, double value) {
  return with_context("pad", [&] {
    if (widths.size() != 1 && std::ssize(widths) != x.rank()) {
      fail<ShapeError>("{} needs one pair of widths, or one for each axis, not {}", x.shape(),
                       widths.size());
    }
    const auto of = [&](int axis) { return widths[widths.size() == 1 ? 0 : axis]; };
    Shape shape = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) {
      const auto [before, after] = of(axis);
      Check("pad").at_least("a width", std::min(before, after), 0);
      shape = shape.with(axis, x.shape(axis) + capped(before) + capped(after));
    }
    Block inside{x.shape(), strides_of(shape)};
    for (int axis = 0; axis < x.rank(); ++axis) {
      inside.strides.offset += of(axis).before * inside.strides.steps[axis];
    }
    const bool same_rows = x.rank() > 0 && shape[0] == x.shape(0);
    Var y = scatter_block("pad", x, inside, shape, same_rows);
    if (value == 0) return y;
    const Tensor everywhere = ones(x.shape(), DType::boolean, x.device());
    return where(scatter_block("pad", everywhere, inside, shape, false), y,
                 in_type_of("pad", x, value));
  });
}

Var tile(const Var& x, const std::vector<Index>& repeats) {
  return with_context("tile", [&] {
    const auto count = static_cast<int>(repeats.size());
    Var y = x;
    while (y.rank() < count) y = unsqueeze(y, 0);
    for (int back = 1; back <= count; ++back) {
      const int axis = y.rank() - back;
      if (repeats[count - back] != 1) y = copy_blocks("tile", y, axis, axis, repeats[count - back]);
    }
    return y;
  });
}

Var repeat(const Var& x, Index repeats, int axis) {
  return with_context("repeat", [&] {
    return copy_blocks("repeat", x, axis, x.shape().resolve(axis) + 1, repeats);
  });
}

Var repeat(const Var& x, Index repeats) {
  return with_context("repeat", [&] { return repeat(ravel(x), repeats, 0); });
}

Var repeat(const Var& x, const Var& repeats, int axis) {
  return with_context("repeat", [&] {
    const Check check("repeat");
    check.shape("repeats", repeats.value(), {x.shape(axis)});
    const auto counts =
        check.indices("repeats", repeats.value(), repeats.value()).to_vector<Index>();
    Index total = 0;
    for (const Index count : counts) {
      check.at_least("repeats", count, 0);
      total = capped(total + capped(count));
    }
    Tensor sources = empty({total}, DType::i64);
    auto* next = output<Index>(sources);
    for (Index k = 0; k < std::ssize(counts); ++k) next = std::fill_n(next, counts[k], k);
    return gather_slices({"repeat", axis}, x, sources.to(x.device()));
  });
}

Var diff(const Var& x, Index n, int axis) {
  return with_context("diff", [&] {
    Check("diff").at_least("n", n, 0);
    Var y = x;
    for (Index done = 0; done < std::min(n, x.shape(axis)); ++done) {
      const Var later = slice(y, {.axis = axis, .start = 1});
      const Var earlier = slice(y, {.axis = axis, .stop = -1});
      y = x.dtype() == DType::boolean ? not_equal(later, earlier) : later - earlier;
    }
    return y;
  });
}

std::vector<Var> meshgrid(const std::vector<Var>& vectors, GridIndexing indexing) {
  return with_context("meshgrid", [&] {
    const bool swapped = indexing == GridIndexing::xy && vectors.size() > 1;
    const auto axis_of = [&](std::size_t k) { return swapped && k < 2 ? 1 - k : k; };
    std::vector<Index> sizes(vectors.size());
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      Check("meshgrid").rank("an input", vectors[k].value(), 1);
      sizes[axis_of(k)] = vectors[k].shape(0);
    }
    std::vector<Var> grids;
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      Block block{Shape(sizes), {}};
      block.strides.steps[axis_of(k)] = 1;
      grids.push_back(gather_block("meshgrid", vectors[k], block, axis_of(k) == 0));
    }
    return grids;
  });
}

std::array<Var, 2> meshgrid(const Var& x, const Var& y, GridIndexing indexing) {
  const std::vector<Var> grids = meshgrid({x, y}, indexing);
  return {grids[0], grids[1]};
}

}  // namespace autodiff
