#include "autodiff/core/shape.hpp"

#include <algorithm>
#include <ostream>
#include <vector>

#include "core/fail.hpp"
#include "core/join.hpp"

namespace autodiff {

// Small enough that byte counts, and sums of a few sizes, cannot overflow either.
constexpr Index max_elements = Index{1} << 56;

Shape::Shape(std::span<const Index> sizes) : rank_(static_cast<int>(sizes.size())) {
  if (sizes.size() > max_rank) {
    fail<ShapeError>("a shape has at most {} axes, not {}", max_rank, sizes.size());
  }
  Index product = 1;  // of the non-zero sizes, so that every product of some axes is safe too
  for (int axis = 0; axis < rank_; ++axis) {
    const Index size = sizes[axis];
    if (size < 0) fail<ShapeError>("shape [{}] has a negative size", join_text(sizes, ", "));
    if (__builtin_mul_overflow(product, std::max<Index>(size, 1), &product) ||
        product > max_elements) {
      fail<ShapeError>("shape [{}] has more than 2^56 elements", join_text(sizes, ", "));
    }
    sizes_[axis] = size;
  }
}

Shape Shape::with(int axis, Index size) const {
  auto sizes = sizes_;
  sizes[resolve(axis)] = size;
  return Shape(std::span(sizes).first(rank_));
}

void Shape::throw_no_axis(int axis) const {
  fail<ShapeError>("shape {} has no axis {}", *this, axis);
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", join_text(shape, ", ")); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

Shape detail::reshaped(const Shape& from, std::span<const Index> sizes) {
  if (std::find(sizes.begin(), sizes.end(), -1) == sizes.end()) return Shape(sizes);
  std::vector<Index> known(sizes.begin(), sizes.end());
  Index& unknown = *std::find(known.begin(), known.end(), -1);
  unknown = 1;
  const bool only_one = std::count(sizes.begin(), sizes.end(), -1) == 1;
  const Index others = only_one ? Shape(known).size() : 0;
  if (others == 0 || from.size() % others != 0) {
    fail<ShapeError>("reshape: no single size in place of -1 turns {} into [{}]", from,
                     join_text(sizes, ", "));
  }
  unknown = from.size() / others;
  return Shape(known);
}

detail::Part detail::part_at(const Shape& whole, std::span<const Index> positions) {
  const auto count = static_cast<int>(positions.size());
  if (count > whole.rank()) fail<ShapeError>("{} has too few axes for {} indices", whole, count);
  const Shape rest(std::span(whole.begin() + count, whole.end()));
  Index offset = 0;
  for (int axis = 0; axis < count; ++axis) {
    const Index position = positions[axis];
    if (position < -whole[axis] || position >= whole[axis]) {
      fail<ValueError>("index {} is outside axis {} of {}", position, axis, whole);
    }
    offset = offset * whole[axis] + (position < 0 ? position + whole[axis] : position);
  }
  return {rest, offset * rest.size()};
}

}  // namespace autodiff
