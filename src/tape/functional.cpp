#include "autodiff/tape/functional.hpp"

#include "ops/check.hpp"
#include "tape/state.hpp"

namespace autodiff::detail {
namespace {

[[noreturn]] void refuse_nesting(std::string_view cause) {
  fail<StateError>("grad: {}, and one grad inside another is not supported", cause);
}

/// Whether any gradient flows back from the function's result.
bool reaches_arguments(const Tape& tape, const Var& y) {
  Check("grad").real("the function's result", y.value());
  if (y.tracked() && &y.tape() != &tape) refuse_nesting("the result is tracked by another tape");
  if (TapeAccess::state(tape).held_a_parameter && training_tapes() > 0) {
    refuse_nesting("the function uses trainable parameters while another tape is recording");
  }
  return y.tracked();
}

}  // namespace

void hold_parameters_constant(Tape& tape) {
  TapeState& state = TapeAccess::state(tape);
  state.parameters_are_constant = true;
  state.update_census();
}

Var watch(Tape& tape, const Var& argument) {
  if (argument.tracked()) refuse_nesting("an argument is tracked by another tape");
  return tape.variable(argument);
}

void fill_gradients(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results) {
  if (y.value().size() != 1) {
    fail<ShapeError>("grad: the function's result is {}; reduce it to one element, or use jacobian",
                     y.shape());
  }
  const bool flows = reaches_arguments(tape, y);
  if (flows) tape.backward(y);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    results[i] = flows ? tape.grad(xs[i]) : zeros_like(xs[i].value());
  }
}

void fill_jacobians(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results) {
  for (std::size_t i = 0; i < xs.size(); ++i) {
    std::vector<Index> sizes(y.shape().begin(), y.shape().end());
    sizes.insert(sizes.end(), xs[i].shape().begin(), xs[i].shape().end());
    results[i] = zeros(Shape(sizes), xs[i].dtype(), xs[i].device());
  }
  if (!reaches_arguments(tape, y)) return;
  const Index count = y.value().size();
  for (Index element = 0; element < count; ++element) {
    const Tensor seed = zeros_like(y.value());
    seed.reshape({count}).rows(element, element + 1).fill(1);
    tape.backward(y, seed, {.retain = true});
    for (std::size_t i = 0; i < xs.size(); ++i) {
      Tensor row = results[i].reshape({count, xs[i].value().size()}).rows(element, element + 1);
      row.copy_from(tape.grad(xs[i]).reshape(row.shape()));
    }
  }
}

}  // namespace autodiff::detail
