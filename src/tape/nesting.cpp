#include "tape/nesting.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace autodiff::detail {
namespace {

constinit thread_local const Nesting* innermost_transform = nullptr;

/// Appends a node of `from` to `to`, unless all its inputs are constants there.
void move_node(Node& node, TapeState& from, TapeState& to, std::vector<std::int32_t>& new_slots) {
  const auto new_slot = [&](std::int32_t slot) {
    return slot == untracked ? untracked : new_slots[slot];
  };
  const auto inputs = from.inputs_of(node);
  if (std::ranges::all_of(inputs, [&](auto slot) { return new_slot(slot) == untracked; })) return;

  Node moved = node;
  moved.first_input = static_cast<std::int32_t>(to.inputs.size());
  for (const std::int32_t slot : inputs) to.inputs.push_back(new_slot(slot));
  moved.first_output = static_cast<std::int32_t>(to.slots.size());
  for (std::int32_t i = 0; i < node.output_count; ++i) {
    const Slot& slot = from.slots[node.first_output + i];
    to.slots.push_back({slot.shape, slot.dtype, slot.device, Slot::Kind::result});
    new_slots[node.first_output + i] = moved.first_output + i;
  }
  moved.first_kept = -1;
  if (node.first_kept >= 0 && (to.keeps_operands || !node.op->hooks().backprop)) {
    moved.first_kept = static_cast<std::int32_t>(to.kept.size());
    const auto first = std::make_move_iterator(from.kept.begin() + node.first_kept);
    to.kept.insert(to.kept.end(), first, first + node.input_count + node.output_count);
  }
  moved.scope = to.scope;
  if (node.scope >= 0) {
    moved.scope = static_cast<std::int32_t>(to.scope_labels.size());
    to.scope_labels.push_back(from.scope_labels[node.scope]);
  }
  to.nodes.push_back(moved);
  node.op = nullptr;
}

}  // namespace

std::vector<bool> slots_behind(const TapeState& tape, std::span<const Var> results) {
  std::vector<bool> needed(tape.slots.size());
  for (const Var& result : results) {
    if (tracking_tape(result) == &tape) needed[TapeAccess::slot(result)] = true;
  }
  for (auto node = tape.nodes.rbegin(); node != tape.nodes.rend(); ++node) {
    const auto outputs = needed.begin() + node->first_output;
    if (std::none_of(outputs, outputs + node->output_count, std::identity())) continue;
    std::fill_n(outputs, node->output_count, true);
    for (const std::int32_t slot : tape.inputs_of(*node)) {
      if (slot != untracked) needed[slot] = true;
    }
  }
  return needed;
}

TapeState& inner_of(TapeState& a, TapeState& b) {
  if (a.is_stand_in || b.is_stand_in) return a.is_stand_in ? b : a;
  TapeState& newer = a.birth > b.birth ? a : b;
  if (&a != &b && newer.nesting == nullptr) fail<StateError>("its inputs are on different tapes");
  return newer;
}

TapeState* only_training_tape(const TapeState* since) {
  std::vector<TapeState*> tapes = training_tapes();
  if (since != nullptr)
    std::erase_if(tapes, [&](auto* tape) { return tape->birth < since->birth; });
  if (tapes.size() > 1) {
    fail<StateError>(
        "a derivative uses trainable parameters while {} tapes are recording; pass its argument "
        "through the input() of the tape that it belongs to",
        tapes.size());
  }
  return tapes.empty() ? nullptr : tapes[0];
}

std::int32_t TapeState::slot_of(const Var& var) {
  TapeState* owner = tracking_tape(var);
  if (owner == nullptr) return untracked;
  if (owner == this) return TapeAccess::slot(var);
  if (&inner_of(*this, *owner) != this || !nesting->may_capture) {
    fail<StateError>("a derivative uses a value that a later tape or another thread is tracking");
  }
  const auto [known, is_new] = nesting->captured_slots.try_emplace({owner, TapeAccess::slot(var)});
  if (is_new) known->second = TapeAccess::slot(nesting->argument(var));
  return known->second;
}

