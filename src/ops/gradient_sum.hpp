#pragma once

// How the rules' gradients for one value add up.

#include <memory>
#include <vector>

#include "autodiff/tape/rule.hpp"

namespace autodiff::detail {

/// A gradient that is not computed yet, because several of its kind are cheaper together: those of
/// many slices fill one tensor, and those of a weight at many steps are one product.
class DeferredGradient {
 public:
  virtual ~DeferredGradient() = default;

  /// Takes over the other's terms, if it is of the same kind.
  virtual bool absorb(DeferredGradient& other) = 0;

  [[nodiscard]] virtual Var total() const = 0;
};

class GradientSum {
 public:
  void add(const Var& gradient);
  void add(std::unique_ptr<DeferredGradient> gradient);
  [[nodiscard]] bool empty() const { return !sum_.defined() && deferred_.empty(); }

  /// Empties it. Undefined if nothing arrived.
  Var take();

 private:
  Var sum_;
  std::vector<std::unique_ptr<DeferredGradient>> deferred_;
};

struct RuleAccess {
  static RuleCall call(std::span<const Var> inputs, std::span<const Var> outputs) {
    return {inputs, outputs};
  }
  static Tangents tangents(const RuleCall& call, std::span<const Var> tangents) {
    return {call, tangents};
  }
  static Adjoints adjoints(const RuleCall& call, std::span<GradientSum* const> sums) {
    return {call, sums};
  }
  static std::span<const Var> inputs(const RuleCall& call) { return call.inputs_; }
  static std::span<const Var> outputs(const RuleCall& call) { return call.outputs_; }

  /// `add_grad`, for an input that wants one.
  static void defer(Adjoints& call, std::size_t input, std::unique_ptr<DeferredGradient> gradient) {
    call.sums_[input]->add(std::move(gradient));
  }
};

}  // namespace autodiff::detail
