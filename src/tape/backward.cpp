// Gathering gradients: what an op's backprop may call.

#include <algorithm>

#include "core/access.hpp"
#include "kernels/accumulate.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/common_shape.hpp"
#include "ops/check.hpp"
#include "tape/state.hpp"

namespace autodiff {

using detail::Slot;

namespace {

bool is_writable(const Slot& slot) { return !slot.is_compact && is_sole_owner(slot.gradient); }

/// Broadcasts a gradient into a destination for the slot's.
void spread(const Tensor& gradient, Into destination, const Slot& slot) {
  destination = Check("backward").prepare("the gradient", destination, gradient, slot.shape);
  kernels<AccumulateKernels>(slot.device).accumulate(gradient, 1, destination);
}

}  // namespace

void detail::throw_changed_since_saved() {
  fail<StateError>(
      "a value that it saved for backward has been written to since (did an optimizer step "
      "first?)");
}

Into detail::TapeState::destination(std::int32_t slot_number) {
  Slot& slot = slots[slot_number];
  if (slot.kind == Slot::Kind::parameter) return parameters[slot.parameter].destination->dense();
  // Ops such as add hand one tensor to several inputs, so copy on write.
  if (slot.gradient.defined() && !is_writable(slot)) {
    Tensor whole;
    spread(slot.gradient, overwrite(whole), slot);
    slot.gradient = std::move(whole);
    slot.is_compact = false;
  }
  return add_to(slot.gradient);
}

void detail::TapeState::add_gradient(std::int32_t slot_number, const Tensor& gradient) {
  Slot& slot = slots[slot_number];
  const bool is_first = !slot.gradient.defined();
  if (slot.kind == Slot::Kind::parameter || (!is_first && is_writable(slot))) {
    return spread(gradient, destination(slot_number), slot);
  }
  if (is_first) {
    const bool is_compact = gradient.shape() != slot.shape;
    if (is_compact && !slot.takes_compact) return spread(gradient, overwrite(slot.gradient), slot);
    slot.gradient = gradient;
    slot.is_compact = is_compact;
    return;
  }
  Tensor sum = empty_like(gradient, common_shape({&gradient}, slot.gradient));
  kernels<ArithmeticKernels>(slot.device)
      .combine(Arithmetic::add, slot.gradient, gradient, overwrite(sum));
  slot.is_compact = sum.shape() != slot.shape;
  slot.gradient = std::move(sum);
}

std::int32_t Backward::slot(std::size_t input) const {
  const auto slots = tape_.inputs_of(node_);
  if (input >= slots.size()) {
    fail<ValueError>("there is no input {}: the op has {}", input, slots.size());
  }
  return slots[input];
}

bool Backward::wants(std::size_t input) const { return slot(input) != detail::untracked; }

const Shape& Backward::shape(std::size_t input) const {
  if (!wants(input)) fail<StateError>("input {} is a constant, so its shape was not kept", input);
  return tape_.slots[slot(input)].shape;
}

void Backward::add_grad(std::size_t input, Tensor gradient) {
  const std::int32_t number = slot(input);
  if (number == detail::untracked) return;
  const Slot& target = tape_.slots[number];
  detail::require_fit(gradient, target, input);
  const bool is_spare = target.claimed_by == &node_;
  const bool is_kept =
      is_spare || (target.kind != Slot::Kind::parameter && !target.gradient.defined());
  const auto is_viewed = [&](const Tensor& dy) {
    return dy.defined() && share_storage(dy, gradient);
  };
  if (is_kept && std::ranges::none_of(dy_, is_viewed)) gradient = owned(std::move(gradient));
  if (is_spare) {
    tape_.spare_gradients.push_back({number, input, gradient});
  } else {
    tape_.add_gradient(number, gradient);
  }
}

Into Backward::grad(std::size_t input) {
  const std::int32_t number = slot(input);
  if (number == detail::untracked) return {};
  if (std::exchange(tape_.slots[number].claimed_by, &node_) != &node_) {
    return tape_.destination(number);
  }
  tape_.spare_gradients.push_back({number, input, Tensor()});
  return overwrite(tape_.spare_gradients.back().gradient);
}

Into Backward::grad_rows(std::size_t input, const Tensor& indices) {
  if (!wants(input)) return {};
  Slot& target = tape_.slots[slot(input)];
  if (target.kind == Slot::Kind::parameter && target.claimed_by != &node_) {
    target.claimed_by = &node_;
    const auto& used = tape_.parameters[target.parameter];
    return used.destination->at_rows(used.parameter.value(), indices);
  }
  Tensor& gradient = *grad(input).tensor;
  if (!gradient.defined()) gradient = zeros(target.shape, target.dtype, target.device);
  return add_to(gradient);
}

}  // namespace autodiff
