#include "tagger/training/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <sstream>

#include "autodiff/core/cuda.hpp"
#include "autodiff/core/runtime.hpp"
#include "tagger/metrics/metrics_log.hpp"
#include "tagger/training/best_epoch.hpp"
#include "tagger/training/data_audit.hpp"
#include "tagger/training/evaluate.hpp"
#include "tagger/training/run_files.hpp"
#include "tagger/training/starting_model.hpp"
#include "tagger/training/trainer.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

/// What a run reads.
struct Inputs {
  Corpus train;
  std::optional<Corpus> dev;
  TaggerModel model;
};

Inputs read_inputs(const TrainOptions& options, const TrainHooks& hooks) {
  std::optional<TaggerModel> earlier;
  if (!options.start_path.empty()) earlier = TaggerModel::load(options.start_path);
  const Column column = options.column.value_or(earlier ? earlier->column() : Column::upos);
  DataAudit audit, dev_audit;
  Corpus train =
      audit.read(options.train_path, {column, options.input, options.preset.recipe.joint > 0});
  std::ranges::for_each(audit.warnings(train), hooks.on_warning);
  TaggerModel model = starting_model(options, train, earlier);
  std::optional<Corpus> dev;
  if (!options.dev_path.empty()) {
    dev = dev_audit.read(options.dev_path, {model.column(), options.input});
    std::ranges::for_each(dev_audit.dev_warnings(*dev, model.tags(), audit), hooks.on_warning);
  }
  return {std::move(train), std::move(dev), std::move(model)};
}

std::string kernels_of(ad::Device device) {
  if (device.is_cpu()) return ad::instruction_set();
  const ad::CudaOptions options = ad::cuda_options();
  return fmt::format("CUDA{}{}", options.tf32 ? ", TF32" : "", options.cudnn ? ", cuDNN" : "");
}

// A job may well be resumed on another machine, so this is no reason to refuse.
void warn_of_other_kernels(std::string& kernels, ad::Device device, const TrainHooks& hooks) {
  const std::string before = std::exchange(kernels, kernels_of(device));
  if (before == kernels) return;
  hooks.on_warning(
      fmt::format("the run began with {} kernels and goes on with {}, so its rounding will differ",
                  before, kernels));
}

// After the last epoch the model matters more, and is small enough that it may still fit.
void save_after_epoch(const ad::Checkpoint& checkpoint, bool is_last, const TrainHooks& hooks) {
  try {
    checkpoint.save();
  } catch (const ad::FileError& error) {
    if (!is_last) throw;
    hooks.on_warning(error.what());
  }
}

ad::Metadata provenance(const TrainOptions& options, const Recipe& recipe, const Corpus& corpus) {
  std::string flags = fmt::format("--seed {}", options.seed);
  for (const auto& [flag, value] : recipe.settings()) {
    const bool is_switch = value == "true" || value == "false";
    flags += !is_switch        ? fmt::format(" {} {}", flag, value)
             : value == "true" ? " " + flag
                               : " --no-" + flag.substr(2);
  }
  return {{"trained on", fmt::format("{} sentences, {} words{}", corpus.words.size(),
                                     corpus.words.layout().rows(),
                                     options.start_path.empty() ? "" : ", after other data")},
          {"trained with", flags},
          {"preset", std::string(options.preset.name)},
          {"weights", recipe.average ? "averaged" : "last"}};
}

MetricsOptions metrics_options(const TrainOptions& options, const TrainHooks& hooks) {
  return {.metrics_path = options.metrics_path,
          .curves_path = options.curves_path,
          .title = std::filesystem::path(options.model_path).filename(),
          .other_files = {options.train_path, options.dev_path, options.vectors_path,
                          options.config_path, options.start_path, options.model_path,
                          options.checkpoint_path()},
          .on_warning = hooks.on_warning};
}

/// The recipe of the one process that the ranks together stand for.
Recipe shared_recipe(const TrainOptions& options, const Corpus& corpus) {
  Recipe recipe = options.preset.recipe;
  recipe.batch_sentences *= options.world.size();
  return recipe.for_data(corpus.words.size());
}

ad::Metadata agreed(ad::Metadata settings, const ad::World& world) {
  for (const auto& [name, value] : settings) world.check_same(name, value);
  return settings;
}

std::vector<EpochMetrics> from_json_lines(const std::string& text) {
  std::vector<EpochMetrics> epochs;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) epochs.push_back(from_json_line(line));
  return epochs;
}

