#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "autodiff/core/runtime.hpp"
#include "cli/commands.hpp"
#include "tagger/tag_stream.hpp"

namespace tagger {
namespace {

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

// Whether to give each thread batches of its own, so that even reading and writing overlap. That
// needs a file, where nobody waits for an answer, and enough batches for every thread.
bool is_worth_reading_ahead(const TagCommand& command, InputFormat format) {
  std::error_code not_a_file;
  const std::uintmax_t sentences =
      std::filesystem::file_size(command.path, not_a_file) / bytes_per_sentence(format);
  return command.path != "-" && !not_a_file && command.device.name == "cpu" &&
         static_cast<Index>(sentences / command.stream.batch_sentences) >= 2 * autodiff::threads();
}

}  // namespace

ExitStatus TagCommand::run() {
  const auto file = regular_file(path, STDIN_FILENO);
  if (file && file == regular_file("-", STDOUT_FILENO)) {
    throw FileError((path == "-" ? "<stdin>" : path) +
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
  if (is_worth_reading_ahead(*this, reader->format())) {
    stream.batches_at_once = autodiff::threads();
    autodiff::set_threads(1);
  }
  tag_stream(tagger, *reader, writer, stream);
  return ExitStatus::success;
}

}  // namespace tagger
