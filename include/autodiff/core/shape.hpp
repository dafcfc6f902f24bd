#pragma once

// The sizes of a tensor's axes.

#include <array>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// The sizes of a tensor's axes, none of them negative. `Shape{}` is the shape of a scalar.
class Shape {
 public:
  static constexpr int max_rank = 8;  ///< The most axes that a tensor can have.

  /// From the sizes, outermost first: `Shape{37, 96}`.
  Shape() = default;
  Shape(std::initializer_list<Index> sizes) : Shape(std::span(sizes.begin(), sizes.size())) {}
  explicit Shape(std::span<const Index> sizes);

  /// The number of axes.
  [[nodiscard]] int rank() const { return rank_; }

  /// The size of an axis. Negative axes count from the end, here and everywhere.
  Index operator[](int axis) const { return sizes_[resolve(axis)]; }

  /// The axis as a number in [0, rank); throws ShapeError if there is no such axis.
  [[nodiscard]] int resolve(int axis) const {
    if (axis < -rank_ || axis >= rank_) throw_no_axis(axis);
    return axis < 0 ? axis + rank_ : axis;
  }

  /// The number of elements. Construction refuses shapes for which this could overflow.
  [[nodiscard]] Index size() const {
    Index product = 1;
    for (const Index size : *this) product *= size;
    return product;
  }

  /// A copy with one axis resized.
  [[nodiscard]] Shape with(int axis, Index size) const;

  /// `begin` and `end` iterate over the sizes.
  [[nodiscard]] const Index* begin() const { return sizes_.data(); }
  [[nodiscard]] const Index* end() const { return sizes_.data() + rank_; }

  /// Whether the ranks and all sizes are equal.
  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (int axis = 0; axis < a.rank_; ++axis) {
      if (a.sizes_[axis] != b.sizes_[axis]) return false;
    }
    return true;
  }

 private:
  [[noreturn]] void throw_no_axis(int axis) const;

  std::array<Index, max_rank> sizes_{};
  int rank_ = 0;
};

/// As in "[37, 96]". `operator<<` prints the same.
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

namespace detail {

/// The sizes as a shape, with any -1 replaced so that it has as many elements as `from`.
Shape reshaped(const Shape& from, std::span<const Index> sizes);

/// What fixing the first few axes leaves, and where it begins.
struct Part {
  Shape shape;
  Index offset;
};
Part part_at(const Shape& whole, std::span<const Index> positions);

}  // namespace detail

}  // namespace autodiff
