#include "transforms/recording.hpp"

#include <algorithm>

#include "autodiff/ops/arithmetic.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "ops/combine.hpp"
#include "ops/gradient_sum.hpp"
#include "tape/observer.hpp"
#include "transforms/rules.hpp"

namespace autodiff::detail {
namespace {

/// The tape that the arguments are on, or for parameters the one that is training them.
TapeState* outer_tape(const Point& point) {
  if (point.outer != nullptr) return &TapeAccess::state(*point.outer);
  TapeState* newest = nullptr;
  for (const Var& value : point.values) {
    if (!value.tracked() && TapeAccess::link(value).tape() == nullptr) continue;
    TapeState& tape = TapeAccess::state(value.tape());
    if (tape.is_stand_in) continue;
    if (!tape.spent && (newest == nullptr || tape.birth > newest->birth)) newest = &tape;
  }
  if (point.parameters.empty()) return newest;
  TapeState* enclosing = Nesting::innermost() != nullptr ? &Nesting::innermost()->tape : nullptr;
  TapeState* training = only_training_tape(enclosing);
  return training != nullptr ? training : enclosing;
}

Mode mode_inside(const TapeState* outer) {
  return outer != nullptr && outer->mode == Mode::train ? Mode::train : Mode::evaluate;
}

}  // namespace

Recording::Recording(const Function& function, const Point& point, std::span<const Var> seeds,
                     bool needs_rules)
    : Recording(function, point, seeds, needs_rules, outer_tape(point)) {}

Recording::Recording(const Function& function, const Point& point, std::span<const Var> seeds,
                     bool needs_rules, TapeState* outer)
    : tape_(mode_inside(outer), outer != nullptr ? outer->options : TapeOptions()),
      state_(TapeAccess::state(tape_)),
      nesting_(state_, outer) {
  state_.keeps_operands = needs_rules || nesting_.may_capture;
  for (const Var& value : point.values) {
    const bool moves = value.defined() && is_real(value.dtype());
    arguments_.push_back(moves             ? nesting_.argument(value)
                         : value.defined() ? tape_.input(value)
                                           : value);
  }
  for (const Parameter& parameter : point.parameters) {
    arguments_.push_back(nesting_.argument(parameter));
  }
  results_ = function(tape_, std::span(arguments_).first(point.values.size()));
  node_count_ = state_.nodes.size();
  for (const Var& result : results_) {
    if (result.tracked()) static_cast<void>(result.tape());  // which must not have ended
    const TapeState* tracking = tracking_tape(result);
    if (tracking != nullptr && tracking->birth > state_.birth) {
      fail<StateError>("the function's result is on a tape that the function made");
    }
  }
  if (!state_.keeps_operands) return;
  for (const Var& seed : seeds) state_.slot_of(seed);
  find_roles();
  // What the sweeps append needs rules only if the tape that takes it over will ask for them.
  const TapeState* destination = nesting_.destination();
  state_.keeps_operands = destination != nullptr && destination->keeps_operands;
}

void Recording::find_roles() {
  roles_.resize(state_.slots.size());
  slopes_.resize(node_count_);
  for (const auto& capture : nesting_.captures) roles_[capture.slot].outer = true;
  for (const Var& argument : arguments_) {
    if (argument.tracked()) roles_[TapeAccess::slot(argument)].moves = true;
  }
  const auto nodes = std::span(state_.nodes);
  for (const Node& node : nodes) {
    Role role;
    for (const std::int32_t slot : state_.inputs_of(node)) {
      if (slot == untracked) continue;
      role.moves = role.moves || roles_[slot].moves;
      role.outer = role.outer || roles_[slot].outer;
    }
    std::fill_n(roles_.begin() + node.first_output, node.output_count, role);
  }
  const std::vector<bool> needed = slots_behind(state_, results_);
  for (std::size_t slot = 0; slot < needed.size(); ++slot) roles_[slot].needed = needed[slot];
}

bool Recording::is_between(const Node& node) const {
  if (node.output_count == 0) return false;
  const Role& role = roles_[node.first_output];
  return role.moves && role.needed;
}

std::int32_t Recording::own_slot(const Var& var) const {
  return TapeAccess::link(var) == state_.link ? TapeAccess::slot(var) : untracked;
}

bool Recording::is_outer(const Var& var) const {
  const std::int32_t slot = own_slot(var);
  return slot != untracked ? roles_[slot].outer : tracking_tape(var) != nullptr;
}

bool Recording::has_every_rule() const {
  return std::ranges::all_of(std::span(state_.nodes).first(node_count_), [&](const Node& node) {
    return !is_between(node) || node.op->hooks().has_rule();
  });
}

// A rule's ops are recorded only where an outer tape needs them.
RuleCall Recording::open(const Node& node) {
  if (node.first_kept < 0) fail<StateError>("its operands were not kept for its rule");
  state_.read_kept(node, operands_);
  for (std::int32_t i = 0; i < std::ssize(operands_); ++i) {
    Var& operand = operands_[i];
    if (!operand.defined()) continue;
    const std::int32_t slot = i < node.input_count ? state_.inputs[node.first_input + i]
                                                   : node.first_output + i - node.input_count;
    const bool tracked = slot != untracked && roles_[slot].outer && is_real(operand.dtype());
    TapeAccess::place(operand, state_.link, tracked ? slot : untracked);
  }
  return RuleAccess::call(std::span(operands_).first(node.input_count),
                          std::span(operands_).last(node.output_count));
}

template <class Body>
void Recording::at_node(std::size_t number, bool is_last, const Body& body) {
  const Node node = state_.nodes[number];
  if (TapeObserver* observer = TapeObserver::current()) observer->uses_rule(*node.op);
  try {
    state_.scope = node.scope;
    body(open(node));
    state_.scope = -1;
  } catch (Error& error) {
    error.add_context(node.name);
    if (node.scope >= 0) error.set_layer(state_.scope_labels[node.scope]);
    throw;
  }
  if (!is_last) return;
  slopes_[number] = {};
  if (!roles_[node.first_output].outer) state_.release(state_.nodes[number]);
}

Vars Recording::forward(std::span<const Var> tangents, bool is_last) {
  Vars moving(roles_.size());
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (!tangents[i].defined() || !arguments_[i].tracked()) continue;
    Var& tangent = moving[own_slot(arguments_[i])];
    tangent = plus(tangent, tangents[i]);
    TapeAccess::set_layout(tangent, arguments_[i].layout());
  }
  // A tangent is dropped after its last reader.
  std::vector<std::int32_t> readers(roles_.size());
  for (const Var& result : results_) {
    if (own_slot(result) != untracked) ++readers[own_slot(result)];
  }
  for (const Node& node : std::span(state_.nodes).first(node_count_)) {
    if (!is_between(node)) continue;
    for (const std::int32_t slot : state_.inputs_of(node)) {
      if (slot != untracked) ++readers[slot];
    }
  }
  Vars arriving;
  for (std::size_t number = 0; number < node_count_; ++number) {
    const Node node = state_.nodes[number];
    if (!is_between(node)) continue;
    arriving.clear();
    for (const std::int32_t slot : state_.inputs_of(node)) {
      const bool is_done = slot != untracked && --readers[slot] == 0;
      arriving.push_back(slot == untracked ? Var()
                         : is_done         ? std::move(moving[slot])
                                           : moving[slot]);
    }
    if (std::ranges::none_of(arriving, &Var::defined)) continue;
    at_node(number, is_last, [&](const RuleCall& call) {
      Vars leaving = tangents_of(*node.op, RuleAccess::tangents(call, arriving), slopes_[number]);
      for (std::size_t i = 0; i < leaving.size(); ++i) {
        if (!is_real(call.output(i).dtype())) continue;
        TapeAccess::set_layout(leaving[i], call.output(i).layout());
        moving[node.first_output + i] = std::move(leaving[i]);
      }
    });
  }
  Vars leaving(results_.size());
  for (std::size_t i = 0; i < leaving.size(); ++i) {
    if (own_slot(results_[i]) != untracked) leaving[i] = moving[own_slot(results_[i])];
  }
  return leaving;
}

