#include "autodiff/tape/tape.hpp"

#include <algorithm>
#include <atomic>
#include <limits>
#include <mutex>

#include "ops/check.hpp"
#include "tape/nesting.hpp"

namespace autodiff {

using detail::Slot;
using detail::TapeAccess;
using detail::untracked;

// Locked and shared, so that a tape may end on another thread.
struct detail::TrainingTapes {
  static const std::shared_ptr<TrainingTapes>& of_thread() {
    thread_local const auto list = std::make_shared<TrainingTapes>();
    return list;
  }

  std::mutex mutex;
  std::vector<TapeState*> tapes;
};

std::vector<detail::TapeState*> detail::training_tapes() {
  TrainingTapes& list = *TrainingTapes::of_thread();
  const std::scoped_lock lock(list.mutex);
  return list.tapes;
}

bool detail::has_other_training_tape(const TapeState* own) {
  TrainingTapes& list = *TrainingTapes::of_thread();
  const std::scoped_lock lock(list.mutex);
  return std::ranges::any_of(list.tapes, [&](const TapeState* tape) { return tape != own; });
}

void detail::TapeState::update_listing() {
  if (const auto list = std::exchange(listed_in, nullptr)) {
    const std::scoped_lock lock(list->mutex);
    std::erase(list->tapes, this);
  }
  if (!records() || nesting != nullptr || parameters_are_constant) return;
  listed_in = TrainingTapes::of_thread();
  const std::scoped_lock lock(listed_in->mutex);
  listed_in->tapes.push_back(this);
}

detail::TapeState::TapeState(Tape& owner, Mode tape_mode, const TapeOptions& tape_options)
    : link(&owner), mode(tape_mode), options(tape_options) {
  static std::atomic<std::uint64_t> births{1};  // 0 is for a stand-in
  birth = births.fetch_add(1, std::memory_order_relaxed);
  update_listing();
}

detail::TapeState::~TapeState() {
  link.expire();
  spent = true;
  update_listing();
  release_ops();
}

void detail::TapeState::release(Node& node) noexcept {
  if (node.op != nullptr) std::exchange(node.op, nullptr)->~RecordedOp();
  if (node.first_kept < 0) return;
  std::fill_n(kept.begin() + node.first_kept, node.input_count + node.output_count, Kept());
}

void detail::TapeState::release_ops() noexcept {
  for (Node& node : nodes) release(node);
}

void detail::TapeState::read_kept(const Node& node, std::vector<Var>& vars) const {
  vars.clear();
  for (const Kept& operand :
       std::span(kept).subspan(node.first_kept, node.input_count + node.output_count)) {
    TapeAccess::set_layout(vars.emplace_back(*operand.value), operand.layout);
  }
}

std::int32_t detail::TapeState::add_slot(const Tensor& value, Slot::Kind kind) {
  if (slots.size() >= std::numeric_limits<std::int32_t>::max()) {
    fail<StateError>("a tape holds at most 2^31 - 1 values");
  }
  slots.push_back({value.shape(), value.dtype(), value.device(), kind});
  return static_cast<std::int32_t>(slots.size() - 1);
}

Tape::Tape(Mode mode, const TapeOptions& options)
    : state_(std::make_unique<detail::TapeState>(*this, mode, options)) {}

Tape::Tape(Mode mode, Rng rng, const TapeOptions& options) : Tape(mode, options) {
  state_->rng = rng;
}

Tape::~Tape() = default;

Mode Tape::mode() const { return state_->mode; }

std::optional<Rng>& detail::TapeState::stream() {
  return nesting != nullptr && nesting->outer != nullptr ? nesting->outer->stream() : rng;
}

Rng& Tape::rng() {
  std::optional<Rng>& stream = state_->stream();
  if (!stream) {
    fail<StateError>("this tape has no random stream; make it as Tape(Mode::train, rng.split())");
  }
  return *stream;
}

Var Tape::input(const Var& value) {
  if (value.tracked()) {
    fail<StateError>("this Var is tracked by a tape already; to make it a constant, detach it");
  }
  Check("Tape").defined("the input", value.value());
  Var result = value;
  TapeAccess::place(result, state_->link, untracked);
  return result;
}

Var Tape::variable(const Var& value) {
  Var result = input(value);
  Check("Tape").real("a variable", value.value());
  if (state_->records()) {
    TapeAccess::place(result, state_->link, state_->add_slot(value.value(), Slot::Kind::variable));
  }
  return result;
}

Var detail::TapeState::track(const Parameter& parameter) {
  const auto& shared = ParameterAccess::state(parameter);
  if (is_stand_in && !shared.frozen && has_other_training_tape(nullptr)) {
    fail<StateError>(
        "a compiled function uses trainable parameters while a tape is recording, but its "
        "arguments are on no tape; pass them through Tape::input");
  }
  std::int32_t slot = untracked;
  if (records() && !shared.frozen && !parameters_are_constant) {
    if (const auto found = parameter_slots.find(&shared); found != parameter_slots.end()) {
      slot = found->second;
    } else {
      parameters.push_back({parameter});
      slot = add_slot(shared.value, Slot::Kind::parameter);
      slots[slot].parameter = static_cast<std::int32_t>(parameters.size() - 1);
      parameter_slots.emplace(&shared, slot);
    }
  }
  Var result;
  TapeAccess::set_value(result, shared.value);
  TapeAccess::place(result, link, slot);
  return result;
}

Var Tape::parameter(const Parameter& parameter) {
  const detail::Nesting* transform = detail::Nesting::innermost();
  const bool is_inside = transform != nullptr && transform->tape.birth >= state_->birth;
  return is_inside ? transform->parameter(*state_, parameter) : state_->track(parameter);
}

void Tape::backward(const Var& loss, const BackwardOptions& options) {
  if (loss.value().size() != 1) {
    fail<ShapeError>("backward: the loss is {}; reduce it to one element, or pass its gradient",
                     loss.shape());
  }
  backward(loss, ones_like(loss.value()), options);
}

void Tape::backward(const Var& output, const Tensor& gradient, const BackwardOptions& options) {
  const Seed seed{output, gradient};
  backward(std::span(&seed, 1), options);
}

void Tape::backward(std::span<const Seed> seeds, const BackwardOptions& options) {
  const Check check("backward");
  if (mode() == Mode::infer) check.fail<StateError>("a tape in inference mode records nothing");
  if (state_->nesting != nullptr) {
    check.fail<StateError>("this tape belongs to grad or the like; call grad again inside it");
  }
  if (state_->spent) {
    check.fail<StateError>(
        "it has run on this tape before; pass {{.retain = true}} the first time");
  }
  for (const Seed& seed : seeds) {
    if (TapeAccess::link(seed.output).tape() != this) {
      check.fail<StateError>(
          "the output was not computed on this tape; values enter through its input(), variable() "
          "or parameter()");
    }
    check.real("the output", seed.output.value());
    check.like("the gradient", seed.gradient, seed.output.value());
  }
  if (std::ranges::none_of(seeds, [](const Seed& seed) { return seed.output.tracked(); })) {
    check.fail<StateError>(
        "the output is a constant, so there is nothing to differentiate; a parameter enters as "
        "tape.parameter(p) and not as p.value(), and must not be frozen");
  }
  state_->sweep(seeds, options);
}

Tensor Tape::grad(const Var& variable) const {
  if (TapeAccess::link(variable).tape() != this || !variable.tracked() ||
      state_->slots[TapeAccess::slot(variable)].kind != Slot::Kind::variable) {
    fail<StateError>("grad: this Var did not come from this tape's variable()");
  }
  if (!state_->has_gradients) fail<StateError>("grad: backward has not run on this tape");
  const Tensor& gradient = state_->slots[TapeAccess::slot(variable)].gradient;
  // A copy, because one tensor may serve as the gradient of several values.
  return gradient.defined() ? gradient.clone() : zeros_like(variable.value());
}

Tape::Scope::Scope(Tape& tape, std::string_view label)
    : state_(*tape.state_), outer_(state_.scope) {
  if (!state_.records()) return;
  state_.scope_labels.emplace_back(label);
  state_.scope = static_cast<std::int32_t>(state_.scope_labels.size() - 1);
}

Tape::Scope::~Scope() { state_.scope = outer_; }

}  // namespace autodiff
