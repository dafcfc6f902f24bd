#pragma once

// Checks gradients against finite differences. It needs no test framework; for Catch2 there is a
// matcher in `<autodiff/testing/catch2.hpp>`.

#include <functional>
#include <iosfwd>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The tolerances of `check_gradients`, and how much it checks.
struct GradientCheckOptions {
  /// Two slopes agree within this share of the larger, plus `absolute_tolerance`, plus the rounding
  /// error that the size of the outputs implies.
  double relative_tolerance = 1e-6;
  double absolute_tolerance = 0;

  /// The first step, as a share of the element's size. Smaller ones follow near kinks and poles,
  /// and larger ones where rounding hides the slope.
  double step = 1e-5;

  /// A larger input is not checked element by element, but along at least `directions` random
  /// directions, each of which moves all the elements of one scale. A direction that fails is
  /// narrowed down to one element. If kinks spoil the directions, this many single elements are
  /// drawn and checked as well.
  Index max_elements = 256;
  Index directions = 8;

  /// Every evaluation gets the same random stream, so dropout can be checked too.
  std::uint64_t seed = 0;

  /// For the inputs in reports; by default "input 0" and so on.
  std::vector<std::string> names = {};

  /// The highest order to check, from 1 to 8, in every mix of forward and reverse mode. Each order
  /// takes several times as long as the one before. Above 1, an op without a rule throws.
  int order = 1;
};

/// One place where backward and finite differences do not simply agree. The slopes are those of the
/// output, if it is one number, and otherwise of a fixed random weighting of the outputs.
struct GradientFinding {
  /// The input's name, or the parameter's.
  std::string input;
  /// The element's position along each axis.
  std::vector<Index> index;
  double analytic = 0;  ///< From `method`.
  double numeric = 0;   ///< The central difference.
  double left = 0;      ///< The difference to the left alone.
  double right = 0;     ///< The difference to the right alone.

  /// What gave `analytic`: "backward", "jvp" or "vjp", and for a higher order as in "backward of
  /// jvp".
  std::string method = "backward";
};

/// What `check_gradients` found. Print it to see the places.
struct [[nodiscard]] GradientReport {
  /// The first few wrong or non-finite gradients of each input.
  std::vector<GradientFinding> failures;

  /// Places where the function has no derivative, and backward gave a slope near the one-sided two.
  std::vector<GradientFinding> kinks;

  /// The number of elements and directions that were compared.
  Index checked = 0;

  /// The first few places of each input where no step tells a right gradient from a wrong one.
  std::vector<GradientFinding> unjudged = {};

  /// How many slopes were too small to measure, and negligible both by backward and by differences.
  Index negligible = 0;

  /// Whether forward mode and the ops' rules were checked too, as they are if backward is right and
  /// every op has a rule.
  bool rules_checked = false;

  /// Whether no gradient was wrong or left unjudged; `operator bool` says the same.
  [[nodiscard]] bool ok() const { return failures.empty() && unjudged.empty(); }
  explicit operator bool() const { return ok(); }
};

/// The counts, and a line for each finding. `operator<<` prints the same.
std::string to_string(const GradientReport& report);
std::ostream& operator<<(std::ostream& out, const GradientReport& report);

/// Computes outputs from the inputs, on the tape that the checker gives it.
using CheckedFunction = std::function<std::vector<Var>(Tape& tape, std::span<const Var> inputs)>;

/// Checks the gradients of `function` for each real input (a tensor or a ragged batch) and each
/// parameter that is not frozen. All run in float64, whatever their type; the parameters and their
/// gradients are as they were afterwards. Other real constants must be float64 already.
GradientReport check_gradients(const CheckedFunction& function, std::span<const Var> inputs,
                               std::span<const Parameter> parameters,
                               const GradientCheckOptions& options = {});

/// Checks a whole model, in training mode, on one input.
GradientReport check_gradients(const Model& model, const Var& input,
                               const GradientCheckOptions& options = {});

/// Checks a function of Vars: `check_gradients([](Var x, Var w) { return x * w; }, {x, w})`.
template <class Function, std::size_t Count>
requires(!std::derived_from<Function, Model>) GradientReport
    check_gradients(const Function& function, const Var (&inputs)[Count],
                    const GradientCheckOptions& options = {}) {
  const auto call = [&]<std::size_t... I>(std::span<const Var> vars, std::index_sequence<I...>) {
    return std::vector<Var>{function(vars[I]...)};
  };
  return check_gradients(
      [&](Tape&, std::span<const Var> vars) {
        return call(vars, std::make_index_sequence<Count>());
      },
      inputs, {}, options);
}

}  // namespace autodiff
