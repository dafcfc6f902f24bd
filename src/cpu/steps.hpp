#pragma once

// The steps of a fused loop. Each applies one function to dense runs of elements.

#include "autodiff/core/into.hpp"
#include "kernels/formulas/formula.hpp"

namespace autodiff {

enum class Action : std::uint8_t {
  copy,
  arithmetic,     // `code` is an Arithmetic
  chained,        // (a `code` b) `then` c, or with `swapped` c `then` (a `code` b)
  partial,        // `code` is a Partial
  activation,     // of the `formula`, as are the next three
  slope,          // dy times it
  math,           //
  math_of_pairs,  //
  compare,        // `code` is a Comparison
  where,
  convert,
  sum,  // of all elements, over `divisor`; `code` is a Write
};

struct ElementFunction {
  Action action;
  DType from;  // of the operands, but for a condition
  DType to;
  int code = 0;
  int then = 0;
  bool swapped = false;
  FormulaCall formula = {};
  double divisor = 1;

  friend bool operator==(const ElementFunction&, const ElementFunction&) = default;

  /// Whether its loop honours `StepSettings::repeated`.
  [[nodiscard]] bool takes_repeats() const { return action <= Action::partial; }
};

struct StepSettings {
  const ElementFunction* function;
  std::uint32_t repeated;  // a bit for each operand that is one element, which stands for all
};

/// y may be one of the operands if it has their type, and is not repeated.
using StepLoop = void (*)(const StepSettings& settings, Index count, void* y, const void* a,
                          const void* b, const void* c);

/// The host's kernels for the activations, mathematics and logic also have this interface.
struct StepLoops {
  /// Those for the other actions.
  static const StepLoops& host();
  virtual ~StepLoops() = default;

  [[nodiscard]] virtual StepLoop loop(const ElementFunction& function) const = 0;
};

/// The function's loop, in the instruction set that is in use.
StepLoop step_loop(const ElementFunction& function);

}  // namespace autodiff
