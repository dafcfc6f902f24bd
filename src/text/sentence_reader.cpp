#include "text/sentence_reader.hpp"

#include "text/input_formats.hpp"

namespace autodiff::text {

std::unique_ptr<SentenceReader> open_sentences(const std::string& path,
                                               const InputOptions& options) {
  return open_sentences(LineReader(path), options);
}

std::unique_ptr<SentenceReader> open_sentences(LineReader lines, const InputOptions& options) {
  lines.set_encoding(options.encoding);
  switch (options.format ? *options.format : guess_format(lines, options)) {
    case InputFormat::columns: return open_table(std::move(lines), options);
    case InputFormat::jsonl: return open_json_lines(std::move(lines), options);
    case InputFormat::text: return open_tokenized_text(std::move(lines));
    case InputFormat::raw:
      if (!options.format) options.on_choice(lines.name() + ": running text");
      return open_raw_text(std::move(lines));
    case InputFormat::conllu: break;
  }
  return open_conllu(std::move(lines), options);
}

}  // namespace autodiff::text
