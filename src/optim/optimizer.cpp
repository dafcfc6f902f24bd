// An optimizer's groups, and the swap of its averages. The step is in step.cpp.

#include "autodiff/optim/optimizer.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "optim/settings.hpp"
#include "optim/state.hpp"
#include "tape/gradient.hpp"

namespace autodiff {

using detail::OptimizerSlot;
using detail::ParameterAccess;

Optimizer::Optimizer(detail::Method method, const std::vector<Parameter>& parameters,
                     const OptimizerOptions& options)
    : state_(std::make_shared<detail::OptimizerState>()) {
  state_->method = method;
  add_group(parameters, options);
}

detail::OptimizerState& Optimizer::state() const {
  if (!state_) fail<StateError>("the optimizer has been moved from");
  return *state_;
}

void Optimizer::add_group(const std::vector<Parameter>& parameters,
                          const OptimizerOptions& options) {
  auto& self = state();
  const Check check(self.name());
  detail::OptimizerGroup group{options, options};
  detail::for_each_option([&](std::string_view /*name*/, auto option) {
    if (self.groups.empty() || (options.*option).given()) return;
    group.options.*option = self.groups.front().options.*option;
  });
  detail::check_options_apply(check, self.method, group.options);
  [[maybe_unused]] const detail::StepSettings validated(check, group.options, self.steps);

  std::vector<OptimizerSlot> slots = self.slots;
  std::unordered_map<const detail::ParameterState*, std::size_t> positions;
  for (const OptimizerSlot& slot : slots) {
    positions.emplace(&ParameterAccess::state(slot.parameter), positions.size());
  }
  for (const Parameter& parameter : parameters) {
    if (!parameter.defined()) check.fail<StateError>("a parameter is undefined");
    const auto [entry, is_new] =
        positions.emplace(&ParameterAccess::state(parameter), slots.size());
    if (is_new) slots.push_back({.parameter = parameter});
    slots[entry->second].group = self.groups.size();
    check.same_device("a parameter", parameter.value(), slots.front().parameter.value());
  }
  if (group.options.average) {
    for (const Parameter& parameter : parameters) ParameterAccess::follow(parameter, state_);
  }
  self.groups.push_back(std::move(group));
  self.slots = std::move(slots);
}

void Optimizer::zero_grad() {
  for (const OptimizerSlot& slot : state().slots) slot.parameter.zero_grad();
}

void Optimizer::to(Device device) {
  auto& self = state();
  if (self.averages_in_use) {
    Check(self.name()).fail<StateError>("cannot move while the averages are in use");
  }
  std::vector<OptimizerSlot> slots = self.slots;
  std::vector<Parameter> parameters;
  for (OptimizerSlot& slot : slots) {
    parameters.push_back(slot.parameter);
    for (Tensor* kept : {&slot.m, &slot.v, &slot.average.values, &slot.average.row_clocks}) {
      if (kept->defined()) *kept = kept->to(device);
    }
  }
  ParameterAccess::move(parameters, device);
  self.slots = std::move(slots);
}

Index Optimizer::steps() const { return state().steps; }

Tensor Optimizer::average(const Parameter& parameter) const {
  const OptimizerSlot* slot = state().slot_of(parameter);
  if (slot == nullptr) {
    Check(state().name()).fail<ValueError>("parameter '{}' is not among its own", parameter.name());
  }
  return slot->raw_weights.defined() ? parameter.value().clone()
                                     : slot->average.read(parameter.value());
}

OptimizerSlot* detail::OptimizerState::slot_of(const Parameter& parameter) {
  const auto slot = std::ranges::find(slots, parameter, &OptimizerSlot::parameter);
  return slot == slots.end() ? nullptr : &*slot;
}

// While the averages are in use, what is written lasts only until the raw weights return.
void detail::OptimizerState::assigning(const Parameter& parameter, const Tensor& values) {
  OptimizerSlot* slot = slot_of(parameter);
  if (slot == nullptr || slot->raw_weights.defined()) return;
  slot->average.restart_where_changed(parameter.value(), values);
}

void detail::OptimizerState::loaded(const Parameter& parameter) noexcept {
  OptimizerSlot* slot = slot_of(parameter);
  if (slot != nullptr && !slot->raw_weights.defined()) slot->average = {};
}

AveragesScope Optimizer::use_averages() {
  auto& self = state();
  const Check check(self.name());
  if (self.averages_in_use) check.fail<StateError>("the averages are in use already");
  if (std::none_of(self.groups.begin(), self.groups.end(),
                   [](const auto& group) -> bool { return group.options.average; })) {
    check.fail<StateError>("there are no averages to use: set the option .average");
  }
  AveragesScope scope(state_);  // undoes the swaps so far, if memory runs out
  self.averages_in_use = true;
  for (OptimizerSlot& slot : self.slots) {
    if (slot.parameter.frozen() || !slot.average.values.defined()) continue;
    slot.raw_weights = slot.parameter.value().clone();
    Tensor& weights = ParameterAccess::state(slot.parameter).value;
    weights.copy_from(slot.average.read(weights));
  }
  return scope;
}

AveragesScope::~AveragesScope() {
  if (!state_) return;
  for (OptimizerSlot& slot : std::views::reverse(state_->slots)) {
    const Tensor raw = std::exchange(slot.raw_weights, {});
    try {
      if (raw.defined()) ParameterAccess::state(slot.parameter).value.copy_from(raw);
    } catch (const DeviceError&) {
      // The device is lost, and the weights with it. Its next use throws again.
    }
  }
  state_->averages_in_use = false;
}

}  // namespace autodiff
