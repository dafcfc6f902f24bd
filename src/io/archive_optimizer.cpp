#include <algorithm>

#include "io/archive.hpp"
#include "io/header.hpp"
#include "optim/settings.hpp"
#include "optim/state.hpp"

namespace autodiff::detail {
namespace {

// A plateau keeps its scores outside the optimizer, which sees only its description.
void require_tracked_plateaus(const Archive& archive, const std::string& key,
                              std::string_view schedule) {
  for (std::size_t at = 0; (at = schedule.find("plateau(", at)) != schedule.npos; ++at) {
    const auto starts_here = [&](const auto& known) {
      return schedule.substr(at).starts_with(known);
    };
    if (std::any_of(archive.plateaus.begin(), archive.plateaus.end(), starts_here)) continue;
    fail<StateError>("checkpoint: {} follows a plateau schedule, which must be tracked too", key);
  }
}

std::string described(const Schedule& schedule) { return to_string(schedule); }
std::string described(DecayMode mode) { return mode == DecayMode::l2 ? "l2" : "decoupled"; }
std::string described(ClipMode mode) { return mode == ClipMode::global ? "global" : "per_tensor"; }
template <std::integral T>
std::string described(Option<T> value) {
  return fmt::format("{}", T{value});
}

// In release 1.0.0 a group inherited nothing. Where the file shows that of a run, it goes on so.
void archive_group(Archive& archive, const std::string& prefix, OptimizerGroup& group) {
  OptimizerOptions options = group.options;
  for_each_option([&](const char* name, auto option) {
    const auto& given = group.given.*option;
    if (archive.insists_on(prefix + name, described(given))) options.*option = given;
    const std::string description = described(options.*option);
    require_tracked_plateaus(archive, prefix + name, description);
    archive.setting(prefix + name, description);
  });
  archive.set(group.options, std::move(options));
}

void archive_average(Archive& archive, const std::string& prefix, MovingAverage& average,
                     const Archive::Fit& weights) {
  const double log_decay = archive.number(prefix + "log_decay", average.log_decay);
  archive.set(average.log_decay, log_decay);
  const bool has_values = archive.tensor(prefix + "average", average.values, weights);
  const bool has_clocks =
      weights.shape.rank() > 0 &&
      archive.tensor(prefix + "row_clocks", average.row_clocks,
                     Archive::Fit{{weights.shape[0]}, DType::f64, weights.device});
  if (!(log_decay <= 0) || (!has_values && (log_decay != 0 || has_clocks))) {
    archive.refuse_value(prefix + "log_decay");
  }
}

void archive_slot(Archive& archive, const std::string& prefix, OptimizerSlot& slot) {
  if (archive.key_of(slot.parameter).empty()) archive.parameter(prefix + "value", slot.parameter);
  const std::string key = archive.key_of(slot.parameter);
  if (!archive.restoring() && slot.parameter.has_grad() && !slot.parameter.frozen()) {
    fail<StateError>("checkpoint: {} has a gradient that awaits a step; step or zero_grad first",
                     quoted_name(key));
  }
  archive.fixed(prefix + "parameter", key);
  archive.setting(prefix + "group", std::to_string(slot.group));
  archive.set(slot.updates, archive.count(prefix + "updates", slot.updates));
  const Tensor& value = slot.parameter.value();
  const Archive::Fit weights{value.shape(), value.dtype(), value.device()};
  archive.tensor(prefix + "m", slot.m, weights);
  archive.tensor(prefix + "v", slot.v, weights);
  archive_average(archive, prefix, slot.average, weights);
}

}  // namespace

void archive_optimizer(Archive& archive, const std::string& name, const Optimizer& optimizer) {
  OptimizerState& state = OptimizerAccess::state(optimizer);
  if (state.averages_in_use) {
    fail<StateError>("checkpoint: the averages of {} are in use", quoted_name(name));
  }
  archive.fixed(name + ".method", std::string(state.name()));
  archive.set(state.steps, archive.count(name + ".steps", state.steps));
  for (std::size_t i = 0; i < state.groups.size(); ++i) {
    archive_group(archive, fmt::format("{}.group.{}.", name, i), state.groups[i]);
  }
  for (std::size_t i = 0; i < state.slots.size(); ++i) {
    archive_slot(archive, fmt::format("{}.{}.", name, i), state.slots[i]);
  }
}

}  // namespace autodiff::detail
