#pragma once

// Batches of sequences, without padding.

#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

namespace detail {
struct LayoutAccess;
}

/// How the rows of a matrix divide into sequences that lie end to end. Immutable and cheap to copy.
/// Sequences may be empty and come in any order of length.
class Layout {
 public:
  /// No layout: ops on sequences then read all rows as one sequence. Asking it for any size throws
  /// StateError.
  Layout() = default;

  /// From each sequence's length. Throws ShapeError on a negative one, or on more than 2^31 - 1
  /// rows in all.
  explicit Layout(std::span<const Index> lengths);
  Layout(std::initializer_list<Index> lengths)
      : Layout(std::span(lengths.begin(), lengths.size())) {}

  /// From a vector of any integer type.
  explicit Layout(const Tensor& lengths);

  /// `count` sequences of one length. A step of decoding has length 1.
  static Layout uniform(Index count, Index length);

  /// The layout of a value once `op` has mixed or moved the rows of several sequences. It is not
  /// defined, and ops on sequences refuse it with a ShapeError that names that op.
  static Layout lost_in(std::string_view op);

  /// Whether it has lengths: false for `Layout()`, and for a lost layout.
  [[nodiscard]] bool defined() const { return data_ != nullptr && !lost_; }
  /// Whether an op has mixed or moved the rows of several sequences.
  [[nodiscard]] bool lost() const { return lost_; }

  /// Itself if it is defined, or else one sequence of that many rows. Throws ShapeError if lost.
  [[nodiscard]] Layout or_one_sequence(Index rows) const;

  /// The number of sequences.
  [[nodiscard]] Index count() const { return static_cast<Index>(offsets().size()) - 1; }

  /// The sum of the lengths.
  [[nodiscard]] Index rows() const { return offsets().back(); }

  /// The number of rows in one sequence. `lengths` gives all, and `max_length` the largest.
  [[nodiscard]] Index length(Index sequence) const;
  [[nodiscard]] std::vector<Index> lengths() const;
  [[nodiscard]] Index max_length() const;

  /// `count() + 1` values: sequence s has the rows [offsets[s], offsets[s + 1]).
  [[nodiscard]] std::span<const Index> offsets() const;

  /// Whether the lengths are equal, in order.
  friend bool operator==(const Layout& a, const Layout& b);

 private:
  friend struct detail::LayoutAccess;
  struct Data;
  [[nodiscard]] const Data& data() const;

  std::shared_ptr<const Data> data_;
  bool lost_ = false;
};

/// A batch of sequences without padding: one tensor whose first axis a Layout divides.
class Ragged {
 public:
  /// Throws ShapeError unless the lengths sum to the number of rows.
  Ragged(Tensor data, Layout layout);

  /// Joins sequences that agree in type and in every size but the first. Needs at least one.
  explicit Ragged(std::span<const Tensor> sequences);

  /// All rows, (N, ...). A temporary batch gives a handle, as a reference would dangle.
  [[nodiscard]] const Tensor& data() const& { return data_; }
  [[nodiscard]] Tensor data() const&& { return data_; }

  /// How the rows divide into sequences.
  [[nodiscard]] const Layout& layout() const { return layout_; }

  /// The number of sequences.
  [[nodiscard]] Index size() const { return layout_.count(); }

  /// A view of one sequence's rows. Throws ValueError if there is no such sequence.
  Tensor operator[](Index sequence) const;

  /// The batch with its data on that device. The layout stays on the host.
  [[nodiscard]] Ragged to(Device device) const { return {data_.to(device), layout_}; }

 private:
  Tensor data_;
  Layout layout_;
};

}  // namespace autodiff
