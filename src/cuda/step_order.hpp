#pragma once

// Moving a recurrent layer's rows, states and weights between the caller's order and the one in
// which its steps want them.

#include <span>

#include "kernels/recurrent.hpp"

namespace autodiff::gpu {

/// A layer's `TimeMajor` order. Its arrays are made once, and stay with the layout. Empty sequences
/// rank last and take no part: a state "by rank" is (Dir, live, H).
class StepOrder {
 public:
  explicit StepOrder(const CellLayer& layer);

  [[nodiscard]] Index steps() const { return layer_.layout.max_length(); }
  [[nodiscard]] Index start(Index step) const { return host_.starts[step]; }
  [[nodiscard]] Index running(Index step) const { return start(step + 1) - start(step); }

  /// The number of sequences that are not empty.
  [[nodiscard]] Index live() const { return steps() == 0 ? 0 : running(0); }

  /// On the device: `TimeMajor::batch_rows`, forward and then in reverse.
  [[nodiscard]] const std::int32_t* batch_rows() const { return device_.rows; }

  /// The sequences' lengths, longest first.
  [[nodiscard]] const std::int32_t* lengths_on_host() const { return host_.lengths; }
  [[nodiscard]] const std::int32_t* lengths_on_device() const { return device_.lengths; }

  /// Reorders a matrix's rows into forward time-major order, and back.
  [[nodiscard]] Tensor pack_rows(const Tensor& rows) const;
  void unpack_rows(const Tensor& packed, Into rows) const;

  /// Sorts a state by rank. It may be (Dir, B, H), shared, or undefined for zeros.
  [[nodiscard]] CellState<Tensor> by_rank(const CellState<Tensor>& state) const;

  /// Inverts `by_rank`. Empty sequences get their part of `passed`; a shared state gets the sum.
  void deliver(const CellState<Tensor>& by_rank, const CellState<Tensor>& passed,
               CellState<Into> state) const;
  void deliver(const CellState<Tensor>& by_rank, const CellState<Tensor>& passed,
               CellState<Tensor>& state) const {
    deliver(by_rank, passed, {overwrite(state.h), state.c.defined() ? overwrite(state.c) : Into()});
  }

 private:
  struct Arrays {
    Arrays(const Tensor& table, const Layout& layout);

    const std::int32_t* rows;
    const std::int32_t* sequences;  // by rank
    const std::int32_t* lengths;
    const std::int32_t* ranks;  // by sequence
    const std::int32_t* starts;
  };

  const CellLayer& layer_;
  Arrays host_;
  Arrays device_;
};

/// A run of elements to copy, or to add.
struct Copy {
  const void* from;
  void* to;
  Index count;
  Write write = Write::overwrite;
};

/// A matrix and a bias, for both sides of four gates in two directions.
inline constexpr std::size_t max_copies = 32;

/// Does all the copies in one launch. The type and the device are those of `like`.
void copy_each(const Tensor& like, std::span<const Copy> copies);

}  // namespace autodiff::gpu
