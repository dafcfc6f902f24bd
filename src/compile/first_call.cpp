// A call that runs the function itself: plainly, or under a trace.

#include <algorithm>

#include "autodiff/ops/rearrange.hpp"
#include "compile/passes.hpp"
#include "compile/replay.hpp"
#include "compile/trace.hpp"
#include "core/fail.hpp"
#include "tape/nesting.hpp"

namespace autodiff::compiler {
namespace {

using detail::TapeAccess;
using detail::TapeState;
using detail::Vars;

bool is_on_a_tape(const Var& x) { return TapeAccess::link(x).linked(); }

/// The arguments, on the stand-in tape if none is on another.
Vars entered(std::span<const Var> arguments) {
  Vars all(arguments.begin(), arguments.end());
  if (std::ranges::any_of(arguments, is_on_a_tape)) return all;
  for (Var& x : all) {
    if (x.defined()) TapeAccess::place(x, stand_in_tape().link, detail::untracked);
  }
  return all;
}

void leave_stand_in(std::span<const Var> arguments, Vars& results) {
  if (std::ranges::any_of(arguments, is_on_a_tape)) return;
  for (Var& y : results) {
    if (TapeAccess::link(y) == stand_in_tape().link) TapeAccess::place(y, {}, detail::untracked);
  }
}

class Tracer {
 public:
  Tracer(detail::FlatCall& call, std::span<const Var> arguments, TapeState& home)
      : call_(call), arguments_(arguments), home_(home), stream_(home.stream()) {}

  Attempt run() {
    Vars inner = entered(arguments_);
    Trace trace(replay_->watch, home_.stream());
    try {
      enter(trace, inner);
      results_ = call_.run(inner, replay_->form);
      inner.clear();
      take_results(trace);
      if (replay_->tracked_results > 0) trace_backward(trace);
      replay_->uses_parameters = trace.uses_parameters();
      if (trace.reason().empty() && trace.uses_parameters() && !tracks_parameters_alone(home_)) {
        trace.give_up("uses parameters that a derivative or another tape may be tracking");
        return deliver({.reason = trace.reason(), .waits_to_be_alone = true});
      }
      trace.check_captures();
      trace.check_leaks(results_, home_, first_node_);
    } catch (...) {
      trace.give_up("throws");
      throw;
    }
    if (!trace.reason().empty()) return deliver({.reason = trace.reason()});

    for (const auto& [rng, state] : trace.captured_streams()) replay_->streams.push_back(rng);

    // The first call is replayed too, and so has the bits of later ones, unless that would repeat
    // effects or, outside training, much work.
    const bool finishes = trace.ran_users_op() || (!home_.records() && trace.work_done() > 2e8);
    if (finishes) trace.compute_pending();
    replay_->program = compile(trace.stop());
    if (finishes) return deliver({replay_});
    for (; home_.nodes.size() > first_node_; home_.nodes.pop_back())
      home_.release(home_.nodes.back());
    home_.stream() = stream_;
    for (const auto& [rng, state] : trace.captured_streams()) *rng = Rng::from_state(state);
    return {replay_};
  }

 private:
  // A tracked argument gets a slot of its own, where the backward passes end. A parameter keeps its
  // slot, so that its gradient can stay sparse.
  void enter(Trace& trace, Vars& inner) {
    for (int i = 0; i < std::ssize(inner); ++i) {
      Var& x = inner[i];
      if (x.defined()) TapeAccess::set_value(x, trace.argument(x.value(), i));
      argument_slots_.push_back(detail::untracked);
      if (detail::tracking_tape(x) == nullptr || parameter_of(x) != nullptr) continue;
      const Layout layout = x.layout();
      x = reshape(x, x.shape());
      TapeAccess::set_layout(x, layout);
      argument_slots_.back() = TapeAccess::slot(x);
    }
    first_own_node_ = home_.nodes.size();
  }

  void take_results(Trace& trace) {
    if (home_.spent != was_spent_ || home_.has_gradients != had_gradients_) {
      trace.give_up("calls backward on its arguments' tape");
    }
    for (std::size_t number = first_own_node_; number < home_.nodes.size(); ++number) {
      for (const std::int32_t slot : home_.inputs_of(home_.nodes[number])) note_use(trace, slot);
    }
    if (!trace.reason().empty()) return;
    for (int i = 0; i < std::ssize(results_); ++i) {
      Var& y = results_[i];
      if (is_on_a_tape(y) && TapeAccess::link(y) != home_.link) {
        trace.give_up("gives a result on another tape than its arguments'");
      }
      const bool tracked = detail::tracking_tape(y) == &home_;
      if (tracked) note_use(trace, TapeAccess::slot(y));
      replay_->tracked_results += tracked ? 1 : 0;
      const bool is_on_tape = is_on_a_tape(y) && std::ranges::any_of(arguments_, is_on_a_tape);
      replay_->results.push_back({y.layout(), is_on_tape, tracked});
      if (!y.defined()) continue;
      trace.output(y.value(), i);
      // So that the function's own tensors can be told from the results.
      if (trace.reason().empty()) TapeAccess::set_value(y, y.value().clone());
    }
  }

