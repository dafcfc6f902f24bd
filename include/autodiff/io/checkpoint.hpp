#pragma once

// Stopping a run and resuming it exactly.

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "autodiff/io/batching.hpp"
#include "autodiff/io/safetensors.hpp"
#include "autodiff/layers/model.hpp"
#include "autodiff/optim/optimizer.hpp"

namespace autodiff {

class LBFGS;

namespace detail {
class Archive;
struct TrackedRun;
}  // namespace detail

/// What identifies a run, so that another run's file is refused.
struct CheckpointOptions {
  /// What else decides the result of the run, such as its flags and a checksum of its data.
  Metadata settings = {};
};

/// Options of `Checkpoint::restore`.
struct RestoreOptions {
  /// Goes on with the program's settings and optimizer options, even if the file has others.
  bool allow_new_settings = false;
};

/// The state of a training run, and the file that keeps it. A run that is restored goes on exactly
/// as it would have, bit for bit. One thread uses it, between steps.
class Checkpoint {
 public:
  /// Tracks nothing yet, and does not touch the file.
  explicit Checkpoint(std::string path, CheckpointOptions options = {});

  /// Makes something part of the state. Throws ValueError if the name is empty, has a dot or is
  /// taken. A model brings its parameters; an optimizer its options, counts, moments, averages and
  /// any parameters that no tracked model has; batches their order and the batch reached.
  void track(const std::string& name, const Model& model);
  void track(const std::string& name, const Parameter& parameter);
  void track(const std::string& name, const Optimizer& optimizer);
  void track(const std::string& name, const LBFGS& optimizer);
  void track(const std::string& name, const schedule::Plateau& plateau);
  template <class... Collections>
  void track(const std::string& name, const Batches<Collections...>& batches) {
    track(name, batches.plan_);
  }

  /// Variables are tracked by reference, and must last as long as the run does. `restore` assigns
  /// to them, so copies of a tensor keep their elements; only the one handle to borrowed memory is
  /// filled in place. A tensor may be undefined or change its shape, and a string must be UTF-8.
  void track(const std::string& name, Rng& variable);
  void track(const std::string& name, Index& variable);
  void track(const std::string& name, double& variable);
  void track(const std::string& name, std::string& variable);
  void track(const std::string& name, Tensor& variable);

  /// Replaces the file, atomically and synced. Throws FileError; or StateError for a state that
  /// would not come back whole: averages in use, gradients that await a step, or a plateau schedule
  /// that is not tracked.
  void save() const;

  /// Sets all that is tracked, or returns false if there is no file. Throws FileError, naming the
  /// differences, if the file is damaged or is another run's; nothing has changed then.
  bool restore(const RestoreOptions& options = {}) const;

  /// The file that `save` writes and `restore` reads.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  struct Part {
    std::function<void(detail::Archive&, const std::string& name)> visit;
    bool is_optimizer = false;
  };

  void track(const std::string& name, const std::shared_ptr<detail::BatchPlan>& plan);
  void add(const std::string& name, Part part);
  void visit(detail::Archive& archive) const;

  std::string path_;
  CheckpointOptions options_;
  std::map<std::string, Part> parts_;
  std::shared_ptr<detail::TrackedRun> run_;
};

}  // namespace autodiff
