#include <fmt/core.h>

#include <csignal>
#include <cstdio>

#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/cli/input_flags.hpp"
#include "tagger/cli/preset_flags.hpp"
#include "tagger/cli/ranks.hpp"
#include "tagger/cli/stop_signals.hpp"
#include "tagger/training/train.hpp"

namespace tagger {
namespace {

// Unlike fmt::print, this does not throw: a log that cannot be written must not end a run.
void say(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

void print_start(Position done, Index epochs, const TrainOptions& options) {
  if (!options.resume) return;
  say(done.epochs == 0 && done.batches == 0
          ? fmt::format("nothing to resume in {}; starting afresh", options.checkpoint_path())
          : fmt::format("resuming after {} of {} epochs and {} batches", done.epochs, epochs,
                        done.batches));
}

void print_epoch(const EpochMetrics& report, Index epochs) {
  std::string dev;
  if (const auto& score = report.dev) {
    dev = fmt::format("  dev accuracy {:.2f}%", 100 * score->accuracy());
    if (score->unseen_words > 0)
      dev += fmt::format("  unseen {:.2f}%", 100 * score->unseen_accuracy());
    if (score->headline_is_f1()) dev += fmt::format("  entity F1 {:.2f}%", 100 * score->headline());
  }
  say(fmt::format("epoch {}/{}  loss {:.4f}{}  {:.0f} words/s", report.epoch, epochs, report.loss,
                  dev, report.words_per_second));
}

void print_end(Index kept, Index last, Index epochs) {
  if (last < epochs)
    say(fmt::format("stopped early after epoch {}: no gain on the dev data", last));
  if (kept < last) say(fmt::format("saved epoch {}, which had the best dev score", kept));
}

void print_stop(const TrainOptions& options) {
  say(fmt::format("stopped; the same command with --resume continues from {}",
                  options.checkpoint_path()));
}

void catch_signals() {
  catch_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends the `tee` that reads our log
}

class TrainCommand final : public Command {
 public:
  void add_flags(Flags& flags) override {
    add_file_flags(flags);
    add_tagged_input_flags(flags, options_.input);
    add_choice_flags(flags);
    flags.whole_number("--seed", options_.seed, 0, UINT64_MAX, "Fixes the model, byte for byte");
    flags.flag("--resume", options_.resume, "Continue from MODEL.checkpoint, if it is there");
    flags.flag("--distributed", distributed_,
               "Under mpirun, share the work; --batch-size is per rank");
    flags.allow_config_file();
    device_.add_to(flags);
    add_architecture_flags(flags, options_.preset.architecture);
    add_recipe_flags(flags, options_.preset.recipe);
  }

  void review(const Flags& flags) override {
    check_flags(flags);
    if (distributed_) options_.world = join_ranks(!flags.was_given("--threads"));
    if (options_.world.is_root()) warn_of_idle_flags(flags);
    if (options_.world.is_root()) options_.input.on_choice = report_choice;
    if (flags.was_given("--misc-key") && !options_.column) options_.column = Column::ner;
    options_.config_path = flags.config_path();
  }

  ExitStatus run() override {
    try {
      return run_and_report();
    } catch (autodiff::Error& error) {
      if (options_.world.size() > 1)
        error.add_context(fmt::format("rank {}", options_.world.rank()));
      throw;
    }
  }

 private:
  ExitStatus run_and_report() {
    options_.device = device_.start(options_.world.local_rank());
    Index epochs = 0;
    const TrainHooks hooks{
        .on_warning = [](const std::string& warning) { say("warning: " + warning); },
        .on_start =
            [&](Position done, Index planned) {
              epochs = planned;
              print_start(done, epochs, options_);
            },
        .on_epoch = [&](const EpochMetrics& report) { print_epoch(report, epochs); },
        .on_saved = [&](Index kept, Index last) { print_end(kept, last, epochs); },
        .on_stopped = [&] { print_stop(options_); },
        .on_ready = catch_signals,
        .should_stop = stop_requested};
    return train(options_, hooks) ? ExitStatus::success : ExitStatus::stopped;
  }

  void add_file_flags(Flags& flags) {
    flags.path("--train", options_.train_path, "Training data").required();
    flags.path("--dev", options_.dev_path, "Data to score after each epoch");
    flags.path("--out", options_.model_path, "The model to write").required().value_name("MODEL");
    flags.path("--from", options_.start_path, "A model to train further").value_name("MODEL");
    flags.path("--vectors", options_.vectors_path, "Word vectors, as word2vec or fastText text");
    flags.whole_number("--max-vectors", options_.max_vectors, 1, 10'000'000,
                       "How many of them to use, from the first");
    flags.path("--metrics", options_.metrics_path, "Where to write each epoch as a line of JSON");
    flags.path("--curves", options_.curves_path, "Where to draw the learning curves, as SVG");
  }

  void add_choice_flags(Flags& flags) {
    std::vector<std::pair<std::string, Preset>> named;
    for (const Preset& preset : presets()) named.emplace_back(preset.name, preset);
    flags.choice("--preset", options_.preset, named, "The network and how to train it");
    std::vector<std::pair<std::string, std::optional<Column>>> columns;
    columns.reserve(all_columns.size());
    for (const Column column : all_columns) columns.emplace_back(column_name(column), column);
    flags.choice("--column", options_.column, columns, "The tags to learn").shown_default("upos");
    flags
        .flag("--crf", options_.crf,
              "Choose the tags together, with a CRF (default: by preset and tags)")
        .negatable();
  }

  void check_flags(const Flags& flags) const {
    if (options_.preset.recipe.patience > 0 && options_.dev_path.empty()) {
      throw UsageError("--patience needs --dev");
    }
    if (distributed_ && (options_.train_path == "-" || options_.dev_path == "-")) {
      throw UsageError("--distributed needs files, as every rank reads the data");
    }
    for (const Flag& flag : flags.all()) {
      const bool changes_network = flag.group == architecture_group || flag.name == "--vectors";
      if (!flag.was_given || !changes_network || options_.start_path.empty()) continue;
      throw UsageError(flag.name + " would change the network, which --from takes from its model");
    }
    try {
      options_.preset.architecture.check();
      options_.preset.recipe.check();
    } catch (const autodiff::ValueError& error) {
      throw UsageError(error.what());
    }
  }

  // Not an error, as one config file may serve several kinds of run.
  void warn_of_idle_flags(const Flags& flags) const {
    const auto warn_if = [&](bool is_idle, const std::string& name, std::string_view cause) {
      if (!is_idle || !flags.was_given(name)) return;
      say(fmt::format("warning: {} does nothing {}", name, cause));
    };
    const auto in_use = options_.preset.architecture.settings();
    for (const Flag& flag : flags.all()) {
      warn_if(flag.group == architecture_group && !in_use.contains(flag.name.substr(2)), flag.name,
              "with this encoder");
    }
    const Recipe& recipe = options_.preset.recipe;
    warn_if(options_.vectors_path.empty(), "--max-vectors", "without --vectors");
    warn_if(options_.dev_path.empty() && recipe.keep_best, "--keep-best", "without --dev");
    warn_if(recipe.method == Method::sgd, "--beta2", "with SGD");
    if (!distributed_ && was_launched_with_others()) {
      say("warning: without --distributed, each of the launcher's processes trains alone");
    }
  }

  TrainOptions options_;
  DeviceFlags device_;
  bool distributed_ = false;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace tagger
