// Recording: what `apply` does before and after an op's forward.

#include "autodiff/core/cuda.hpp"
#include "autodiff/tape/profile.hpp"
#include "core/access.hpp"
#include "core/fail.hpp"
#include "tape/nesting.hpp"
#include "tape/observer.hpp"

namespace autodiff {

using detail::TapeAccess;

Saved::Saved(const Tensor& tensor)
    : tensor_(may_change_unseen(tensor) ? tensor.clone() : tensor), version_(tensor_.version()) {}

void detail::throw_no_backprop(std::string_view sign_of_one) {
  fail<StateError>("{}, but has no function named backprop, so no gradient would pass through it",
                   sign_of_one);
}

Forward::Forward(std::string_view name, std::span<const Var* const> inputs,
                 detail::Backprop backprop)
    : name_(name), inputs_(inputs) {
  bool any_tracked = false;
  for (const Var* input : inputs) {
    if (!TapeAccess::link(*input).linked()) continue;
    detail::TapeState& tape = TapeAccess::state(input->tape());
    any_tracked = any_tracked || (input->tracked() && tape.records());
    tape_ = tape_ == nullptr || tape_ == &tape ? &tape : &detail::inner_of(tape, *tape_);
  }
  if (tape_ == nullptr) return;
  if (any_tracked) {
    using detail::Backprop;
    if (backprop == Backprop::misnamed) detail::throw_no_backprop("it has a backward");
    if (backprop == Backprop::rule_unnamed) detail::throw_no_backprop("it does not name its rule");
    (backprop == Backprop::none ? cuts_gradient_ : recording_) = true;
    needs_rule_ = backprop == Backprop::by_rule || (recording_ && tape_->keeps_operands);
  }
  if (tape_->options.profile != nullptr) start_seconds_ = detail::seconds_now();
}

const Var& Forward::var(std::size_t input) const {
  if (input >= inputs_.size()) {
    fail<ValueError>("there is no input {}: the op has {}", input, inputs_.size());
  }
  return *inputs_[input];
}

void* Forward::allocate(std::size_t size, std::size_t alignment) {
  return tape_->op_memory.front().allocate(size, alignment);
}

Rng& Forward::rng() const {
  if (tape_ == nullptr) fail<StateError>("its inputs are on no tape, so it has no random stream");
  return tape_->link.tape()->rng();
}

void Forward::begin_traced(detail::RecordedOp* copy, detail::Author author) {
  std::unique_ptr<detail::RecordedOp> owned_copy(copy);
  detail::TapeObserver* observer = detail::TapeObserver::current();
  if (observer != nullptr) observer->begin_op(name_, inputs_, std::move(owned_copy), author);
  observer_ = observer;
}

void Forward::end_unfinished() noexcept { observer_->end_failed_op(); }

void Forward::finish(detail::RecordedOp* op, std::span<Var> outputs) {
  const auto destroy = [](detail::RecordedOp* recorded) { recorded->~RecordedOp(); };
  std::unique_ptr<detail::RecordedOp, decltype(destroy)> unrecorded(op);

  for (const Var& output : outputs) {
    if (!output.defined()) fail<StateError>("its forward returned an undefined tensor");
  }
  assign_layouts(outputs);
  if (observer_ != nullptr) std::exchange(observer_, nullptr)->end_op(op, outputs);
  if (tape_ == nullptr) return;

  if (Profile* profile = tape_->options.profile) {
    for (const Var& output : outputs) synchronize(output.device());
    profile->add({std::string(name_), 1, detail::seconds_now() - start_seconds_, 0});
  }
  const auto first_output = static_cast<std::int32_t>(tape_->slots.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& value = outputs[i].value();
    if (tape_->options.check_finite) detail::require_finite(value, "output", i);
    const std::int32_t slot =
        op != nullptr ? tape_->add_slot(value, detail::Slot::Kind::result) : detail::untracked;
    TapeAccess::place(outputs[i], tape_->link, is_real(value.dtype()) ? slot : detail::untracked);
  }
  if (op == nullptr) return;

  const auto first_input = static_cast<std::int32_t>(tape_->inputs.size());
  for (const Var* input : inputs_) {
    const bool is_here = !input->tracked() || TapeAccess::link(*input) == tape_->link;
    tape_->inputs.push_back(is_here ? TapeAccess::slot(*input) : tape_->slot_of(*input));
  }
  const auto first_kept = needs_rule_ ? static_cast<std::int32_t>(tape_->kept.size()) : -1;
  if (needs_rule_) {
    const auto keep = [&](const Var& x) { tape_->kept.push_back({save(x.value()), x.layout()}); };
    for (const Var* input : inputs_) keep(*input);
    for (const Var& output : outputs) keep(output);
  }
  tape_->nodes.push_back({op, name_, first_input, static_cast<std::int32_t>(inputs_.size()),
                          first_output, static_cast<std::int32_t>(outputs.size()), tape_->scope,
                          first_kept});
  static_cast<void>(unrecorded.release());
}

}  // namespace autodiff
