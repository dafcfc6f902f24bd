#pragma once

// The values that ops take and give.

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "autodiff/core/tensor.hpp"
#include "autodiff/detail/tape_link.hpp"

namespace autodiff {

class Parameter;

namespace detail {
struct TapeAccess;
}

/// A value in a computation: a tensor, its layout if it is a ragged batch, and its place on a tape.
/// A Var belongs to its tape's thread. Its value outlives the tape, but ops then refuse it.
class Var {
 public:
  /// An undefined Var, which stands for an optional input that is absent.
  Var() = default;

  /// A constant on no tape. It mixes with the values of any tape, and ops on constants alone give
  /// constants.
  Var(Tensor value) : value_(std::move(value)) {
    if (value_.has_origin()) return_to_origin();
  }
  Var(const Ragged& batch) : Var(batch.data()) { layout_ = batch.layout(); }
  template <std::same_as<Parameter> P>
  Var(const P&) = delete;  // a parameter enters as tape.parameter(p)

  /// Only a named Var can be assigned to: `x[0] = y` would change nothing, and does not compile.
  Var(const Var&) = default;
  Var(Var&&) = default;
  Var& operator=(const Var&) & = default;
  Var& operator=(Var&&) & = default;
  ~Var() = default;

  /// An op's result as a tensor: `Tensor u = exp(t)`. Throws StateError if a tape is tracking it,
  /// since its gradient would be lost; `value` is for when that is meant.
  operator Tensor() const&&;

  /// The tensor. A temporary Var gives a handle, as a reference would dangle.
  [[nodiscard]] const Tensor& value() const& { return value_; }
  [[nodiscard]] Tensor value() const&& { return value_; }

  /// `defined`, `shape`, `rank`, `size`, `dtype` and `device` are those of the tensor.
  [[nodiscard]] bool defined() const { return value_.defined(); }
  [[nodiscard]] const Shape& shape() const { return value_.shape(); }
  [[nodiscard]] Index shape(int axis) const { return value_.shape(axis); }
  [[nodiscard]] int rank() const { return value_.rank(); }
  [[nodiscard]] Index size() const { return value_.size(); }
  [[nodiscard]] DType dtype() const { return value_.dtype(); }
  [[nodiscard]] Device device() const { return value_.device(); }

  /// The only element, converted to T.
  template <Element T = double>
  [[nodiscard]] T item() const {
    return value_.item<T>();
  }

  /// A copy of the elements, converted to T, from any device.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    return value_.to_vector<T>();
  }

  /// A copy of one position of the first axis, or with `operator()` of the first few, without those
  /// axes: `x[i]`, `x(i, j)`. Negative ones count from the end; one past an end throws ValueError.
  /// Its gradient costs its own size.
  template <std::integral Position>
  Var operator[](Position i) const {
    return (*this)(i);
  }
  template <std::integral... Positions>
  Var operator()(Positions... positions) const {
    return at({static_cast<Index>(positions)...});
  }

  /// The positions of the first axis that integers name, or the elements where a bool mask holds.
  Var operator[](const Var& selection) const;

  /// How the rows divide into sequences; undefined unless this is a ragged batch.
  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// The same value, divided in another way; `Layout()` makes all rows one sequence. Throws
  /// ShapeError unless the lengths sum to the number of rows.
  [[nodiscard]] Var with_layout(Layout layout) const;

  /// The value with its layout. Without one, all rows form one sequence; a lost one throws.
  [[nodiscard]] Ragged ragged() const;

  /// Whether gradients flow back through this value.
  [[nodiscard]] bool tracked() const { return slot_ >= 0; }

  /// The tape that it is on. Throws StateError if there is none, or it has ended.
  [[nodiscard]] Tape& tape() const;

 private:
  friend struct detail::TapeAccess;
  [[nodiscard]] Var at(std::initializer_list<Index> positions) const;
  void return_to_origin();

  Tensor value_;
  Layout layout_;
  detail::TapeLink link_;
  std::int32_t slot_ = -1;
};

/// The same value on the same tape, through which no gradient flows.
Var detach(const Var& x);

namespace detail {
/// For a result whose type must be Tensor. If it is tracked, it turns back into that Var when it
/// next meets an op.
Tensor as_tensor(const Var& x);
}  // namespace detail

}  // namespace autodiff
