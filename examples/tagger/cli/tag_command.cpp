#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include "autodiff/core/runtime.hpp"
#include "cli/commands.hpp"
#include "tagger/tag_stream.hpp"
#include "text/input_formats.hpp"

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
bool is_worth_reading_ahead(const TagCommand& command, const std::string& path,
                            InputFormat format) {
  std::error_code not_a_file;
  const std::uintmax_t sentences =
      std::filesystem::file_size(path, not_a_file) / bytes_per_sentence(format);
  return path != "-" && !not_a_file && command.device.name == "cpu" &&
         static_cast<Index>(sentences / command.stream.batch_sentences) >= 2 * autodiff::threads();
}

// Before any output, so that a mistyped name does not leave half of it.
void check_input(const std::string& path) {
  if (path != "-" && ::access(path.c_str(), R_OK) != 0) fail_with_errno(path + ": cannot open");
  const auto file = regular_file(path, STDIN_FILENO);
  if (file && file == regular_file("-", STDOUT_FILENO)) {
    throw FileError((path == "-" ? "<stdin>" : path) +
                    ": the input is also the output; write to another file");
  }
}

// One stream cannot follow files of several formats, but CoNLL-U can hold any of them.
bool have_several_formats(std::span<const std::string> paths, const InputOptions& options) {
  std::set<OutputFormat> formats;
  for (const std::string& path : paths) {
    if (paths.size() == 1 || options.format || path == "-" || !regular_file(path, STDIN_FILENO))
      continue;
    LineReader lines(path);
    lines.set_encoding(options.encoding);
    formats.insert(usual_output(guess_format(lines, options)));
  }
  return formats.size() > 1;
}

}  // namespace

ExitStatus TagCommand::run() {
  if (paths.empty()) paths = {"-"};
  const TaggerModel tagger = TaggerModel::load(model_path, device.start());
  if (int8) tagger.quantize();
  std::ranges::for_each(paths, check_input);
  if (!output_format && have_several_formats(paths, for_model(input, tagger)))
    output_format = OutputFormat::conllu;
  const int threads = autodiff::threads();
  bool has_split_text = false;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    InputOptions options = for_model(input, tagger);
    if (!regular_file(paths[i], STDIN_FILENO)) options.sentences_ahead = stream.batch_sentences;
    if (paths.size() > 1) options.file_number = i + 1;
    const std::unique_ptr<SentenceReader> reader = open_sentences(paths[i], options);
    if (is_untokenized(reader->format()) && !std::exchange(has_split_text, true)) {
      report_lack_of_splitter(tagger, model_path);
    }
    if (!output_format) output_format = usual_output(reader->format());
    SentenceWriter writer(
        {.format = *output_format,
         .probabilities = stream.predict.probabilities || stream.predict.runners_up > 0,
         .entity_prefix = input.misc_key + "="});
    autodiff::set_threads(threads);
    stream.batches_at_once =
        is_worth_reading_ahead(*this, paths[i], reader->format()) ? threads : 1;
    if (stream.batches_at_once > 1) autodiff::set_threads(1);
    tag_stream(tagger, *reader, writer, stream);
  }
  return ExitStatus::success;
}

}  // namespace tagger
