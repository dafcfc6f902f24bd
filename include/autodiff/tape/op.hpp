#pragma once

// How an op reaches the tape. Built-in ops and users' own take the same road.
//
// An op is a struct. Its fields are its attributes, and what its backprop needs from its forward:
//
//   struct Tanh {
//     static constexpr std::string_view name = "tanh";  // must outlive the tape
//     Saved output;
//
//     Tensor forward(Forward& call, const Tensor& x);   // one parameter per input
//     void backprop(Backward& call, const Tensor& dy) const;
//   };
//   Var tanh(const Var& x) { return apply(Tanh{}, x); }
//
// An op with several outputs returns a std::vector<Tensor>, and its backprop takes a
// std::span<const Tensor>, in which an unused real output has zeros. An op without a backprop gives
// constants. Neither function may write to its inputs or to dy.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "autodiff/core/error.hpp"
#include "autodiff/core/into.hpp"
#include "autodiff/tape/tape.hpp"

namespace autodiff {

class Backward;

namespace detail {

struct Node;
struct OpRunner;

class RecordedOp {
 public:
  virtual ~RecordedOp() = default;
  virtual void backprop(Backward& call, std::span<const Tensor> dy) = 0;
};

[[noreturn]] void throw_changed_since_saved();

}  // namespace detail

/// A tensor kept for backprop. Reading it throws StateError if it has been written to since.
/// One whose writes could go unnoticed (borrowed memory, or an open Writer) is kept as a copy.
class Saved {
 public:
  Saved() = default;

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

/// What an op's forward may ask and say.
class Forward {
 public:
  /// Whether backprop may run. If not, there is no need to keep anything for it.
  [[nodiscard]] bool recording() const { return recording_; }

  /// Whether backprop will be asked for this input's gradient.
  [[nodiscard]] bool wants(std::size_t input) const { return recording_ && var(input).tracked(); }

  /// Keeps a finished tensor for backprop; keeps nothing unless recording.
  [[nodiscard]] Saved save(const Tensor& tensor) const {
    return recording_ && tensor.defined() ? Saved(tensor) : Saved();
  }

  /// An input's layout; undefined unless it is a ragged batch.
  [[nodiscard]] const Layout& layout(std::size_t input = 0) const { return var(input).layout(); }

  /// By default, outputs with as many rows as a ragged input inherit its layout. An op whose rows
  /// are not its input's rows says so here: the first output gets `layout` and the others none.
  void set_layout(Layout layout) {
    layout_ = std::move(layout);
    layout_is_set_ = true;
  }
  void drop_layout() { set_layout({}); }

 private:
  friend struct detail::OpRunner;

  Forward(std::string_view name, std::span<const Var* const> inputs, bool differentiable);
  [[nodiscard]] const Var& var(std::size_t input) const;
  void* allocate(std::size_t size, std::size_t alignment);

  /// Puts the outputs, so far on no tape, on the inputs' tape. Takes over `op`, which may be null.
  void finish(detail::RecordedOp* op, std::span<Var> outputs);
  void assign_layouts(std::span<Var> outputs) const;

  std::string_view name_;
  std::span<const Var* const> inputs_;
  detail::TapeState* tape_ = nullptr;
  Layout layout_;
  double start_seconds_ = 0;
  bool layout_is_set_ = false;
  bool recording_ = false;
};

/// Where an op's backprop delivers gradients. Inputs are numbered as they were passed to `apply`.
class Backward {
 public:
  [[nodiscard]] bool wants(std::size_t input) const;

  /// The shape of an input whose gradient is wanted.
  [[nodiscard]] const Shape& shape(std::size_t input) const;

  /// Delivers a finished gradient. It may be kept without a copy, so do not write to it afterwards.
  /// Does nothing if the gradient is not wanted.
  void add_grad(std::size_t input, const Tensor& gradient);

  /// The destination for an `Ops` backprop kernel, which spares a temporary; false if not wanted.
  Into grad(std::size_t input);

  /// The same, for a kernel that adds only to the rows that `indices` name. The tensor is always
  /// defined, and a parameter remembers the rows, so that optimizers need not read the others.
  Into grad_rows(std::size_t input, const Tensor& indices);

 private:
  friend struct detail::TapeState;
  Backward(detail::TapeState& tape, const detail::Node& node) : tape_(tape), node_(node) {}
  [[nodiscard]] std::int32_t slot(std::size_t input) const;

  detail::TapeState& tape_;
  const detail::Node& node_;
};

namespace detail {

template <class Op>
concept HasBackprop = requires {
  &Op::backprop;
};

template <class Op, bool ManyOutputs>
class Recorded final : public RecordedOp {
 public:
  explicit Recorded(Op&& op) : op_(std::move(op)) {}

  void backprop(Backward& call, std::span<const Tensor> dy) override {
    if constexpr (ManyOutputs) {
      op_.backprop(call, dy);
    } else {
      op_.backprop(call, dy[0]);
    }
  }

 private:
  Op op_;
};

struct OpRunner {
  template <class Op, class... Values>
  static auto run(Op& op, std::span<const Var* const> inputs, const Values&... values) {
    const std::string_view name = op.name;
    try {
      Forward call(name, inputs, HasBackprop<Op>);
      auto result = op.forward(call, values...);
      if constexpr (std::is_same_v<decltype(result), Tensor>) {
        Var output(std::move(result));
        call.finish(record<false>(call, op), {&output, 1});
        return output;
      } else {
        std::vector<Var> outputs(result.begin(), result.end());
        call.finish(record<true>(call, op), outputs);
        return outputs;
      }
    } catch (Error& error) {
      error.add_context(name);
      throw;
    }
  }

  template <class Op, class... Vars>
  static auto run_on_vars(Op& op, const Vars&... inputs) {
    const std::array<const Var*, sizeof...(Vars)> pointers{&inputs...};
    return run(op, pointers, inputs.value()...);
  }

  template <bool ManyOutputs, class Op>
  static RecordedOp* record([[maybe_unused]] Forward& call, [[maybe_unused]] Op& op) {
    if constexpr (HasBackprop<Op>) {
      using Record = Recorded<Op, ManyOutputs>;
      if (call.recording()) {
        return new (call.allocate(sizeof(Record), alignof(Record))) Record(std::move(op));
      }
    }
    return nullptr;
  }
};

}  // namespace detail

/// Runs the op on Vars, tensors or ragged batches, and records it if any input is tracked. Returns
/// a Var, or a std::vector<Var> for an op with several outputs.
template <class Op, class... Inputs>
auto apply(Op op, const Inputs&... inputs) {
  return detail::OpRunner::run_on_vars(op, static_cast<const Var&>(inputs)...);
}

/// The same for any number of inputs; the op's forward takes them as a std::span<const Tensor>.
template <class Op>
auto apply_list(Op op, std::span<const Var> inputs) {
  std::vector<const Var*> pointers(inputs.size());
  std::vector<Tensor> values(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    pointers[i] = &inputs[i];
    values[i] = inputs[i].value();
  }
  return detail::OpRunner::run(op, pointers, std::span<const Tensor>(values));
}

}  // namespace autodiff
