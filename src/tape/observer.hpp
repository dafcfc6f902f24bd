#pragma once

// What the tape adds to an Observer: where ops and their backprops begin and end.

#include <memory>
#include <vector>

#include "core/observer.hpp"
#include "tape/state.hpp"

namespace autodiff::detail {

class TapeObserver : public Observer {
 public:
  /// There is no other kind of Observer.
  static TapeObserver* current() { return static_cast<TapeObserver*>(Observer::current()); }

  /// `copy` has not run, and is null if the op cannot be copied.
  virtual void begin_op(std::string_view name, std::span<const Var* const> inputs,
                        std::unique_ptr<RecordedOp> copy, Author author) = 0;

  /// `recorded` is the op as its tape will have it, or null. Outputs may be replaced by copies.
  virtual void end_op(const RecordedOp* recorded, std::span<Var> outputs) = 0;
  virtual void end_failed_op() noexcept = 0;

  /// Sees to `tape.run_backprop(node, dy)`.
  virtual void backprop(TapeState& tape, const Node& node, std::vector<Tensor>& dy) = 0;

  virtual void uses_rule(const RecordedOp& op) = 0;

  /// A copy of an op that is applied whole, from before it ran; null for any other op.
  virtual std::shared_ptr<RecordedOp> before_its_forward(const RecordedOp& op) = 0;

  virtual void uses_parameter() = 0;
};

}  // namespace autodiff::detail
