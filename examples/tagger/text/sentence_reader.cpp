#include "tagger/text/sentence_reader.hpp"

#include <autodiff/core/error.hpp>

#include "tagger/text/conllu_reader.hpp"

namespace tagger {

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
  if (options.format.value_or(InputFormat::conllu) != InputFormat::conllu) {
    throw autodiff::ValueError("only CoNLL-U can be read");
  }
  return std::make_unique<ConlluReader>(std::move(lines));
}

}  // namespace tagger
