#include <fmt/core.h>

#include <csignal>
#include <cstdio>

#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/cli/stop_signals.hpp"
#include "tagger/training/train.hpp"

namespace tagger {
namespace {

// Unlike fmt::print, this does not throw: a log that cannot be written must not end a run.
void say(const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); }

void print_start(Position done, const TrainOptions& options) {
  if (!options.resume) return;
  say(done.epochs == 0 && done.batches == 0
          ? fmt::format("nothing to resume in {}; starting afresh", options.checkpoint_path())
          : fmt::format("resuming after {} of {} epochs and {} batches", done.epochs,
                        options.preset.epochs, done.batches));
}

void print_epoch(const EpochReport& report, Index epochs) {
  const std::string dev =
      report.dev ? fmt::format("  dev accuracy {:.2f}%", 100 * report.dev->accuracy()) : "";
  say(fmt::format("epoch {}/{}  loss {:.4f}{}  {:.0f} words/s", report.epoch, epochs, report.loss,
                  dev, report.words_per_second));
}

struct TrainCommand : Command {
  void add_flags(Flags& flags) override {
    std::vector<std::string> names;
    for (const Preset& known : presets()) names.emplace_back(known.name);
    flags.path("--train", options.train_path, "Training data").required();
    flags.path("--dev", options.dev_path, "Data to score after each epoch");
    flags.path("--out", options.model_path, "The model to write").required().value_name("MODEL");
    flags.choice("--preset", preset, names, "The network and how to train it");
    flags.choice("--column", options.column, {{"upos", Column::upos}, {"xpos", Column::xpos}},
                 "The tags to learn");
    flags.whole_number("--epochs", epochs, 1, 1'000'000'000, "Passes over the data")
        .shown_default("the preset's, 10");
    flags.whole_number("--seed", options.seed, 0, UINT64_MAX, "Fixes the model, byte for byte");
    flags.flag("--resume", options.resume, "Continue from MODEL.checkpoint, if it is there");
    flags.allow_config_file();
    device.add_to(flags);
  }

  ExitStatus run() override {
    options.preset = preset_named(preset);
    if (epochs) options.preset.epochs = *epochs;
    options.device = device.start();
    const TrainHooks hooks{
        .on_warning = [](const std::string& warning) { say("warning: " + warning); },
        .on_start =
            [&](Position done) {
              catch_stop_signals();
              std::signal(SIGPIPE, SIG_IGN);  // Ctrl-C also ends the `tee` that reads our log
              print_start(done, options);
            },
        .on_epoch = [&](const EpochReport& report) { print_epoch(report, options.preset.epochs); },
        .should_stop = stop_requested};
    if (train(options, hooks)) return ExitStatus::success;
    say(fmt::format("stopped; the same command with --resume continues from {}",
                    options.checkpoint_path()));
    return ExitStatus::stopped;
  }

  TrainOptions options;
  std::string preset{presets().front().name};
  DeviceFlags device;
  std::optional<Index> epochs;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace tagger
