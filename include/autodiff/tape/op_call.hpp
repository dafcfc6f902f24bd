#pragma once

// What the tape hands to an op's two functions. op.hpp says how to write an op.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "autodiff/core/into.hpp"
#include "autodiff/tape/tape.hpp"

namespace autodiff {

namespace detail {
class RecordedOp;
class TapeObserver;
struct Node;
struct OpRunner;
struct TapeAccess;
enum class Backprop : std::uint8_t { none, present, by_rule, misnamed, rule_unnamed };
/// What `compile` may assume of an op. A stateless one has a const forward.
enum class Author : std::uint8_t { library, user_stateless, user };
[[noreturn]] void throw_changed_since_saved();
[[noreturn]] void throw_no_backprop(std::string_view sign_of_one);
}  // namespace detail

/// A tensor kept for backprop. Reading it throws StateError if it has been written to since.
/// One whose writes could go unnoticed (borrowed memory, or an open Writer) is kept as a copy.
class Saved {
 public:
  /// Holds an undefined tensor, until `Forward::save` gives it one.
  Saved() = default;

  /// `operator*` and `operator->` give the tensor.
  const Tensor& operator*() const {
    if (tensor_.defined() && tensor_.version() != version_) detail::throw_changed_since_saved();
    return tensor_;
  }
  const Tensor* operator->() const { return &**this; }

 private:
  friend class Forward;
  explicit Saved(const Tensor& tensor);

  Tensor tensor_;
  std::uint64_t version_ = 0;
};

/// The first argument of an op's forward: it saves tensors, and sets the outputs' layout.
class Forward {
 public:
  Forward(const Forward&) = delete;
  Forward& operator=(const Forward&) = delete;
  ~Forward() {
    if (observer_ != nullptr) end_unfinished();
  }

  /// Whether backprop may run. If not, there is no need to keep anything for it.
  [[nodiscard]] bool recording() const { return recording_; }

  /// Whether backprop will be asked for this input's gradient.
  [[nodiscard]] bool wants(std::size_t input) const { return recording_ && var(input).tracked(); }

  /// Keeps a finished tensor for backprop; keeps nothing unless recording.
  [[nodiscard]] Saved save(const Tensor& tensor) const {
    if (cuts_gradient_) detail::throw_no_backprop("it saves a tensor");
    return recording_ && tensor.defined() ? Saved(tensor) : Saved();
  }

  /// The random stream of the inputs' tape. An op that draws from it here draws anew at each call
  /// of a compiled function. Throws StateError if there is no tape, or it has no stream.
  [[nodiscard]] Rng& rng() const;

  /// An input's layout; undefined unless it is a ragged batch.
  [[nodiscard]] const Layout& layout(std::size_t input = 0) const { return var(input).layout(); }

  /// Says that the outputs' rows are this input's rows, so that they have its layout. An op may say
  /// so of several inputs. If it says nothing, an output takes the layout of any input that has as
  /// many rows.
  void keep_layout(std::size_t input = 0);

  /// Says that the outputs' rows are not an input's. If an input had several sequences, the layout
  /// is lost.
  void drop_layout() {
    layout_ = {};
    layout_rule_ = LayoutRule::kept;
  }

  /// Gives the first output this layout, and the others none.
  void set_layout(Layout layout) {
    layout_ = std::move(layout);
    layout_rule_ = LayoutRule::set;
  }

 private:
  friend struct detail::OpRunner;
  enum class LayoutRule : std::uint8_t { by_row_count, kept, set };

  Forward(std::string_view name, std::span<const Var* const> inputs, detail::Backprop backprop);
  [[nodiscard]] const Var& var(std::size_t input) const;
  void* allocate(std::size_t size, std::size_t alignment);

  /// Tells a trace that the op begins. `copy` has not run, and is null if there can be none.
  void begin_traced(detail::RecordedOp* copy, detail::Author author);
  void end_unfinished() noexcept;

  /// Puts the outputs, so far on no tape, on the inputs' tape. Takes over `op`, which may be null.
  void finish(detail::RecordedOp* op, std::span<Var> outputs);
  void assign_layouts(std::span<Var> outputs) const;
  [[nodiscard]] Layout lost_layout() const;

  std::string_view name_;
  std::span<const Var* const> inputs_;
  detail::TapeState* tape_ = nullptr;
  detail::TapeObserver* observer_ = nullptr;
  Layout layout_;
  double start_seconds_ = 0;
  LayoutRule layout_rule_ = LayoutRule::by_row_count;
  bool recording_ = false;
  bool needs_rule_ = false;     // the backprop will not do, so the node keeps its operands
  bool cuts_gradient_ = false;  // it would be recording, if the op had a backprop
};

/// Where an op's backprop delivers gradients. Inputs are numbered as they were passed to `apply`.
class Backward {
 public:
  /// Whether this input needs a gradient.
  [[nodiscard]] bool wants(std::size_t input) const;

  /// The shape of an input whose gradient is wanted.
  [[nodiscard]] const Shape& shape(std::size_t input) const;

  /// Delivers a gradient; does nothing if it is not wanted. A temporary, `dy` or a view of `dy` is
  /// kept as it is, and any other tensor is copied.
  void add_grad(std::size_t input, Tensor gradient);

  /// The destination for an `Ops` backprop kernel, which spares a temporary; false if not wanted.
  Into grad(std::size_t input);

  /// As `grad`, for a kernel that adds only to the rows that `indices` name. The tensor is always
  /// defined, and a parameter remembers the rows, so that optimizers need not read the others.
  Into grad_rows(std::size_t input, const Tensor& indices);

 private:
  friend struct detail::TapeState;
  friend struct detail::TapeAccess;
  Backward(detail::TapeState& tape, const detail::Node& node, std::span<const Tensor> dy)
      : tape_(tape), node_(node), dy_(dy) {}
  [[nodiscard]] std::int32_t slot(std::size_t input) const;

  detail::TapeState& tape_;
  const detail::Node& node_;
  std::span<const Tensor> dy_;
};

}  // namespace autodiff
