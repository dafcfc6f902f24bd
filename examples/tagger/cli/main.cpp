// The command line. Results go to stdout, progress and errors to stderr.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "autodiff/core/cuda.hpp"
#include "autodiff/core/error.hpp"
#include "autodiff/core/runtime.hpp"
#include "tagger/cli/stop_signals.hpp"
#include "tagger/cli/tag_stream.hpp"
#include "tagger/training/train.hpp"

namespace tagger {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;
constexpr int stopped_status = 3;

// CLI11 alone would read 010 as octal, and -1 as a huge unsigned number.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(value);
    return {};
  };
  return {check, ""};
}

CLI::Validator positive() { return whole_number(1, 1'000'000'000); }

std::string refuse_empty(const std::string& path) {
  return path.empty() ? "the path is empty" : "";
}

void add_threads(CLI::App& command) {
  command
      .add_option_function<int>("--threads", autodiff::set_threads,
                                "Threads to use; results do not depend on it (default: all cores)")
      ->transform(whole_number(1, 1024));
}

struct DeviceFlags {
  void add_to(CLI::App& command) {
    command.add_option("--device", name, "cpu, cuda or cuda:N")->capture_default_str();
    command.add_flag("--tf32", cuda.tf32, "On a GPU, multiply faster and less exactly");
    command.add_flag("--cudnn", cuda.cudnn, "On a GPU, run recurrent layers through cuDNN");
  }

  /// Throws if the device is missing, so that this shows before any file is read.
  [[nodiscard]] autodiff::Device start() const {
    const auto device = autodiff::Device::parse(name);
    autodiff::set_cuda_options(cuda);
    autodiff::synchronize(device);
    return device;
  }

  std::string name = "cpu";
  autodiff::CudaOptions cuda;
};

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

struct TrainCommand {
  explicit TrainCommand(CLI::App& app) {
    std::vector<std::string> names;
    for (const Preset& known : presets()) names.emplace_back(known.name);
    CLI::App& command = *app.add_subcommand("train", "Train a model on a CoNLL-U file");
    command.add_option("--train", options.train_path, "Training data")
        ->required()
        ->type_name("FILE");
    command.add_option("--dev", options.dev_path, "Data to score after each epoch")
        ->check(refuse_empty)
        ->type_name("FILE");
    command.add_option("--out", options.model_path, "The model to write")
        ->required()
        ->type_name("MODEL");
    command.add_option("--preset", preset, "The network and how to train it")
        ->check(CLI::IsMember(names))
        ->capture_default_str();
    command.add_option("--column", column, "The tags to learn")
        ->check(CLI::IsMember({"upos", "xpos"}))
        ->capture_default_str();
    command.add_option("--epochs", epochs, "Passes over the data (default: the preset's, 10)")
        ->transform(positive());
    command.add_option("--seed", options.seed, "Fixes the model, byte for byte")
        ->transform(whole_number(0, UINT64_MAX))
        ->capture_default_str();
    command.add_flag("--resume", options.resume, "Continue from MODEL.checkpoint, if it is there");
    device.add_to(command);
    add_threads(command);
    command.callback([this] { run(); });
  }

  void run() {
    options.preset = preset_named(preset);
    if (epochs > 0) options.preset.epochs = epochs;
    options.column = column == column_name(Column::upos) ? Column::upos : Column::xpos;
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
    stopped = !train(options, hooks);
    if (!stopped) return;
    say(fmt::format("stopped; the same command with --resume continues from {}",
                    options.checkpoint_path()));
  }

  TrainOptions options;
  std::string preset{presets().front().name};
  std::string column = "upos";
  DeviceFlags device;
  Index epochs = 0;
  bool stopped = false;
};

struct TagCommand {
  explicit TagCommand(CLI::App& app) {
    CLI::App& command =
        *app.add_subcommand("tag", "Write CoNLL-U to stdout with the model's column filled in");
    command.add_option("--model", model_path, "A trained model")->required()->type_name("MODEL");
    command.add_option("--batch-size", batch_size, "Sentences to read before answering")
        ->transform(positive())
        ->capture_default_str();
    device.add_to(command);
    add_threads(command);
    command.add_option("FILE", path, "CoNLL-U; - or nothing reads stdin");
    command.callback([this] { run(); });
  }

  void run() const {
    const TaggerModel tagger = TaggerModel::load(model_path, device.start());
    ConlluReader reader(path);
    ConlluWriter writer;
    const int batches_at_once = is_worth_reading_ahead() ? autodiff::threads() : 1;
    if (batches_at_once > 1) autodiff::set_threads(1);
    tag_stream(tagger, reader, writer, batch_size, batches_at_once);
  }

  // Nobody waits at the other end of a file, and with a batch for each thread even the reading and
  // writing overlap. But there must be enough batches to go round.
  [[nodiscard]] bool is_worth_reading_ahead() const {
    constexpr std::uintmax_t bytes_per_sentence = 1024;  // roughly, as in a treebank
    std::error_code not_a_file;
    const std::uintmax_t sentences =
        std::filesystem::file_size(path, not_a_file) / bytes_per_sentence;
    return path != "-" && !not_a_file && device.name == "cpu" &&
           static_cast<Index>(sentences) / batch_size >= 2 * autodiff::threads();
  }

  std::string model_path;
  DeviceFlags device;
  std::string path = "-";
  Index batch_size = 256;
};

struct EvalCommand {
  explicit EvalCommand(CLI::App& app) {
    CLI::App& command = *app.add_subcommand("eval", "Score a model on a tagged CoNLL-U file");
    command.add_option("--model", model_path, "A trained model")->required()->type_name("MODEL");
    command.add_flag("--json", json, "Print one JSON object");
    device.add_to(command);
    add_threads(command);
    command.add_option("FILE", path, "CoNLL-U with gold tags; - reads stdin")->required();
    command.callback([this] { run(); });
  }

  void run() const {
    const TaggerModel tagger = TaggerModel::load(model_path, device.start());
    const Score score = evaluate(tagger, Corpus::read(path, tagger.column()));
    const std::string_view column = column_name(tagger.column());
    if (json) {
      fmt::print("{{\"words\": {}, \"correct\": {}, \"accuracy\": {:.6f}, \"column\": \"{}\"}}\n",
                 score.words, score.correct, score.accuracy(), column);
    } else {
      fmt::print("{} accuracy {:.2f}% ({} of {} words)\n", column, 100 * score.accuracy(),
                 score.correct, score.words);
    }
    if (std::fflush(stdout) != 0) throw autodiff::FileError("<stdout>: cannot write");
  }

  std::string model_path;
  DeviceFlags device;
  std::string path;
  bool json = false;
};

int run(int argc, char** argv) {
  CLI::App app("Trains and runs part-of-speech taggers on CoNLL-U files.", "autodiff-tagger");
  app.require_subcommand(0, 1);  // so that a mistyped one is named in the error
  TrainCommand train_command(app);
  TagCommand tag_command(app);
  EvalCommand eval_command(app);
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A subcommand (train, tag or eval)");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_status;
  }
  return train_command.stopped ? stopped_status : 0;
}

}  // namespace
}  // namespace tagger

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // past a file size limit, report the failed write and clean up
  try {
    return tagger::run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("autodiff-tagger: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "autodiff-tagger: %s\n", error.what());
  }
  return tagger::failure_status;
}
