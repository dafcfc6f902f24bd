#include "transforms/linear.hpp"

#include <algorithm>

#include "ops/broadcast.hpp"
#include "ops/gradient_sum.hpp"
#include "tape/observer.hpp"

namespace autodiff::detail {
namespace {

/// An input of a recorded op, without its elements.
struct InputForm {
  InputForm(const Var& x, bool is_wanted) : layout(x.layout()), wanted(is_wanted) {
    if (x.defined() && is_real(x.dtype())) {
      real = Slot{x.shape(), x.dtype(), x.device(), Slot::Kind::result};
    }
  }

  std::optional<Slot> real;
  Layout layout;
  bool wanted;
};

/// In a trace, the op as it was before it ran: what it saved there belongs to that one call.
std::shared_ptr<RecordedOp> as_first_applied(const RecordedOp& op) {
  TapeObserver* observer = TapeObserver::current();
  return observer != nullptr ? observer->before_its_forward(op) : nullptr;
}

std::vector<InputForm> forms_of(const Adjoints& call) {
  std::vector<InputForm> forms;
  forms.reserve(call.inputs());
  for (std::size_t i = 0; i < call.inputs(); ++i) forms.emplace_back(call.input(i), call.wants(i));
  return forms;
}

/// The gradients of the wanted inputs, from a tape that holds this op alone.
std::vector<Tensor> run_backprop(RecordedOp& op, std::string_view name,
                                 std::span<const InputForm> inputs, std::span<const Tensor> dy) {
  const Tape scratch(Mode::infer);
  TapeState& tape = TapeAccess::state(scratch);
  for (const InputForm& input : inputs) {
    tape.inputs.push_back(input.wanted ? static_cast<std::int32_t>(tape.slots.size()) : untracked);
    if (input.wanted) tape.slots.push_back(*input.real);
  }
  const auto wanted = static_cast<std::int32_t>(tape.slots.size());
  for (const Tensor& gradient : dy) {
    const std::int32_t slot = tape.add_slot(gradient, Slot::Kind::result);
    if (is_real(gradient.dtype())) tape.slots[slot].gradient = gradient;
  }
  std::vector<Tensor> arriving;
  tape.visit({&op, name, 0, static_cast<std::int32_t>(inputs.size()), wanted,
              static_cast<std::int32_t>(dy.size()), -1, -1},
             arriving);
  std::vector<Tensor> gradients;
  for (const Slot& slot : std::span(tape.slots).first(wanted)) {
    gradients.push_back(slot.gradient.defined() ? slot.gradient
                                                : zeros(slot.shape, slot.dtype, slot.device));
  }
  return gradients;
}

/// dy with zeros for what is undefined, and a stand-in for each output that is not real.
std::vector<Var> every_dy(const RuleCall& call, std::span<const Var> dy) {
  std::vector<Var> all(dy.begin(), dy.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Tensor& output = call.output(i).value();
    if (!all[i].defined()) all[i] = is_real(output.dtype()) ? zeros_like(output) : output;
  }
  return all;
}

void deliver(Adjoints& call, std::span<const Var> of_wanted) {
  auto next = of_wanted.begin();
  for (std::size_t i = 0; i < call.inputs(); ++i) {
    if (call.wants(i)) call.add_grad(i, *next++);
  }
}

/// A linear op's backprop as an op: from dy, and then the inputs that are not real, to the
/// gradients of the wanted inputs.
struct TransposedOp {
  static constexpr auto rule = Rule::linear;
  std::string_view name;
  std::shared_ptr<RecordedOp> original;
  bool has_run;
  std::vector<InputForm> inputs;
  std::vector<Tensor> others;

  std::vector<Tensor> forward(Forward& call, std::span<const Tensor> given) {
    call.set_layout({});
    const auto reals = std::ranges::count_if(inputs, [](auto& x) { return x.real.has_value(); });
    others.assign(given.end() - (std::ssize(inputs) - reals), given.end());
    const auto dy = given.first(given.size() - others.size());
    return has_run ? run_backprop(*original, name, inputs, dy) : run_both_passes(dy);
  }

