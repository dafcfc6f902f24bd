#pragma once

// Finite differences of a weighted sum of outputs, along one direction, at a ladder of steps.

#include <map>
#include <span>
#include <vector>

#include "core/function_ref.hpp"

namespace autodiff {

/// The one-sided differences at one step. One is not finite beyond the edge of the domain.
struct Slopes {
  double step = 0;
  double left = 0;
  double right = 0;

  /// Their mean, or the one that is finite.
  [[nodiscard]] double central() const;

  /// How far apart they are; 0 unless both are finite.
  [[nodiscard]] double gap() const;

  [[nodiscard]] bool is_flat() const { return left == 0 && right == 0; }
};

class Differences {
 public:
  /// The outputs, that far along the direction.
  using Evaluate = FunctionRef<std::vector<double>(double offset)>;

  /// `outputs` are those at offset 0. Rung 0 of the ladder has the `first_step`.
  Differences(Evaluate evaluate, std::span<const double> outputs, std::span<const double> weights,
              double first_step);

  /// Measures a rung, unless it has been.
  Slopes at(int rung);
  [[nodiscard]] const std::map<int, Slopes>& measured() const { return measured_; }

  /// The highest rung whose step is no larger.
  [[nodiscard]] int rung_of(double step) const;

  /// The rounding error of the sum. It counts the outputs that have been seen to move, so that a
  /// large one does not drown a small one that has nothing to do with it.
  [[nodiscard]] double rounding() const { return rounding_; }

  /// The same over all the outputs.
  [[nodiscard]] double rounding_of_all() const;

 private:
  double change_at(double offset);
  [[nodiscard]] double rounding_of(std::size_t output) const;

  Evaluate evaluate_;
  std::span<const double> outputs_;
  std::span<const double> weights_;
  double first_step_;
  std::map<int, Slopes> measured_;
  std::vector<bool> has_moved_;
  double rounding_ = 0;
};

}  // namespace autodiff