  void note_use(Trace& trace, std::int32_t number) {
    if (number == detail::untracked) return;
    const detail::Slot& slot = home_.slots[number];
    if (slot.kind == detail::Slot::Kind::parameter) {
      const Observer::Scope unobserved(nullptr);
      replay_->parameters.resize(home_.parameters.size());
      replay_->parameters[slot.parameter] = home_.parameters[slot.parameter].parameter;
    } else if (number < first_slot_ || slot.kind == detail::Slot::Kind::variable) {
      trace.give_up("uses a tracked Var that is not one of its arguments");
    }
  }

  void trace_backward(Trace& trace) {
    const int count = replay_->tracked_results;
    if (count > Replay::most_tracked) {
      trace.give_up(
          fmt::format("gives a recording tape more than {} results", Replay::most_tracked));
    }
    const int passes = count > 1 ? 1 + count : 1;
    for (int pass = 0; pass < passes && trace.reason().empty(); ++pass) {
      std::vector<detail::Gradient> sums(home_.parameters.size());
      for (std::size_t i = 0; i < sums.size(); ++i) home_.parameters[i].destination = &sums[i];
      home_.spent = true;
      try {
        go_back(trace, pass - 1, sums);
      } catch (const std::exception& error) {
        trace.give_up(fmt::format("has a backward pass that fails ({})", error.what()));
      }
      home_.spent = false;
      home_.spare_gradients.clear();
      for (const auto& [parameter, slot] : home_.parameter_slots)
        home_.slots[slot].claimed_by = nullptr;
      for (detail::Slot& slot : std::span(home_.slots).subspan(first_slot_)) {
        slot.gradient = {};
        slot.claimed_by = nullptr;
        slot.is_compact = false;
      }
    }
  }

  /// From one tracked result, or from all.
  void go_back(Trace& trace, int only, std::span<const detail::Gradient> sums) {
    trace.begin_phase();
    int number = 0;
    for (const Var& y : results_) {
      if (!y.tracked()) continue;
      if (only < 0 || only == number) {
        home_.add_gradient(TapeAccess::slot(y), trace.argument(unobserved_zeros(y), number));
      }
      ++number;
    }
    std::vector<Tensor> dy;
    for (std::size_t count = home_.nodes.size(); count > first_own_node_; --count) {
      home_.visit(home_.nodes[count - 1], dy);
    }
    number = 0;
    const auto output = [&](const Tensor& gradient) {
      if (gradient.defined()) trace.output(gradient, number);
      ++number;
    };
    for (const std::int32_t slot : argument_slots_) {
      output(slot != detail::untracked ? home_.slots[slot].gradient : Tensor());
    }
    for (int i = 0; i < std::ssize(sums); ++i) {
      if (sums[i].sum().defined()) trace.output(sums[i].sum(), number + i, i);
    }
  }

  static Tensor unobserved_zeros(const Var& like) {
    const Observer::Scope unobserved(nullptr);
    return zeros(like.shape(), like.dtype());
  }

  Attempt deliver(Attempt attempt) {
    leave_stand_in(arguments_, results_);
    call_.deliver(results_, replay_->form);
    attempt.delivered = true;
    return attempt;
  }

  detail::FlatCall& call_;
  std::span<const Var> arguments_;
  TapeState& home_;
  std::optional<Rng> stream_;  // as it was
  bool was_spent_ = home_.spent;
  bool had_gradients_ = home_.has_gradients;
  std::size_t first_node_ = home_.nodes.size();
  std::size_t first_own_node_ = 0;
  std::int32_t first_slot_ = static_cast<std::int32_t>(home_.slots.size());
  std::vector<std::int32_t> argument_slots_;
  std::shared_ptr<Replay> replay_ = std::make_shared<Replay>();
  Vars results_;
};

}  // namespace

const detail::ParameterState* parameter_of(const Var& x) {
  const TapeState* tape = detail::tracking_tape(x);
  const std::int32_t number = tape != nullptr ? tape->slots[TapeAccess::slot(x)].parameter : -1;
  const Observer::Scope unobserved(nullptr);
  return number >= 0 ? &detail::ParameterAccess::state(tape->parameters[number].parameter)
                     : nullptr;
}

bool tracks_parameters_alone(const TapeState& home) {
  return detail::Nesting::innermost() == nullptr && !home.parameters_are_constant &&
         !detail::has_other_training_tape(&home);
}

TapeState& stand_in_tape() {
  thread_local const Tape tape(Mode::infer);
  TapeState& state = TapeAccess::state(tape);
  state.is_stand_in = true;
  state.birth = 0;
  return state;
}

void plain_call(detail::FlatCall& call, std::span<const Var> arguments) {
  std::any form;
  Vars results = call.run(entered(arguments), form);
  leave_stand_in(arguments, results);
  call.deliver(results, form);
}

Attempt trace_call(detail::FlatCall& call, std::span<const Var> arguments, TapeState& home) {
  return Tracer(call, arguments, home).run();
}

}  // namespace autodiff::compiler
