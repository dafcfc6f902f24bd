#include "tagger/training/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <memory>
#include <sstream>

#include "autodiff/core/cuda.hpp"
#include "autodiff/core/runtime.hpp"
#include "tagger/metrics/metrics_log.hpp"
#include "tagger/pretrained.hpp"
#include "tagger/training/best_epoch.hpp"
#include "tagger/training/evaluate.hpp"
#include "tagger/training/run_files.hpp"
#include "tagger/training/trainer.hpp"

namespace tagger {
namespace {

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

ad::Metadata provenance(const TrainOptions& options, const Recipe& recipe, const Corpus& corpus) {
  std::string flags = fmt::format("--seed {}", options.seed);
  for (const auto& [flag, value] : recipe.settings()) {
    const bool is_switch = value == "true" || value == "false";
    flags += !is_switch        ? fmt::format(" {} {}", flag, value)
             : value == "true" ? " " + flag
                               : " --no-" + flag.substr(2);
  }
  ad::Metadata facts{
      {"trained on",
       fmt::format("{} sentences, {} words{}", corpus.words.size(), corpus.words.layout().rows(),
                   options.start_path.empty() ? "" : ", after other data")},
      {"trained with", flags},
      {"preset", std::string(options.preset.name)},
      {"weights", recipe.average ? "averaged" : "last"}};
  if (!options.pretrained.empty()) facts["encoder"] = name_of_source(options.pretrained);
  return facts;
}

MetricsOptions metrics_options(const TrainOptions& options, const TrainHooks& hooks) {
  std::vector<std::string> others = options.input_paths();
  others.insert(others.end(), {options.start_path, options.model_path, options.checkpoint_path()});
  return {.metrics_path = options.metrics_path,
          .curves_path = options.curves_path,
          .title = std::filesystem::path(options.model_path).filename(),
          .other_files = std::move(others),
          .on_warning = hooks.on_warning};
}

/// The recipe for all ranks together, with their batch sizes summed.
Recipe shared_recipe(const TrainOptions& options, const RunInputs& inputs) {
  Recipe recipe = options.preset.recipe;
  recipe.batch_sentences *= options.world.size();
  recipe.table_weights_per_batch *= options.world.size();
  if (const auto& encoder = inputs.model.network().spec().pretrained;
      encoder && recipe.rate_by_size) {
    recipe.rate = fine_tuning_rate(encoder->config);
  }
  Index table_weights = 0;
  for (const ad::Parameter& table : inputs.model.network().tables()) {
    table_weights += table.frozen() ? 0 : table.value().size();
  }
  return recipe.for_data(inputs.train.words.size(), table_weights);
}

/// The splitter takes its epochs just before each of the tagger's.
Recipe splitter_recipe(Preset preset, const Network& tagger, const Recipe& recipe,
                       const Corpus& pieces) {
  preset.architecture = tagger.spec().architecture;
  preset.recipe = recipe;
  return splitter_preset(preset).recipe.for_data(pieces.words.size());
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

std::unique_ptr<RunFiles> reserve_files(const TrainOptions& options) {
  std::unique_ptr<RunFiles> files;
  options.world.on_root([&] { files = std::make_unique<RunFiles>(options); });
  return files;
}

class Run {
 public:
  Run(const TrainOptions& options, const TrainHooks& hooks)
      : options_(options),
        hooks_(hooks),
        files_(reserve_files(options)),
        log_(world_.is_root() ? metrics_options(options, hooks) : MetricsOptions{}),
        inputs_(RunInputs::read(options, hooks)),
        recipe_(shared_recipe(options, inputs_)),
        checkpoint_(options.checkpoint_path(),
                    {agreed(run_settings(options, recipe_, inputs_), world_)}),
        trainer_(inputs_.model.network(), inputs_.train, recipe_, options.seed, world_),
        best_(inputs_.model.network().parameters(), inputs_.dev && recipe_.keep_best) {
    if (const auto& splitter = inputs_.model.splitter(); splitter && inputs_.pieces) {
      splitter_trainer_
          .emplace(
              splitter->network(), *inputs_.pieces,
              splitter_recipe(options.preset, inputs_.model.network(), recipe_, *inputs_.pieces),
              options.seed, world_)
          .track_in(checkpoint_, SplitterSpec::prefix);
    }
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
    if (world_.is_root() && completed) finish();
    if (world_.is_root() && !completed) save_unfinished();
    return completed;
  }

 private:
  void start() {
    if (options_.resume && checkpoint_.restore()) {
      if (finished_ != 0 && world_.is_root()) {
        with_final_weights([&](Index) { check_model_not_replaced(options_, inputs_.model); });
      }
      log_.resume(from_json_lines(history_));
      warn_of_other_kernels(kernels_, options_.device, hooks_);
    }
    if (!options_.resume && world_.is_root()) keep_unfinished_checkpoint(options_, hooks_);
    const Position done = position();
    world_.check_same("the checkpoint to resume from; all must see the same file",
                      fmt::format("{} {} {}", done.epochs, done.batches, history_));
    if (world_.is_root()) check_room(options_, inputs_.model, hooks_);
    hooks_.on_ready();
    hooks_.on_start(done, recipe_.epochs);
  }

  /// An epoch's batches are the splitter's, and then the tagger's.
  [[nodiscard]] Position position() const {
    Position done = trainer_.done();
    if (!splitter_trainer_ || !inputs_.pieces) return done;
    const Position own = splitter_trainer_->done();
    const Index ahead = own.epochs - done.epochs * options_.preset.splitter_epochs;
    done.batches += ahead * recipe_.steps_per_epoch(inputs_.pieces->words.size()) + own.batches;
    return done;
  }

  /// Only the root knows the dev scores.
  [[nodiscard]] bool has_trained_enough() const {
    const Index epochs = trainer_.done().epochs;
    return epochs >= recipe_.epochs ||
           (evaluation_ && recipe_.patience > 0 && epochs - best_.last_gain() >= recipe_.patience);
  }

  /// False if they were stopped.
  bool run_epochs() {
    while (world_.broadcast(has_trained_enough() ? 1 : 0) == 0) {
      const Index due = (trainer_.done().epochs + 1) * options_.preset.splitter_epochs;
      while (splitter_trainer_ && splitter_trainer_->done().epochs < due) {
        if (!splitter_trainer_->run_epoch(hooks_.should_stop, "splitter, epoch")) return false;
      }
      std::optional<EpochMetrics> report = trainer_.run_epoch(hooks_.should_stop);
      if (!report) return false;
      world_.on_root([&] { end_epoch(*report); });
    }
    return true;
  }

  void end_epoch(EpochMetrics& report) {
    if (evaluation_) {
      const auto averaged = trainer_.use_averages();
      const Scores scores = evaluation_->scores();
      double sum = 0;
      for (const auto& [column, score] : scores) sum += score.headline();
      report.best = best_.offer(report.epoch, sum / static_cast<double>(scores.size()));
      report.dev = scores.begin()->second;
      if (inputs_.model.columns().size() > 1) report.dev_columns = scores;
    }
    remember(report);
    if (has_trained_enough()) {
      last_report_ = report;
    } else {
      save_checkpoint();
      announce(report);
    }
  }

  void announce(const EpochMetrics& report) {
    log_.add(report);
    hooks_.on_epoch(report);
  }

  // Timings are left out unless asked for, so that equal runs write equal checkpoints.
  void remember(EpochMetrics metrics) {
    if (options_.metrics_path.empty()) {
      metrics.seconds = metrics.words_per_second = std::numeric_limits<double>::quiet_NaN();
    }
    history_ += to_json_line(metrics) + "\n";
  }

  void save_checkpoint() {
    files_->checkpoint.replace([&] { checkpoint_.save(); });
  }

  void save_unfinished() {
    save_checkpoint();
    hooks_.on_stopped();
  }

  /// Gives `use` the epoch that they are from.
  void with_final_weights(const std::function<void(Index)>& use) {
    const auto averaged = trainer_.use_averages();
    const auto splitter_averaged =
        splitter_trainer_ ? splitter_trainer_->use_averages() : std::nullopt;
    use(best_.restore() ? best_.epoch() : trainer_.done().epochs);
  }

  // The model is saved before the last checkpoint, so a different model beside a finished
  // checkpoint must be newer.
  void finish() {
    const Index last = trainer_.done().epochs;
    Index kept = 0;
    try {
      with_final_weights([&](Index epoch) { save_model(kept = epoch, last); });
    } catch (const ad::FileError&) {
      if (finished_ == 0) save_unfinished();
      throw;
    }
    try {
      if (std::exchange(finished_, 1) == 0) save_checkpoint();
    } catch (const ad::FileError& error) {
      hooks_.on_warning(error.what());  // the model is what matters
    }
    if (last_report_) announce(*last_report_);
    hooks_.on_saved(kept, last);
  }

  void save_model(Index epoch, Index last) {
    ad::Metadata facts = provenance(options_, recipe_, inputs_.train);
    facts["epoch"] = fmt::format("{} of {}", epoch, last);
    files_->model.replace([&] { inputs_.model.save(options_.model_path, facts); });
  }

  const TrainOptions& options_;
  const TrainHooks& hooks_;
  const ad::World& world_ = options_.world;
  const std::unique_ptr<RunFiles> files_;  // null except on the root
  MetricsLog log_;
  const RunInputs inputs_;
  const Recipe recipe_;
  ad::Checkpoint checkpoint_;
  Trainer trainer_;
  std::optional<Trainer> splitter_trainer_;
  std::optional<Evaluation> evaluation_;
  BestEpoch best_;
  std::string kernels_ = kernels_of(options_.device);
  Index finished_ = 0;                       // 1 once the model is on disk
  std::optional<EpochMetrics> last_report_;  // held back until then
  std::string history_;                      // each epoch's metrics, as JSON lines
};

}  // namespace

bool train(const TrainOptions& options, const TrainHooks& hooks) {
  const TrainHooks silent{.on_ready = hooks.on_ready, .should_stop = hooks.should_stop};
  return Run(options, options.world.is_root() ? hooks : silent).complete();
}

}  // namespace tagger