  [[nodiscard]] std::vector<Tensor> run_both_passes(std::span<const Tensor> dy) const {
    Tape tape(Mode::evaluate);
    std::vector<Var> wanted;
    for (const InputForm& x : inputs) {
      if (x.wanted) wanted.push_back(tape.variable(zeros(x.real->shape, x.real->dtype)));
    }
    std::vector<Seed> seeds;
    for (const Var& y : run_original(wanted)) seeds.push_back({y, dy[seeds.size()]});
    TapeAccess::state(tape).sweep(seeds, {});
    std::vector<Tensor> gradients(wanted.size());
    std::ranges::transform(wanted, gradients.begin(), [&](const Var& x) { return tape.grad(x); });
    return gradients;
  }

  void backprop(Backward& call, std::span<const Tensor> arriving) const {
    const std::vector<Var> results =
        run_original(std::vector<Var>(arriving.begin(), arriving.end()));
    for (std::size_t i = 0; i < results.size(); ++i) call.add_grad(i, results[i].value());
  }

  void adjoint(Adjoints& call, std::span<const Var> arriving) const {
    const std::vector<Var> results = run_original(arriving);
    for (std::size_t i = 0; i < results.size(); ++i) call.add_grad(i, results[i]);
  }

  [[nodiscard]] std::vector<Var> run_original(std::span<const Var> for_wanted) const {
    std::vector<Var> values;
    auto next = for_wanted.begin();
    auto other = others.begin();
    for (const InputForm& input : inputs) {
      Var value = input.wanted ? *next++ : input.real ? Var() : Var(*other++);
      if (input.real && !value.defined()) {
        value = zeros(input.real->shape, input.real->dtype, input.real->device);
      }
      TapeAccess::set_layout(value, input.layout);
      values.push_back(std::move(value));
    }
    std::vector<Var> results;
    original->rerun(values, results);
    return results;
  }
};

}  // namespace

std::vector<Var> linear_tangents(const RecordedOp& op, const Tangents& call) {
  std::vector<Var> inputs(call.inputs());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Var& x = call.input(i);
    inputs[i] = x.defined() && is_real(x.dtype()) ? call.tangent(i) : x;
  }
  std::vector<Var> outputs;
  const std::shared_ptr<RecordedOp> unrun = as_first_applied(op);
  (unrun ? *unrun : op).rerun(inputs, outputs);
  return outputs;
}

void linear_adjoints(const RecordedOp& op, std::string_view name, Adjoints& call,
                     std::span<const Var> dy) {
  const std::shared_ptr<RecordedOp> unrun = as_first_applied(op);
  TransposedOp transposed{name, unrun ? unrun : op.copy(), !unrun, forms_of(call)};
  std::vector<Var> given = every_dy(call, dy);
  for (std::size_t i = 0; i < call.inputs(); ++i) {
    if (!transposed.inputs[i].real) given.emplace_back(call.input(i).value());
  }
  deliver(call, apply_list(std::move(transposed), given));
}

void constant_adjoints(RecordedOp& op, std::string_view name, Adjoints& call,
                       std::span<const Var> dy) {
  std::vector<Tensor> arriving;
  for (const Var& gradient : every_dy(call, dy)) arriving.push_back(gradient.value());
  const std::vector<Tensor> gradients = run_backprop(op, name, forms_of(call), arriving);
  deliver(call, std::vector<Var>(gradients.begin(), gradients.end()));
}

Var fitted(const Var& tangent, const Var& value) {
  if (!tangent.defined()) return {};
  if (tangent.dtype() != value.dtype() || tangent.device() != value.device()) {
    fail<TypeError>("its rule gave a {} tangent on {} for an output that is {} on {}",
                    tangent.dtype(), tangent.device(), value.dtype(), value.device());
  }
  if (!broadcasts_to(tangent.shape(), value.shape())) {
    fail<ShapeError>("its rule gave a tangent of {} for an output of {}", tangent.shape(),
                     value.shape());
  }
  Var result = broadcast_to(tangent, value.shape());
  TapeAccess::set_layout(result, value.layout());
  return result;
}

}  // namespace autodiff::detail
