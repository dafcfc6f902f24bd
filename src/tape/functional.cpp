#include "autodiff/tape/functional.hpp"

#include "ops/check.hpp"

namespace autodiff::detail {
namespace {

[[noreturn]] void refuse_nesting() {
  fail<StateError>(
      "grad: a value is tracked by another tape, and one grad inside another is not supported; to "
      "treat it as a constant, pass its value()");
}

/// Whether any gradient flows back from the function's result.
bool reaches_arguments(const Tape& tape, const Var& y) {
  Check("grad").real("the function's result", y.value());
  if (y.tracked() && &y.tape() != &tape) refuse_nesting();
  return y.tracked();
}

}  // namespace

Var watch(Tape& tape, const Var& argument) {
  if (argument.tracked()) refuse_nesting();
  return tape.variable(argument);
}

void fill_gradients(Tape& tape, const Var& y, std::span<const Var> xs, std::span<Tensor> results) {
  if (y.value().size() != 1) {
    fail<ShapeError>("grad: the function's result is {}; reduce it to one element, or use jacobian",
                     y.shape());
  }
  const bool flows = reaches_arguments(tape, y);
  Gradients discarded;  // so that parameters which the function uses keep their own
  if (flows) tape.backward(y, {.into = &discarded});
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
  Gradients discarded;
  for (Index element = 0; element < count; ++element) {
    const Tensor seed = zeros_like(y.value());
    seed.reshape({count}).rows(element, element + 1).fill(1);
    tape.backward(y, seed, {.retain = true, .into = &discarded});
    for (std::size_t i = 0; i < xs.size(); ++i) {
      Tensor row = results[i].reshape({count, xs[i].value().size()}).rows(element, element + 1);
      row.copy_from(tape.grad(xs[i]).reshape(row.shape()));
    }
  }
}

}  // namespace autodiff::detail
