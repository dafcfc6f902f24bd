#include "text/sentence_reader.hpp"

#include <algorithm>

#include "text/input_formats.hpp"

namespace autodiff::text {

const std::vector<std::string>* InputOptions::model_tags(Column kind) const {
  const auto found = std::ranges::find(model, kind, &ModelTags::column);
  return found == model.end() ? nullptr : &found->tags;
}

std::unique_ptr<SentenceReader> open_sentences(const std::string& path,
                                               const InputOptions& options) {
  return open_sentences(LineReader(path), options);
}

std::unique_ptr<SentenceReader> open_sentences(LineReader lines, const InputOptions& options) {
  lines.set_encoding(options.encoding);
  const InputFormat format = options.format ? *options.format : guess_format(lines, options);
  switch (format) {
    case InputFormat::columns: return open_table(std::move(lines), options);
    case InputFormat::jsonl: return open_json_lines(std::move(lines), options);
    case InputFormat::text: return open_tokenized_text(std::move(lines));
    case InputFormat::raw:
    case InputFormat::lines:
      if (!options.format) options.on_choice(lines.name() + ": running text");
      return open_untokenized_text(std::move(lines), format, options);
    case InputFormat::conllu: break;
  }
  return open_conllu(std::move(lines), options);
}

}  // namespace autodiff::text