Nesting::Nesting(TapeState& own_tape, TapeState* outer_tape)
    : tape(own_tape), outer(outer_tape), enclosing(std::exchange(innermost_transform, this)) {
  tape.nesting = this;
  tape.update_listing();
  may_capture = enclosing != nullptr || (outer != nullptr && outer->records()) ||
                has_other_training_tape(nullptr);
}

Nesting::~Nesting() {
  tape.nesting = nullptr;
  innermost_transform = enclosing;
}

const Nesting* Nesting::innermost() { return innermost_transform; }

bool Nesting::needs_every_op(const TapeState& tape) {
  const Nesting* transform = innermost();
  if (transform == nullptr || transform->tape.birth < tape.birth) return false;
  return transform->tape.keeps_operands || !transform->parameters.empty();
}

Var Nesting::argument(const Var& source) {
  Var result = source;
  TapeAccess::place(result, tape.link, tape.add_slot(source.value(), Slot::Kind::variable));
  if (tracking_tape(source) != nullptr) captures.push_back({source, TapeAccess::slot(result)});
  return result;
}

Var Nesting::argument(const Parameter& wanted) {
  const ParameterState* key = &ParameterAccess::state(wanted);
  if (!parameters.contains(key)) parameters.emplace(key, argument(tracked_value(tape, wanted)));
  return parameters.at(key);
}

// The newest of: a transform that differentiates the parameter, and the ordinary tape that the
// arguments came from. Where they came from none, that is the thread's training tape.
Var Nesting::tracked_value(TapeState& asked, const Parameter& wanted) const {
  const ParameterState& shared = ParameterAccess::state(wanted);
  const Nesting* owner = this;
  while (owner != nullptr && !owner->parameters.contains(&shared)) owner = owner->enclosing;
  TapeState* ordinary = &asked;
  while (ordinary != nullptr && ordinary->nesting != nullptr) ordinary = ordinary->nesting->outer;
  if (ordinary == nullptr && !shared.frozen) {
    ordinary = only_training_tape(owner != nullptr ? &owner->tape : nullptr);
  }
  if (owner != nullptr && (ordinary == nullptr || ordinary->birth < owner->tape.birth)) {
    return owner->parameters.at(&shared);
  }
  if (ordinary != nullptr) return ordinary->track(wanted);
  Var constant;
  TapeAccess::set_value(constant, shared.value);
  return constant;
}

Var Nesting::parameter(TapeState& asked, const Parameter& wanted) const {
  Var result = tracked_value(asked, wanted);
  const TapeState* tracking = tracking_tape(result);
  if (tracking == nullptr || tracking->birth < asked.birth) {
    TapeAccess::place(result, asked.link, asked.slot_of(result));
  }
  return result;
}

TapeState* Nesting::destination() const {
  TapeState* newest = nullptr;
  for (const Capture& capture : captures) {
    TapeState* owner = tracking_tape(capture.source);
    if (owner != nullptr) newest = newest == nullptr ? owner : &inner_of(*newest, *owner);
  }
  return newest;
}

void Nesting::hand_over(std::span<Var> results) {
  TapeState* to = destination();
  std::vector<std::int32_t> new_slots;
  if (to != nullptr) {
    const std::vector<bool> needed = slots_behind(tape, results);
    new_slots.assign(needed.size(), untracked);
    to->op_memory.splice(to->op_memory.end(), tape.op_memory);
    for (const auto& [source, slot] : captures) {
      if (needed[slot]) new_slots[slot] = to->slot_of(source);
    }
    for (Node& node : tape.nodes) {
      if (node.output_count > 0 && needed[node.first_output]) move_node(node, tape, *to, new_slots);
    }
  }
  for (Var& result : results) {
    if (TapeAccess::link(result).linked() && TapeAccess::link(result) != tape.link) continue;
    const bool is_moved = to != nullptr && result.tracked();
    const std::int32_t slot = is_moved ? new_slots[TapeAccess::slot(result)] : untracked;
    const TapeState* home = slot != untracked ? to : outer;
    TapeAccess::place(result, home != nullptr ? home->link : TapeLink(), slot);
  }
}

}  // namespace autodiff::detail
