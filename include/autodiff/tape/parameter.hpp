#pragma once

// Trainable tensors and their gradients.

#include <memory>
#include <string>

#include "autodiff/core/tensor.hpp"

namespace autodiff {

namespace detail {
struct ParameterState;
struct ParameterAccess;
}  // namespace detail

/// A handle to a trainable tensor and the gradient gathered for it. Copies share both. It enters a
/// computation through `Tape::parameter`. Any number of threads may read it while none writes.
class Parameter {
 public:
  /// An undefined parameter: only `defined` may be asked of it.
  Parameter() = default;

  /// `value` must be real. The parameter owns its elements: it copies a tensor that has another
  /// handle or borrows its memory. Errors and `save` call it by `name`.
  explicit Parameter(Tensor value, std::string name = {});

  /// False if it was default-constructed.
  [[nodiscard]] bool defined() const { return state_ != nullptr; }
  /// What errors and `save` call it; it may be empty.
  [[nodiscard]] const std::string& name() const;

  /// The elements themselves, which every step changes. `clone` them to keep a snapshot.
  [[nodiscard]] const Tensor& value() const;

  /// Copies in values of the same shape and type. Where they differ from the old ones, an
  /// optimizer's average starts again from them.
  void assign(const Tensor& values) const;

  /// Moves the values, and any gradient, to that device. Call it while no tape uses the parameter.
  void to(Device device) const;

  /// Whether any gradient has arrived since the last optimizer step or `zero_grad`.
  [[nodiscard]] bool has_grad() const;

  /// A copy of the sum of those gradients; zeros if there were none.
  [[nodiscard]] Tensor grad() const;

  /// Adds a gradient of the parameter's shape and type, as backward does.
  void add_grad(const Tensor& gradient) const;
  /// Drops the gradient, so that `has_grad` is false.
  void zero_grad() const;

  /// Tapes treat a frozen parameter as a constant, and optimizers leave it as it is. `freeze` sets
  /// this, for all handles.
  [[nodiscard]] bool frozen() const;
  void freeze(bool frozen = true) const;

  /// Whether both are handles to one parameter.
  friend bool operator==(const Parameter&, const Parameter&) = default;

 private:
  friend struct detail::ParameterAccess;
  std::shared_ptr<detail::ParameterState> state_;
  detail::Watched watched_;
};

/// Gradients kept apart from their parameters. Threads train one model by each passing their own
/// set to `Tape::backward`; one thread then flushes the sets, in a fixed order, and steps.
class Gradients {
 public:
  /// An empty set.
  Gradients();
  Gradients(Gradients&&) noexcept;
  Gradients& operator=(Gradients&&) noexcept;
  ~Gradients();

  /// A copy of the parameter's gradient in this set; zeros if it has none.
  [[nodiscard]] Tensor grad(const Parameter& parameter) const;

  /// Adds each gradient to its parameter's own, and empties the set.
  void flush();

  /// Empties the set, and leaves the parameters as they are.
  void clear();

 private:
  friend struct detail::ParameterAccess;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace autodiff
