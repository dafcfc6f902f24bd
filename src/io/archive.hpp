#pragma once

// A checkpoint's contents. Each part of a run has one function that shows its fields to an Archive,
// which either writes them down or plans to overwrite them, so the two directions cannot disagree.

#include <charconv>
#include <functional>
#include <optional>

#include "autodiff/io/checkpoint.hpp"
#include "autodiff/io/save.hpp"
#include "core/fail.hpp"

namespace autodiff::detail {

struct ParameterState;

/// Far above any real count, and far enough below 2^63 that counting on cannot overflow.
inline constexpr Index max_count = Index{1} << 62;

class Archive {
 public:
  /// What a stored tensor must be, and where it goes.
  struct Fit {
    Shape shape;
    DType dtype;
    Device device;
  };

  /// For saving.
  Archive();

  /// For restoring. Throws FileError if the file is not a checkpoint that this version reads.
  Archive(const ModelFile& file, const RestoreOptions& options);

  [[nodiscard]] bool restoring() const { return file_ != nullptr; }

  /// A choice of the user's, which may differ on request.
  void setting(const std::string& key, const std::string& value);

  /// Whether the file has that value for a setting that has not been shown yet, and it must stay.
  [[nodiscard]] bool insists_on(const std::string& key, const std::string& value) const;

  /// A fact without which the rest of the state would mean something else.
  void fixed(const std::string& key, const std::string& value);

  /// These return what the file has or will have, and change nothing.
  std::string text(const std::string& key, const std::string& current);
  template <class Number>
  Number number(const std::string& key, Number current);
  Index count(const std::string& key, Index current, Index most = max_count);

  /// Overwrites `variable` with `value` if and when the whole file has been accepted.
  template <class T>
  void set(T& variable, T value) {
    then([&variable, value = std::move(value)]() mutable { variable = std::move(value); });
  }

  /// Runs an action, which must not throw, at that same time.
  void then(std::function<void()> action);

  /// Stores or restores a tensor that may be undefined, and returns whether the file has it.
  bool tensor(const std::string& key, Tensor& variable, const std::optional<Fit>& fit);

  /// The same for a parameter's value.
  bool value_of(const std::string& key, const Parameter& parameter);

  /// That, and whether it is frozen.
  void parameter(const std::string& key, const Parameter& parameter);

  /// The first key under which a parameter was shown; empty if it has not been.
  [[nodiscard]] std::string key_of(const Parameter& parameter) const;

  [[noreturn]] void refuse_value(const std::string& key) const;

  /// Ends saving.
  void write(const std::string& path);

  /// Ends restoring: throws if anything differs, or else reads the tensors and changes the run.
  void commit();

  /// The descriptions of the plateau schedules that have been shown.
  std::vector<std::string> plateaus;

 private:
  struct Load {
    std::string key;
    Tensor* variable;
    Device device;
    Parameter owner;  // of the variable, if it is a parameter's value
    Tensor value;
  };

  /// When restoring, the file's value, if it has one.
  std::optional<std::string> exchange(const std::string& full_key, const std::string& value);
  void refuse_changes() const;

  const ModelFile* file_ = nullptr;
  RestoreOptions options_;
  TensorFile contents_;  // when restoring, the metadata that nothing has asked for yet
  std::map<std::string, const TensorInfo*> unclaimed_;
  std::map<const ParameterState*, std::string> parameter_keys_;
  std::vector<std::string> changed_settings_, misfits_, missing_;
  std::vector<Load> loads_;
  std::vector<std::function<void()>> actions_;
};

template <class Number>
Number Archive::number(const std::string& key, Number current) {
  const std::string digits = text(key, fmt::format("{}", current));  // the shortest that is exact
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, current);
  if (error != std::errc() || stop != end) refuse_value(key);
  return current;
}

/// Shows all of an optimizer, after any models and plateaus.
void archive_optimizer(Archive& archive, const std::string& name, const Optimizer& optimizer);
void archive_lbfgs(Archive& archive, const std::string& name, const LBFGS& optimizer);

}  // namespace autodiff::detail
