#include "io/archive.hpp"

#include <cstring>

#include "core/access.hpp"
#include "io/checksum.hpp"
#include "io/header.hpp"
#include "tape/gradient.hpp"

namespace autodiff::detail {
namespace {

constexpr const char* format_key = "checkpoint.format";
constexpr const char* format_version = "1";
constexpr const char* setting_prefix = "setting.";
constexpr const char* state_prefix = "state.";

std::string change(const std::string& key, const std::optional<std::string>& before,
                   const std::optional<std::string>& now) {
  const auto shown = [](const auto& value) { return value ? quoted_name(*value) : "not set"; };
  return fmt::format("{} was {} but is now {}", printable(key), shown(before), shown(now));
}

/// Memory that the user has lent to a variable is where the user wants its values.
bool is_destination(const Tensor& variable, const Tensor& value) {
  if (!variable.defined() || variable.shape() != value.shape() ||
      variable.dtype() != value.dtype()) {
    return false;
  }
  const TensorBlock& block = TensorAccess::block(variable);
  return block.borrowed && block.references.load() == 1;
}

}  // namespace

Archive::Archive() { contents_.metadata[format_key] = format_version; }

Archive::Archive(const ModelFile& file, const RestoreOptions& options)
    : file_(&file), options_(options), contents_{.metadata = file.metadata()} {
  const auto format = contents_.metadata.extract(format_key);
  if (format.empty()) fail<FileError>("{}: a safetensors file, but not a checkpoint", file.path());
  if (format.mapped() != format_version) {
    fail<FileError>(
        "{}: the checkpoint has format {} and needs a newer autodiff; this one reads {}",
        file.path(), printable(format.mapped()), format_version);
  }
  for (const TensorInfo& info : file.tensors()) unclaimed_[info.name] = &info;
}

std::optional<std::string> Archive::exchange(const std::string& full_key,
                                             const std::string& value) {
  if (restoring()) {
    auto stored = contents_.metadata.extract(full_key);
    return stored ? std::optional(std::move(stored.mapped())) : std::nullopt;
  }
  if (!contents_.metadata.emplace(full_key, value).second) {
    fail<ValueError>("checkpoint: two values are named {}", quoted_name(full_key));
  }
  return value;
}

void Archive::setting(const std::string& key, const std::string& value) {
  const auto stored = exchange(setting_prefix + key, value);
  if (stored != value) changed_settings_.push_back(change(key, stored, value));
}

bool Archive::insists_on(const std::string& key, const std::string& value) const {
  if (!restoring() || options_.allow_new_settings) return false;
  const auto stored = contents_.metadata.find(setting_prefix + key);
  return stored != contents_.metadata.end() && stored->second == value;
}

void Archive::fixed(const std::string& key, const std::string& value) {
  const std::string stored = text(key, value);
  if (stored != value) misfits_.push_back(change(key, stored, value));
}

std::string Archive::text(const std::string& key, const std::string& current) {
  const auto stored = exchange(state_prefix + key, current);
  if (!stored) missing_.push_back(key);
  return stored.value_or(current);
}

Index Archive::count(const std::string& key, Index current, Index most) {
  const Index value = number(key, current);
  if (value < 0 || value > most) refuse_value(key);
  return value;
}

void Archive::then(std::function<void()> action) {
  if (restoring()) actions_.push_back(std::move(action));
}

bool Archive::tensor(const std::string& key, Tensor& variable, const std::optional<Fit>& fit) {
  if (!restoring()) {
    if (variable.defined()) contents_.tensors.push_back({key, variable.to(Device::cpu())});
    return variable.defined();
  }
  const auto stored = unclaimed_.extract(key);
  if (stored.empty()) {
    set(variable, Tensor());
    return false;
  }
  const TensorInfo& info = *stored.mapped();
  if (fit && (info.shape != fit->shape || info.dtype != fit->dtype)) {
    misfits_.push_back(fmt::format("{} was {} {} but is now {} {}", printable(key), info.dtype,
                                   info.shape, fit->dtype, fit->shape));
  }
  const Device device = fit ? fit->device : variable.defined() ? variable.device() : Device::cpu();
  loads_.push_back({key, &variable, device});
  return true;
}

bool Archive::value_of(const std::string& key, const Parameter& parameter) {
  Tensor& value = ParameterAccess::state(parameter).value;
  if (!tensor(key, value, Fit{value.shape(), value.dtype(), value.device()})) {
    missing_.push_back(key);
    return false;
  }
  if (restoring()) loads_.back().owner = parameter;
  then([parameter] { parameter.zero_grad(); });
  return true;
}

void Archive::parameter(const std::string& key, const Parameter& parameter) {
  ParameterState& state = ParameterAccess::state(parameter);
  parameter_keys_.emplace(&state, key);
  if (!value_of(key, parameter)) return;
  set(state.frozen, count(key + ".frozen", state.frozen ? 1 : 0, 1) == 1);
}

std::string Archive::key_of(const Parameter& parameter) const {
  const auto found = parameter_keys_.find(&ParameterAccess::state(parameter));
  return found == parameter_keys_.end() ? "" : found->second;
}

void Archive::refuse_value(const std::string& key) const {
  if (!restoring()) fail<StateError>("checkpoint: {} has an impossible value", quoted_name(key));
  // A value may be out of range merely because it is another run's, which is the better message.
  refuse_changes();
  fail<FileError>("{}: the file is damaged: {} has an impossible value", file_->path(),
                  quoted_name(key));
}

void Archive::write(const std::string& path) {
  write_with_checksum(stored_tensors(contents_.tensors), contents_.metadata, path);
}

// Settings come first and alone, as what else differs is most likely their consequence.
void Archive::refuse_changes() const {
  const bool settings_differ = !changed_settings_.empty() && !options_.allow_new_settings;
  const auto& changes = settings_differ ? changed_settings_ : misfits_;
  if (changes.empty()) return;
  fail<FileError>("{}: the checkpoint is another run's: {}", file_->path(),
                  first_few(changes, "; "));
}

void Archive::commit() {
  std::vector<std::string> unused;
  for (const auto& [key, value] : contents_.metadata) {
    if (key.starts_with(setting_prefix)) {
      changed_settings_.push_back(change(key.substr(std::strlen(setting_prefix)), value, {}));
    } else if (key.starts_with(state_prefix)) {
      unused.push_back(key.substr(std::strlen(state_prefix)));
    }
  }
  for (const auto& entry : unclaimed_) unused.push_back(entry.first);
  if (!missing_.empty()) misfits_.push_back("the file lacks " + quoted_names(missing_));
  if (!unused.empty()) misfits_.push_back("this run does not track " + quoted_names(unused));
  refuse_changes();

  for (Load& load : loads_) load.value = file_->read(load.key).to(load.device);
  // Loading a parameter restarts its averages, so those of the file must come after.
  for (const Load& load : loads_) {
    if (load.owner.defined()) ParameterAccess::load(load.owner, load.value);
  }
  for (Load& load : loads_) {
    if (load.owner.defined()) continue;
    if (is_destination(*load.variable, load.value)) {
      load.variable->copy_from(load.value);
    } else {
      *load.variable = std::move(load.value);
    }
  }
  for (const auto& action : actions_) action();
}

}  // namespace autodiff::detail
