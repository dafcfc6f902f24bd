#include "autodiff/io/checkpoint.hpp"

#include "autodiff/optim/lbfgs.hpp"
#include "io/archive.hpp"
#include "io/batch_progress.hpp"
#include "io/file.hpp"
#include "io/header.hpp"

namespace autodiff {

using detail::Archive;
using Name = const std::string&;

Checkpoint::Checkpoint(std::string path, CheckpointOptions options)
    : path_(std::move(path)),
      options_(std::move(options)),
      run_(std::make_shared<detail::TrackedRun>()) {}

void Checkpoint::add(Name name, Part part) {
  if (name.empty() || name.find('.') != name.npos) {
    fail<ValueError>("checkpoint: the name {} is empty or has a dot", quoted_name(name));
  }
  if (!parts_.emplace(name, std::move(part)).second) {
    fail<ValueError>("checkpoint: the name {} is taken", quoted_name(name));
  }
}

void Checkpoint::track(Name name, const Model& model) {
  add(name, {[model](Archive& archive, Name key) {
        for (const auto& [path, parameter] : model.named_parameters()) {
          archive.parameter(fmt::format("{}.{}", key, path), parameter);
        }
      }});
}

// Stored as a tensor variable is, so that a program may change from one to the other.
void Checkpoint::track(Name name, const Parameter& parameter) {
  add(name, {[parameter](Archive& archive, Name key) {
        archive.text(key, "tensor");
        archive.value_of(key, parameter);
      }});
}

void Checkpoint::track(Name name, const Optimizer& optimizer) {
  add(name,
      {[optimizer](Archive& archive, Name key) { archive_optimizer(archive, key, optimizer); },
       true});
  run_->has_optimizer = true;
}

void Checkpoint::track(Name name, const LBFGS& optimizer) {
  add(name,
      {[optimizer](Archive& archive, Name key) { archive_lbfgs(archive, key, optimizer); }, true});
  run_->has_optimizer = true;
}

void Checkpoint::track(Name name, const schedule::Plateau& plateau) {
  add(name, {[plateau](Archive& archive, Name key) {
        archive.plateaus.push_back(to_string(plateau));
        auto& [best, stalls, reductions] = plateau.state();
        archive.set(best, archive.number(key + ".best", best));
        archive.set(stalls, archive.count(key + ".stalls", stalls));
        archive.set(reductions, archive.count(key + ".reductions", reductions));
      }});
}

void Checkpoint::track(Name name, const std::shared_ptr<detail::BatchPlan>& plan) {
  add(name, {[plan](Archive& archive, Name key) {
        archive.fixed(key + ".items", std::to_string(plan->items()));
        archive.fixed(key + ".batches", std::to_string(plan->size()));
        archive.fixed(key + ".shuffle", plan->shuffle_ ? "true" : "false");
        archive.set(plan->rng_, Rng::from_state(archive.number(key + ".rng", plan->rng_.state())));
        const auto [pass, batch] = plan->progress_->resume_point();
        const detail::BatchProgress::Position stored{
            archive.count(key + ".pass", pass), archive.count(key + ".batch", batch, plan->size())};
        archive.then([plan, stored] { plan->progress_->seek(stored); });
      }});
  plan->progress_->kept_by(run_);
}

void Checkpoint::track(Name name, Rng& variable) {
  add(name, {[&variable](Archive& archive, Name key) {
        archive.set(variable, Rng::from_state(archive.number(key, variable.state())));
      }});
}

void Checkpoint::track(Name name, Index& variable) {
  add(name, {[&variable](Archive& archive, Name key) {
        archive.set(variable, archive.number(key, variable));
      }});
  run_->counts.push_back(&variable);
}

void Checkpoint::track(Name name, double& variable) {
  add(name, {[&variable](Archive& archive, Name key) {
        archive.set(variable, archive.number(key, variable));
      }});
}

void Checkpoint::track(Name name, std::string& variable) {
  add(name, {[&variable](Archive& archive, Name key) {
        archive.set(variable, archive.text(key, variable));
      }});
}

void Checkpoint::track(Name name, Tensor& variable) {
  add(name, {[&variable](Archive& archive, Name key) {
        archive.text(key, "tensor");  // tells an undefined tensor from one that was not tracked
        archive.tensor(key, variable, std::nullopt);
      }});
}

void Checkpoint::visit(Archive& archive) const {
  for (const auto& [key, value] : options_.settings) archive.setting(key, value);
  for (const bool optimizers : {false, true}) {
    for (const auto& [name, part] : parts_) {
      if (part.is_optimizer == optimizers) part.visit(archive, name);
    }
  }
}

void Checkpoint::save() const {
  Archive archive;
  visit(archive);
  archive.write(path_);
}

bool Checkpoint::restore(const RestoreOptions& options) const {
  if (is_absent(path_)) return false;
  const ModelFile file(path_);
  Archive archive(file, options);
  visit(archive);
  archive.commit();
  return true;
}

}  // namespace autodiff
