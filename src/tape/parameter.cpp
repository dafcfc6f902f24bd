#include "autodiff/tape/parameter.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "autodiff/ops/accumulate.hpp"
#include "core/access.hpp"
#include "core/int8_weights.hpp"
#include "ops/check.hpp"
#include "tape/gradient.hpp"
#include "tape/observer.hpp"

namespace autodiff {

using detail::ParameterAccess;

namespace {

bool have_same_bytes(const Tensor& a, const Tensor& b) {
  const Tensor first = a.to(Device::cpu()), second = b.to(Device::cpu());
  return std::ranges::equal(first.bytes(), second.bytes());
}

}  // namespace

struct Gradients::State {
  struct Entry {
    Parameter parameter;
    detail::Gradient gradient;
  };
  std::unordered_map<const detail::ParameterState*, Entry> entries;
};

detail::ParameterState& ParameterAccess::state(const Parameter& parameter) {
  if (!parameter.defined()) fail<StateError>("the parameter is undefined");
  if (detail::TapeObserver* observer = detail::TapeObserver::current()) {
    observer->uses(&parameter.watched_);
    observer->uses(&parameter.state_->frozen);
    observer->uses_parameter();
  }
  return *parameter.state_;
}

detail::Gradient& ParameterAccess::gradient(const Parameter& parameter, Gradients* set) {
  cannot_be_replayed("reads or changes a parameter's gradient; call backward outside it");
  if (set == nullptr) return state(parameter).gradient;
  if (!set->state_) set->state_ = std::make_unique<Gradients::State>();
  auto& entry = set->state_->entries[&state(parameter)];
  entry.parameter = parameter;
  return entry.gradient;
}

void ParameterAccess::follow(const Parameter& parameter,
                             const std::shared_ptr<ParameterFollower>& follower) {
  auto& followers = state(parameter).followers;
  std::erase_if(followers,
                [&](const auto& each) { return each.expired() || each.lock() == follower; });
  followers.emplace_back(follower);
}

void ParameterAccess::load(const Parameter& parameter, const Tensor& values) {
  Tensor& own = state(parameter).value;
  // A checkpoint has no scales, but a weight to which it gives the same values stays quantized.
  const bool stays = int8::scales_of(own).defined() && have_same_bytes(own, values);
  Tensor scales = int8::scales_of(stays ? own : values);
  own.copy_from(values);
  if (scales.defined()) {
    int8::set_scales(own, std::move(scales));
    detail::note_change(&state(parameter).frozen, detail::Change::assigned);  // to be traced again
  }
  for (const auto& each : state(parameter).followers) {
    if (const auto follower = each.lock()) follower->loaded(parameter);
  }
}

void ParameterAccess::move(std::span<const Parameter> parameters, Device device) {
  std::vector<std::tuple<ParameterState*, Tensor, Gradient>> copies;
  for (const Parameter& parameter : parameters) {
    ParameterState& own = state(parameter);
    if (own.value.device() == device) continue;
    copies.emplace_back(&own, int8::moved(own.value, device), own.gradient.to(device));
  }
  for (auto& [own, value, gradient] : copies) {
    own->value = std::move(value);
    own->gradient = std::move(gradient);
  }
}

Parameter::Parameter(Tensor value, std::string name) {
  Check("Parameter").real("the value", value);
  state_ = std::make_shared<detail::ParameterState>();
  state_->value = owned(std::move(value));
  state_->name = std::move(name);
}

const std::string& Parameter::name() const { return ParameterAccess::state(*this).name; }

const Tensor& Parameter::value() const { return ParameterAccess::state(*this).value; }

void Parameter::assign(const Tensor& values) const {
  const Check check("assign");
  check.dtype("the new value", values, value().dtype());
  check.like("the new value", values, value());
  for (const auto& each : state_->followers) {
    if (const auto follower = each.lock()) follower->assigning(*this, values);
  }
  state_->value.copy_from(values);
}

void Parameter::to(Device device) const { ParameterAccess::move({this, 1}, device); }

bool Parameter::has_grad() const { return ParameterAccess::gradient(*this).sum().defined(); }

Tensor Parameter::grad() const { return ParameterAccess::gradient(*this).copy(value()); }

void Parameter::add_grad(const Tensor& gradient) const {
  Check("add_grad").like("the gradient", gradient, value());
  AccumulateOps::accumulate(gradient, ParameterAccess::gradient(*this).dense());
}

void Parameter::zero_grad() const { ParameterAccess::gradient(*this).clear(); }

bool Parameter::frozen() const { return ParameterAccess::state(*this).frozen; }

void Parameter::freeze(bool frozen) const {
  bool& flag = ParameterAccess::state(*this).frozen;
  if (std::exchange(flag, frozen) != frozen) detail::note_change(&flag, detail::Change::assigned);
}

Gradients::Gradients() = default;
Gradients::Gradients(Gradients&&) noexcept = default;
Gradients& Gradients::operator=(Gradients&&) noexcept = default;
Gradients::~Gradients() = default;

Tensor Gradients::grad(const Parameter& parameter) const {
  cannot_be_replayed("reads a set of gradients");
  if (state_) {
    const auto found = state_->entries.find(&ParameterAccess::state(parameter));
    if (found != state_->entries.end()) return found->second.gradient.copy(parameter.value());
  }
  return zeros_like(parameter.value());
}

void Gradients::flush() {
  if (!state_) return;
  for (auto& [key, entry] : state_->entries) {
    ParameterAccess::gradient(entry.parameter).add(entry.gradient);
    entry.gradient.clear();
  }
}

void Gradients::clear() {
  cannot_be_replayed("changes a set of gradients");
  if (!state_) return;
  for (auto& [key, entry] : state_->entries) entry.gradient.clear();
}

}  // namespace autodiff