class Run {
 public:
  Run(const TrainOptions& options, const TrainHooks& hooks)
      : options_(options),
        hooks_(hooks),
        log_(world_.is_root() ? metrics_options(options, hooks) : MetricsOptions{}),
        inputs_(read_inputs(options, hooks)),
        recipe_(shared_recipe(options, inputs_.train)),
        checkpoint_(
            options.checkpoint_path(),
            {agreed(run_settings(options, recipe_, inputs_.model, inputs_.train, inputs_.dev),
                    world_)}),
        trainer_(inputs_.model, inputs_.train, recipe_, options.seed, world_),
        best_(inputs_.model.network(), inputs_.dev && recipe_.keep_best) {
    if (inputs_.dev && world_.is_root()) evaluation_.emplace(inputs_.model, *inputs_.dev);
    checkpoint_.track("kernels", kernels_);
    checkpoint_.track("finished", finished_);
    checkpoint_.track("history", history_);
    trainer_.track_in(checkpoint_);
    best_.track_in(checkpoint_);
  }

  bool complete() {
    start();
    bool completed = false;
    try {
      completed = run_epochs();
    } catch (const ad::WorldError&) {
      if (world_.is_root()) save_unfinished();
      throw;
    }
    if (world_.is_root() && completed) save_model();
    if (world_.is_root() && !completed) save_unfinished();
    return completed;
  }

 private:
  void start() {
    if (options_.resume) {
      if (checkpoint_.restore()) log_.resume(from_json_lines(history_));
      warn_of_other_kernels(kernels_, options_.device, hooks_);
    } else if (world_.is_root()) {
      keep_unfinished_checkpoint(options_, hooks_);
    }
    const Position done = trainer_.done();
    world_.check_same("the checkpoint to resume from; all must see the same file",
                      fmt::format("{} {} {}", done.epochs, done.batches, history_));
    if (world_.is_root()) check_room(options_, inputs_.model, hooks_);
    hooks_.on_ready();
    hooks_.on_start(done, recipe_.epochs);
  }

  /// False if they were stopped.
  bool run_epochs() {
    while (finished_ == 0 && trainer_.done().epochs < recipe_.epochs) {
      std::optional<EpochMetrics> report = trainer_.run_epoch(hooks_.should_stop);
      if (!report) return false;
      world_.on_root([&] { end_epoch(*report); });
      finished_ = static_cast<Index>(world_.broadcast(static_cast<double>(finished_)));
    }
    return true;
  }

  void end_epoch(EpochMetrics& report) {
    if (evaluation_) {
      const auto averaged = trainer_.use_averages();
      report.dev = evaluation_->score();
      report.best = best_.offer(report.epoch, report.dev->headline());
    }
    const bool out_of_patience =
        evaluation_ && recipe_.patience > 0 && report.epoch - best_.last_gain() >= recipe_.patience;
    finished_ = out_of_patience || report.epoch == recipe_.epochs ? 1 : 0;
    remember(report);
    save_after_epoch(checkpoint_, finished_ != 0, hooks_);
    log_.add(report);
    hooks_.on_epoch(report);
  }

  // Unless the times are wanted, one run always leaves the same checkpoint.
  void remember(EpochMetrics metrics) {
    if (options_.metrics_path.empty()) {
      metrics.seconds = metrics.words_per_second = std::numeric_limits<double>::quiet_NaN();
    }
    history_ += to_json_line(metrics) + "\n";
  }

  void save_unfinished() {
    checkpoint_.save();
    hooks_.on_stopped();
  }

  void save_model() {
    const auto averaged = trainer_.use_averages();
    const Index last = trainer_.done().epochs;
    const Index epoch = best_.restore() ? best_.epoch() : last;
    ad::Metadata facts = provenance(options_, recipe_, inputs_.train);
    facts["epoch"] = fmt::format("{} of {}", epoch, last);
    inputs_.model.save(options_.model_path, facts);
    hooks_.on_saved(epoch, last);
  }

  const TrainOptions& options_;
  const TrainHooks& hooks_;
  const ad::World& world_ = options_.world;
  MetricsLog log_;
  const Inputs inputs_;
  const Recipe recipe_;
  ad::Checkpoint checkpoint_;
  Trainer trainer_;
  std::optional<Evaluation> evaluation_;
  BestEpoch best_;
  std::string kernels_ = kernels_of(options_.device);
  Index finished_ = 0;
  std::string history_;  // each epoch's metrics, as JSON lines
};

}  // namespace

bool train(const TrainOptions& options, const TrainHooks& hooks) {
  options.world.on_root([&] { check_destinations(options); });
  const TrainHooks silent{.on_ready = hooks.on_ready, .should_stop = hooks.should_stop};
  return Run(options, options.world.is_root() ? hooks : silent).complete();
}

}  // namespace tagger
