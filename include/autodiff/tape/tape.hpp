#pragma once

// Recording a forward pass, and running it backward.

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "autodiff/core/random.hpp"
#include "autodiff/tape/parameter.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

class Profile;

namespace detail {
struct TapeState;
}

/// What a tape does with the ops that run on it.
enum class Mode {
  train,     ///< Records, and dropout is on.
  evaluate,  ///< Records, and dropout is off: the gradient of what inference computes.
  infer,     ///< Records nothing, and dropout is off.
};

/// Aids to debugging, all off by default.
struct TapeOptions {
  /// Throw NonFiniteError from the first op that yields NaN or infinity, forward or backward.
  bool check_finite = false;

  /// Where to add the time that each op takes.
  Profile* profile = nullptr;
};

/// Options of `Tape::backward`.
struct BackwardOptions {
  /// Keep what the ops saved, so that backward can run again.
  bool retain = false;

  /// Gather the parameters' gradients here, and leave their own as they are.
  Gradients* into = nullptr;
};

/// An output, and the gradient that arrives at it.
struct Seed {
  Var output;       ///< A value on the tape.
  Tensor gradient;  ///< Of the output's shape and type.
};

/// The record of one forward pass, for one thread. Make a new tape for each step. Backward throws
/// StateError in inference mode, from a constant or a Var of another tape, a second time unless the
/// first was asked to retain, and if a value that an op saved has been written to since.
class Tape {
 public:
  /// A tape without a random stream.
  explicit Tape(Mode mode = Mode::train, const TapeOptions& options = {});

  /// Ops that draw random numbers, such as dropout in training, need this form.
  Tape(Mode mode, Rng rng, const TapeOptions& options = {});

  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  /// The mode that it was made with.
  [[nodiscard]] Mode mode() const;

  /// The stream that dropout draws from. Throws StateError if the tape was given none: a default
  /// would repeat the same masks in every step.
  Rng& rng();

  /// Puts a tensor or a ragged batch on this tape as a constant.
  Var input(const Var& value);

  /// Puts a real value on this tape, so that `grad` will give its gradient.
  Var variable(const Var& value);

  /// The parameter's value. Backward adds to its gradient, unless it is frozen.
  Var parameter(const Parameter& parameter);

  /// Sends the gradient of `loss`, which has one element, back through the tape. If an op throws,
  /// the half-gathered gradients of this tape's parameters are cleared.
  void backward(const Var& loss, const BackwardOptions& options = {});

  /// The same from outputs of any shape.
  void backward(const Var& output, const Tensor& gradient, const BackwardOptions& options = {});
  void backward(std::span<const Seed> seeds, const BackwardOptions& options = {});

  /// What the last backward pass gave a variable; zeros if nothing depended on it.
  [[nodiscard]] Tensor grad(const Var& variable) const;

  /// While it lives, recorded ops carry this label into errors and graphs. Layers set their path.
  class Scope {
   public:
    Scope(Tape& tape, std::string_view label);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    detail::TapeState& state_;
    std::int32_t outer_;
  };

 private:
  friend struct detail::TapeAccess;
  std::unique_ptr<detail::TapeState> state_;
};

/// The recorded ops, and the values that gradients flow through, in Graphviz's DOT language.
std::string to_graphviz(const Tape& tape);

}  // namespace autodiff
