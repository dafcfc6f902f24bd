#include "text/sentence_reader.hpp"

#include "text/conllu_reader.hpp"
#include "text/guess_format.hpp"
#include "text/json_reader.hpp"
#include "text/table_reader.hpp"
#include "text/text_readers.hpp"

namespace autodiff::text {

std::vector<Sentence> SentenceReader::read_all() {
  std::vector<Sentence> sentences;
  // Copying, unlike moving, allocates just what each sentence needs.
  for (Sentence sentence; read(sentence);) sentences.push_back(sentence);
  return sentences;
}

std::unique_ptr<SentenceReader> open_sentences(const std::string& path,
                                               const InputOptions& options) {
  return open_sentences(LineReader(path), options);
}

std::unique_ptr<SentenceReader> open_sentences(LineReader lines, const InputOptions& options) {
  lines.set_encoding(options.encoding);
  switch (options.format ? *options.format : guess_format(lines, options)) {
    case InputFormat::columns: return std::make_unique<TableReader>(std::move(lines), options);
    case InputFormat::jsonl: return std::make_unique<JsonReader>(std::move(lines), options);
    case InputFormat::text: return std::make_unique<TokenizedTextReader>(std::move(lines));
    case InputFormat::raw:
      if (!options.format) options.on_choice(lines.name() + ": running text");
      return std::make_unique<RawTextReader>(std::move(lines));
    case InputFormat::conllu: break;
  }
  return std::make_unique<ConlluReader>(std::move(lines), options.misc_key);
}

}  // namespace autodiff::text
