#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "autodiff/core/runtime.hpp"
#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/cli/input_flags.hpp"
#include "tagger/cli/tag_stream.hpp"

namespace tagger {
namespace {

constexpr std::size_t max_runners_up = 100;

// Roughly, as in a treebank.
std::uintmax_t bytes_per_sentence(InputFormat format) {
  if (format == InputFormat::conllu) return 1024;
  return format == InputFormat::columns ? 256 : 128;
}

/// Nothing for a pipe or a terminal.
std::optional<std::pair<dev_t, ino_t>> regular_file(const std::string& path, int standard_stream) {
  struct stat status {};
  const int result =
      path == "-" ? ::fstat(standard_stream, &status) : ::stat(path.c_str(), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

struct TagCommand : Command {
  void add_flags(Flags& flags) override {
    flags.path("--model", model_path, "A trained model").required().value_name("MODEL");
    add_input_flags(flags, input);
    flags.choice("--output-format", output_format,
                 {{"conllu", OutputFormat::conllu},
                  {"columns", OutputFormat::columns},
                  {"jsonl", OutputFormat::jsonl}},
                 "What to write (default: a table or JSON Lines as it came, or else conllu)");
    flags.flag("--probabilities", stream.predict.probabilities, "Add each tag's probability");
    flags.whole_number("--runners-up", stream.predict.runners_up, 0, max_runners_up,
                       "Also add so many of the next best tags, with their probabilities");
    flags.whole_number("--batch-size", stream.batch_sentences, 1, 1'000'000'000,
                       "Sentences to read before answering");
    device.add_to(flags);
    flags.path("FILE", path, "The text to tag; - or nothing reads stdin");
  }

  ExitStatus run() override {
    const auto file = regular_file(path, STDIN_FILENO);
    if (file && file == regular_file("-", STDOUT_FILENO)) {
      throw autodiff::FileError((path == "-" ? "<stdin>" : path) +
                                ": the input is also the output; write to another file");
    }
    if (!file) input.sentences_ahead = stream.batch_sentences;
    const TaggerModel tagger = TaggerModel::load(model_path, device.start());
    const std::unique_ptr<SentenceReader> reader = open_sentences(path, for_model(input, tagger));
    SentenceWriter writer(
        {.format = output_format.value_or(usual_output(reader->format())),
         .column = tagger.column(),
         .probabilities = stream.predict.probabilities || stream.predict.runners_up > 0,
         .entity_prefix = input.misc_key + "="});
    if (is_worth_reading_ahead(reader->format())) {
      stream.batches_at_once = autodiff::threads();
      autodiff::set_threads(1);
    }
    tag_stream(tagger, *reader, writer, stream);
    return ExitStatus::success;
  }

  // Nobody waits at the other end of a file, and with a batch for each thread even the reading and
  // writing overlap. But there must be enough batches to go round.
  [[nodiscard]] bool is_worth_reading_ahead(InputFormat format) const {
    std::error_code not_a_file;
    const std::uintmax_t sentences =
        std::filesystem::file_size(path, not_a_file) / bytes_per_sentence(format);
    return path != "-" && !not_a_file && device.name == "cpu" &&
           static_cast<Index>(sentences / stream.batch_sentences) >= 2 * autodiff::threads();
  }

  std::string model_path;
  InputOptions input;
  std::optional<OutputFormat> output_format;
  StreamOptions stream;
  DeviceFlags device;
  std::string path = "-";
};

}  // namespace

std::unique_ptr<Command> tag_command() { return std::make_unique<TagCommand>(); }

}  // namespace tagger
