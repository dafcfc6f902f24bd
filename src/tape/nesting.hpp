#pragma once

// Tapes inside tapes. Each call of a transform, such as `grad`, records its function on a tape of
// its own, so that its perturbation is never confused with an outer one's. What the function uses
// of outer tapes is *captured*: it gets a slot here, which remembers the Var that it stands for.

#include <map>

#include "tape/state.hpp"

namespace autodiff::detail {

/// Makes a tape a transform's, and the thread's innermost one, for as long as it lives.
struct Nesting {
  struct Capture {
    Var source;
    std::int32_t slot;
  };

  Nesting(TapeState& own_tape, TapeState* outer_tape);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting();

  /// Null outside all transforms.
  static const Nesting* innermost();

  /// Whether an op on this tape may meet a rule, or a parameter that a transform differentiates.
  static bool needs_every_op(const TapeState& tape);

  /// A value to differentiate in. Its slot is new even if the function also captures `source`.
  Var argument(const Var& source);
  Var argument(const Parameter& wanted);

  /// What `asked.parameter(wanted)` gives inside this transform.
  [[nodiscard]] Var parameter(TapeState& asked, const Parameter& wanted) const;

  /// The same, on whichever tape tracks it.
  [[nodiscard]] Var tracked_value(TapeState& asked, const Parameter& wanted) const;

  /// The newest tape that tracks something captured; null if the results are constants.
  [[nodiscard]] TapeState* destination() const;

  /// Moves the nodes behind `results` to that tape, and makes the results its own.
  void hand_over(std::span<Var> results);

  TapeState& tape;
  TapeState* outer;  // that of the arguments, if any; it gives the mode and the random stream
  const Nesting* enclosing;
  bool may_capture = false;  // whether any other tape is recording
  std::vector<Capture> captures;
  std::map<std::pair<const TapeState*, std::int32_t>, std::int32_t> captured_slots;
  std::unordered_map<const ParameterState*, Var> parameters;
};

/// For each slot, whether the results depend on it or on another output of its node.
std::vector<bool> slots_behind(const TapeState& tape, std::span<const Var> results);

/// The tape for an op with inputs on both. Throws unless the newer one is a transform's.
TapeState& inner_of(TapeState& a, TapeState& b);

/// The one of this thread's training tapes that is newer than `since`, or null. Several throw.
TapeState* only_training_tape(const TapeState* since);

}  // namespace autodiff::detail
