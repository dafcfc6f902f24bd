#include "tape/lean_gradients.hpp"

#include "autodiff/core/create.hpp"
#include "core/access.hpp"
#include "tape/state.hpp"

namespace autodiff {
namespace {

using detail::Slot;
using detail::TapeAccess;

std::int32_t slot_of_input(const Backward& call, std::size_t input) {
  return TapeAccess::state(call).inputs_of(TapeAccess::node(call))[input];
}

}  // namespace

void detail::allow_compact_gradient(const Var& y) {
  TapeAccess::state(y.tape()).slots[TapeAccess::slot(y)].takes_compact = true;
}

const Shape& output_shape(const Backward& call) {
  return TapeAccess::state(call).slots[TapeAccess::node(call).first_output].shape;
}

void add_compact_grad(Backward& call, std::size_t input, const Tensor& gradient) {
  TapeAccess::state(call).add_gradient(slot_of_input(call, input), gradient);
}

Into prepared_grad(Backward& call, std::size_t input) {
  const Into into = call.grad(input);
  if (into && !into.tensor->defined()) {
    const Slot& slot = TapeAccess::state(call).slots[slot_of_input(call, input)];
    *into.tensor = empty(slot.shape, slot.dtype, slot.device);
  }
  return into;
}

Into grad_in_place_of(const Tensor& dy, Backward& call, std::size_t input) {
  const std::int32_t number = slot_of_input(call, input);
  if (number == detail::untracked) return {};
  Slot& slot = TapeAccess::state(call).slots[number];
  if (slot.gradient.defined() || slot.kind == Slot::Kind::parameter || !is_sole_owner(dy) ||
      dy.shape() != slot.shape) {
    return prepared_grad(call, input);
  }
  slot.gradient = dy;
  return overwrite(slot.gradient);
}

bool is_same_input(const Backward& call, std::size_t first, std::size_t second) {
  const std::int32_t number = slot_of_input(call, first);
  return number != detail::untracked && number == slot_of_input(call, second);
}

}  // namespace autodiff
