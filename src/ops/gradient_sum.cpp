#include "ops/gradient_sum.hpp"

#include "ops/broadcast.hpp"

namespace autodiff {
namespace {

void require_number(std::string_view what, std::size_t number, std::size_t count) {
  if (number >= count) fail<ValueError>("there is no {} {}: the op has {}", what, number, count);
}

}  // namespace

// Without layouts, which two rules need not agree on.
void detail::GradientSum::add(const Var& gradient) {
  sum_ = sum_.defined() ? sum_ + gradient.with_layout({}) : gradient.with_layout({});
}

void detail::GradientSum::add(std::unique_ptr<DeferredGradient> gradient) {
  for (const auto& earlier : deferred_) {
    if (earlier->absorb(*gradient)) return;
  }
  deferred_.push_back(std::move(gradient));
}

Var detail::GradientSum::take() {
  for (const auto& gradient : std::exchange(deferred_, {})) add(gradient->total());
  return std::exchange(sum_, {});
}

const Var& RuleCall::input(std::size_t number) const {
  require_number("input", number, inputs_.size());
  return inputs_[number];
}

const Var& RuleCall::output(std::size_t number) const {
  require_number("output", number, outputs_.size());
  return outputs_[number];
}

bool Tangents::has(std::size_t input) const {
  require_number("input", input, tangents_.size());
  return tangents_[input].defined();
}

Var Tangents::tangent(std::size_t input) const {
  // `with_layout` is not an op, so the layout may have changed since the tangent was made.
  if (has(input)) return tangents_[input].with_layout(inputs_[input].layout());
  const Var& still = inputs_[input];
  return still.defined() ? Var(zeros_like(still.value())).with_layout(still.layout()) : Var();
}

bool Adjoints::wants(std::size_t input) const {
  require_number("input", input, sums_.size());
  return sums_[input] != nullptr;
}

void Adjoints::add_grad(std::size_t input, const Var& gradient) {
  if (!wants(input) || !gradient.defined()) return;
  const Var& x = inputs_[input];
  if (gradient.dtype() != x.dtype() || gradient.device() != x.device()) {
    fail<TypeError>("its rule gave a {} gradient on {} for input {}, which is {} on {}",
                    gradient.dtype(), gradient.device(), input, x.dtype(), x.device());
  }
  if (!broadcasts_to(x.shape(), gradient.shape())) {
    fail<ShapeError>("its rule gave a gradient of {} for input {}, which is {}", gradient.shape(),
                     input, x.shape());
  }
  sums_[input]->add(sum_to(gradient, x.shape()));
}

}  // namespace autodiff