Vars Recording::reverse(std::span<const Var> gradients, bool is_last) {
  for (std::size_t i = 0; i < results_.size() && !roles_.empty(); ++i) {
    if (!gradients[i].defined() || own_slot(results_[i]) == untracked) continue;
    if (is_outer(results_[i]) || is_outer(gradients[i]))
      return reverse_by_rules(gradients, is_last);
  }
  // A plain pass releases the ops, which an outer tape may still have to take over.
  return reverse_by_backprop(gradients, is_last && nesting_.captures.empty());
}

Vars Recording::reverse_by_rules(std::span<const Var> gradients, bool is_last) {
  std::vector<GradientSum> sums(roles_.size());
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const std::int32_t slot = own_slot(results_[i]);
    if (slot != untracked && gradients[i].defined()) sums[slot].add(gradients[i]);
  }
  Vars arriving;
  std::vector<GradientSum*> wanted;
  for (std::size_t number = node_count_; number-- > 0;) {
    const Node node = state_.nodes[number];
    const auto outputs = std::span(sums).subspan(node.first_output, node.output_count);
    if (!is_between(node) || std::ranges::all_of(outputs, &GradientSum::empty)) continue;
    wanted.clear();
    for (const std::int32_t slot : state_.inputs_of(node)) {
      wanted.push_back(slot != untracked && roles_[slot].moves ? &sums[slot] : nullptr);
    }
    at_node(number, is_last, [&](const RuleCall& call) {
      arriving.clear();
      for (GradientSum& sum : outputs) {
        arriving.push_back(sum.take());
        TapeAccess::set_layout(arriving.back(), call.output(arriving.size() - 1).layout());
      }
      Adjoints adjoints = RuleAccess::adjoints(call, wanted);
      adjoints_of(*node.op, node.name, adjoints, arriving, slopes_[number]);
    });
  }
  Vars found(arguments_.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!arguments_[i].tracked()) continue;
    GradientSum& sum = sums[own_slot(arguments_[i])];
    found[i] = sum.take();
    if (found[i].defined()) sum.add(found[i]);  // a parameter may be listed twice
  }
  return found;
}

