#pragma once

#include <chrono>
#include <list>
#include <memory_resource>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "autodiff/tape/op.hpp"
#include "tape/gradient.hpp"

namespace autodiff::detail {

inline constexpr std::int32_t untracked = -1;

/// One tracked value: a variable, a parameter or an op's output.
struct Slot {
  enum class Kind : std::uint8_t { result, variable, parameter };

  Shape shape;
  DType dtype;
  Device device;
  Kind kind;
  std::int32_t parameter = -1;  // its place in TapeState::parameters
  Tensor gradient;
  const Node* claimed_by = nullptr;  // the last op that asked to write the gradient
  bool takes_compact = false;        // see lean_gradients.hpp
  bool is_compact = false;
};

/// One recorded op. Its outputs have consecutive slots.
struct Node {
  RecordedOp* op;  // null once the backward sweep has passed
  std::string_view name;
  std::int32_t first_input;  // its place in TapeState::inputs
  std::int32_t input_count;
  std::int32_t first_output;
  std::int32_t output_count;
  std::int32_t scope;
  std::int32_t first_kept;  // its place in TapeState::kept, or -1
};

/// An input or output that a node keeps for its op's rule.
struct Kept {
  Saved value;
  Layout layout;
};

struct Nesting;
struct TrainingTapes;

struct TapeState {
  struct UsedParameter {
    Parameter parameter;
    Gradient* destination = nullptr;  // set for each backward pass
  };

  /// A second gradient that one op has for one value, as in x * x, kept apart until the op is done.
  struct SpareGradient {
    std::int32_t slot;
    std::size_t input;
    Tensor gradient;
  };

  TapeState(Tape& owner, Mode tape_mode, const TapeOptions& tape_options);
  TapeState(const TapeState&) = delete;
  TapeState& operator=(const TapeState&) = delete;
  ~TapeState();

  [[nodiscard]] bool records() const { return mode != Mode::infer && !spent; }

  /// Lists this tape among its thread's `training_tapes` for as long as it is one.
  void update_listing();

  /// Where its random stream is, which for a transform's tape is an outer one.
  std::optional<Rng>& stream();

  /// A Var's slot here. One of an older tape is captured, which only a transform's tape can do.
  std::int32_t slot_of(const Var& var);

  /// The parameter's value, as an ordinary tape tracks it.
  Var track(const Parameter& parameter);

  std::int32_t add_slot(const Tensor& value, Slot::Kind kind);

  [[nodiscard]] std::span<const std::int32_t> inputs_of(const Node& node) const {
    return std::span(inputs).subspan(node.first_input, node.input_count);
  }

  /// A node's inputs and then its outputs, as constants.
  void read_kept(const Node& node, std::vector<Var>& vars) const;

  /// The destination for one more contribution to a slot's gradient.
  Into destination(std::int32_t slot);

  /// The gradient broadcasts to the slot's shape.
  void add_gradient(std::int32_t slot, const Tensor& gradient);

  void sweep(std::span<const Seed> seeds, const BackwardOptions& backward_options);
  void visit(const Node& node, std::vector<Tensor>& dy);
  void run_backprop(const Node& node, std::vector<Tensor>& dy);
  void check_gradients(const Node& node) const;
  void release(Node& node) noexcept;
  void release_ops() noexcept;

  TapeLink link;
  Mode mode;
  TapeOptions options;
  std::optional<Rng> rng;
  bool spent = false;          // a backward pass has released the ops
  bool has_gradients = false;  // a backward pass has finished
  Gradients* into = nullptr;   // of the backward pass that is running

  bool keeps_operands = false;           // a sweep may ask any node for its rule
  bool parameters_are_constant = false;  // for `recompute` inside a transform
  bool is_stand_in = false;              // for no tape, in `compile`; any other displaces it
  std::uint64_t birth;                   // later tapes have higher numbers
  Nesting* nesting = nullptr;            // set on a transform's tape
  std::shared_ptr<TrainingTapes> listed_in;

  std::vector<Slot> slots;
  std::vector<Node> nodes;
  std::vector<std::int32_t> inputs;
  std::vector<Kept> kept;
  std::list<std::pmr::monotonic_buffer_resource> op_memory{1};  // its own, then those it took over

  std::vector<UsedParameter> parameters;
  std::unordered_map<const ParameterState*, std::int32_t> parameter_slots;
  std::list<SpareGradient> spare_gradients;

  std::vector<std::string> scope_labels;
  std::int32_t scope = -1;
};

struct TapeAccess {
  static TapeState& state(const Tape& tape) { return *tape.state_; }
  static std::int32_t slot(const Var& var) { return var.slot_; }
  static const TapeLink& link(const Var& var) { return var.link_; }
  static void set_layout(Var& var, Layout layout) { var.layout_ = std::move(layout); }

  static void set_value(Var& var, Tensor value) { var.value_ = std::move(value); }
  static TapeState& state(const Backward& call) { return call.tape_; }
  static const Node& node(const Backward& call) { return call.node_; }

  static void place(Var& var, const TapeLink& link, std::int32_t slot) {
    var.link_ = link;
    var.slot_ = slot;
  }
};

/// This thread's ordinary tapes that could still send gradients to parameters, oldest first.
std::vector<TapeState*> training_tapes();

/// Whether there is one besides `own`.
bool has_other_training_tape(const TapeState* own);

/// The Var's tape, if a gradient could still reach it there; otherwise null.
inline TapeState* tracking_tape(const Var& var) {
  const Tape* tape = var.tracked() ? TapeAccess::link(var).tape() : nullptr;
  return tape != nullptr && TapeAccess::state(*tape).records() ? &TapeAccess::state(*tape)
                                                               : nullptr;
}

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Throws unless `gradient` has the shape, type and device of the value in `slot`.
void require_fit(const Tensor& gradient, const Slot& slot, std::size_t input);

/// Throws NonFiniteError, naming `what` and the position, if a real tensor has NaN or infinity.
void require_finite(const Tensor& tensor, std::string_view what, std::size_t number);

}  // namespace autodiff::detail
