#pragma once

// L-BFGS, for smooth losses that are the same at every call.

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "autodiff/tape/tape.hpp"

namespace autodiff {

namespace detail {
struct LBFGSState;
}

/// The options of LBFGS.
struct LBFGSOptions {
  /// The most iterations in one call of `minimize`.
  Index max_iterations = 1000;

  /// How many past steps shape the next, from 1 to 1000. Each takes 16 bytes for each weight.
  Index history = 10;

  /// It has converged once no element of the gradient is larger in size.
  double gradient_tolerance = 1e-8;
  /// Or once a step lowers the loss by no more than this share of its size.
  double loss_tolerance = 1e-12;

  /// A step must lower the loss by this share of what the slope at its start promises.
  double decrease = 1e-4;
  /// And the slope at its end may keep this share of its size: 0 < decrease < curvature < 1.
  double curvature = 0.9;
};

/// Why LBFGS stopped.
enum class LBFGSStop : std::uint8_t {
  small_gradient,   ///< Converged, by `gradient_tolerance`.
  small_change,     ///< Converged, by `loss_tolerance` or as far as rounding lets the loss show.
  iteration_limit,  ///< Not converged yet; another call goes on.
  /// Not converged: no step lowers the loss as its gradient promises. The loss may be random or
  /// have a jump, a wrong gradient, no minimum, or NaN just beyond this point.
  no_descent,
};

/// Where a call of LBFGS ended.
struct LBFGSResult {
  LBFGSStop stop = LBFGSStop::iteration_limit;  ///< Why it ended.
  double loss = 0;                              ///< At the point reached.
  double gradient = 0;    ///< The largest size of an element of the gradient there.
  Index iterations = 0;   ///< The steps that this call took.
  Index evaluations = 0;  ///< How often it computed the loss and its gradient.

  /// Whether it ended at a minimum.
  [[nodiscard]] bool converged() const {
    return stop == LBFGSStop::small_gradient || stop == LBFGSStop::small_change;
  }
};

/// The result as a line of text: `to_string` returns it, and `operator<<` prints it.
std::string to_string(const LBFGSResult& result);
std::ostream& operator<<(std::ostream& stream, const LBFGSResult& result);

/// Limited-memory BFGS, with a line search for the strong Wolfe conditions. Copies share the state.
class LBFGS {
 public:
  /// Computes a loss of one element on the tape, which is in `Mode::evaluate`. It is called at
  /// several trial points for each step. Where it gives NaN or infinity, or throws NonFiniteError
  /// or SingularError, the search steps back.
  using Loss = std::function<Var(Tape&)>;

  /// The parameters are on one device. Options out of range throw ValueError.
  explicit LBFGS(const std::vector<Parameter>& parameters, const LBFGSOptions& options = {});

  /// Moves the parameters that are not frozen until the loss converges, or `max_iterations` steps
  /// are taken. It neither reads nor changes any parameter's own gradient. Throws NonFiniteError if
  /// the loss or its gradient is not finite at the start. Whatever it throws, the parameters are
  /// left as the last whole step made them.
  LBFGSResult minimize(const Loss& loss);

  /// The same for one iteration. Each call evaluates its starting point afresh, so the loss and
  /// the parameters may change between calls.
  LBFGSResult step(const Loss& loss);

  /// The number of steps taken in all calls.
  [[nodiscard]] Index steps() const;

  /// For a plain function, from a point that stays as it is:
  /// `auto [x, result] = LBFGS::minimize(f, start)`. With `{a, b}` as the start, f takes two Vars,
  /// and x is a std::array.
  static std::pair<Tensor, LBFGSResult> minimize(const std::function<Var(const Var&)>& function,
                                                 const Tensor& start,
                                                 const LBFGSOptions& options = {});
  template <class Function, std::size_t Count>
  static std::pair<std::array<Tensor, Count>, LBFGSResult> minimize(
      const Function& function, const Tensor (&start)[Count], const LBFGSOptions& options = {}) {
    const std::vector<Parameter> parameters(start, start + Count);
    const LBFGSResult result = LBFGS(parameters, options).minimize([&](Tape& tape) {
      std::array<Var, Count> arguments;
      for (std::size_t i = 0; i < Count; ++i) arguments[i] = tape.parameter(parameters[i]);
      return std::apply(function, arguments);
    });
    std::array<Tensor, Count> found;
    for (std::size_t i = 0; i < Count; ++i) found[i] = parameters[i].value();
    return {found, result};
  }

 private:
  friend struct detail::LBFGSState;
  std::shared_ptr<detail::LBFGSState> state_;
};

}  // namespace autodiff