Vars Recording::reverse_by_backprop(std::span<const Var> gradients, bool is_last) {
  std::vector<Seed> seeds;
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (gradients[i].defined() && own_slot(results_[i]) != untracked) {
      seeds.push_back({results_[i], gradients[i].value()});
    }
  }
  state_.sweep(seeds, {.retain = !is_last});
  Vars found(arguments_.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (arguments_[i].tracked()) found[i] = state_.slots[own_slot(arguments_[i])].gradient;
  }
  for (const Var& argument : arguments_) {
    if (argument.tracked()) state_.slots[own_slot(argument)].gradient = {};
  }
  return found;
}

Derivatives Recording::finish(Vars derivatives) {
  operands_.clear();
  slopes_.clear();
  Vars all = results_;
  std::ranges::move(derivatives, std::back_inserter(all));
  nesting_.hand_over(all);
  state_.release_ops();
  const auto first = all.begin() + std::ssize(results_);
  Derivatives found{{all.begin(), first}, {}};
  for (auto derivative = first; derivative != all.end(); ++derivative) {
    // One tensor may be a seed, or serve as several derivatives, and users may write to theirs.
    if (derivative->defined() && !derivative->tracked() && !is_sole_owner(derivative->value())) {
      TapeAccess::set_value(*derivative, derivative->value().clone());
    }
    found.derivatives.push_back(std::move(*derivative));
  }
  return found;
}

}  // namespace autodiff::detail
