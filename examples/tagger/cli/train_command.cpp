#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "autodiff/mpi.hpp"
#include "cli/commands.hpp"
#include "cli/stop_signals.hpp"
#include "tagger/training/run_files.hpp"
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
  for (const auto& [column, score] : report.dev_columns) {
    dev += fmt::format("{} {}{} {:.2f}%", dev.empty() ? "  dev" : " ", column_name(column),
                       score.headline_is_f1() ? " F1" : "", 100 * score.headline());
  }
  if (const auto& score = report.dev; score && dev.empty()) {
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

autodiff::World join_ranks([[maybe_unused]] bool share_cores) {
#ifdef AUTODIFF_WITH_MPI
  return autodiff::join_mpi({.give_up = stop_requested, .share_cores = share_cores});
#else
  throw UsageError("--distributed needs MPI, which this program was built without");
#endif
}

/// Whether an MPI launcher started this process as one of several.
bool was_launched_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const char* size = std::getenv(name);
    if (size != nullptr && std::strtol(size, nullptr, 10) > 1) return true;
  }
  return false;
}

void check_flags(const TrainCommand& command) {
  const TrainOptions& options = command.options;
  if (options.preset.recipe.patience > 0 && options.dev_paths.empty()) {
    throw UsageError("--patience needs --dev");
  }
  if (command.distributed &&
      std::ranges::count(options.train_paths, "-") + std::ranges::count(options.dev_paths, "-") >
          0) {
    throw UsageError("--distributed needs files, as every rank reads the data");
  }
  for (const std::string name : {"--preset", "--encoder"}) {
    if (command.has_pretrained_encoder && command.given.contains(name))
      throw UsageError(name + " does not go with a pretrained encoder");
  }
  if (!options.start_path.empty() && !options.pretrained.empty()) {
    throw UsageError("--pretrained would change the network, which --from takes from its model");
  }
  const bool has_vectors = !options.vectors_path.empty();
  if (!options.start_path.empty() && (has_vectors || !command.network_flags.empty())) {
    throw UsageError((has_vectors ? "--vectors" : command.network_flags.front()) +
                     " would change the network, which --from takes from its model");
  }
  try {
    options.preset.architecture.check();
    options.preset.recipe.check();
  } catch (const ValueError& error) {
    throw UsageError(error.what());
  }
}

// Not an error, as one config file may serve several kinds of run.
void warn_of_unused_flags(const TrainCommand& command) {
  const TrainOptions& options = command.options;
  const auto warn_if = [&](bool is_unused, const std::string& name, std::string_view cause) {
    if (!is_unused || !command.given.contains(name)) return;
    say(fmt::format("warning: {} does nothing {}", name, cause));
  };
  const auto in_use = options.preset.architecture.settings();
  for (const std::string& name : command.network_flags) {
    warn_if(name != "--plain-quotes" && !in_use.contains(name.substr(2)), name,
            "with this encoder");
  }
  const Recipe& recipe = options.preset.recipe;
  warn_if(options.vectors_path.empty(), "--max-vectors", "without --vectors");
  warn_if(options.dev_paths.empty() && recipe.keep_best, "--keep-best", "without --dev");
  warn_if(recipe.method == OptimizerKind::sgd, "--beta2", "with SGD");
  if (!command.distributed && was_launched_with_others()) {
    say("warning: without --distributed, each of the launcher's processes trains alone");
  }
}

// A stopped run resumes with the values that its preset had then. Flags still override them.
void take_presets_of_format_1(TrainCommand& command) {
  Preset& preset = command.options.preset;
  command.options.checkpoint_format = 1;
  if (!command.given.contains("--split")) preset.splits = false;
  if (!command.given.contains("--plain-quotes")) preset.architecture.plain_quotes = false;
  preset.recipe.table_weights_per_batch = 0;
}

ExitStatus train_and_report(const TrainOptions& options) {
  Index epochs = 0;
  const TrainHooks hooks{
      .on_warning = [](const std::string& warning) { say("warning: " + warning); },
      .on_start =
          [&](Position done, Index planned) {
            epochs = planned;
            print_start(done, epochs, options);
          },
      .on_epoch = [&](const EpochMetrics& report) { print_epoch(report, epochs); },
      .on_saved = [&](Index kept, Index last) { print_end(kept, last, epochs); },
      .on_stopped = [&] { print_stop(options); },
      .on_ready = catch_signals,
      .should_stop = stop_requested};
  return train(options, hooks) ? ExitStatus::success : ExitStatus::stopped;
}

}  // namespace

ExitStatus TrainCommand::run() {
  check_flags(*this);
  if (distributed) options.world = join_ranks(!given.contains("--threads"));
  if (options.world.is_root()) {
    warn_of_unused_flags(*this);
    options.input.on_choice = report_choice;
  }
  if (given.contains("--misc-key") && options.columns.empty()) options.columns = {Column::ner};
  if (options.resume && has_checkpoint_of_format_1(options)) take_presets_of_format_1(*this);
  try {
    options.device = device.start(options.world.local_rank());
    return train_and_report(options);
  } catch (autodiff::Error& error) {
    if (options.world.size() > 1) error.add_context(fmt::format("rank {}", options.world.rank()));
    throw;
  }
}

}  // namespace tagger
