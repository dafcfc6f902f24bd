#pragma once

#include <functional>
#include <string>

#include "tagger/training/corpus.hpp"
#include "text/sentence_reader.hpp"

namespace tagger {

struct CorpusOptions {
  /// Without `columns`, a table's main tags are read, or the model's first kind, or UPOS.
  InputOptions input = {};
  bool annotations = false;

  /// If given, it is called for every sentence, with the columns that are looked for.
  std::function<void(const Sentence&, std::span<const Column>)> on_sentence = {};
};

/// One file, with those of the columns that it has. Leaves out sentences in which no word has a
/// tag, and throws FileError if that is all of them. Among entity tags with no "O" anywhere, words
/// without a tag get that one.
Corpus read_corpus(const std::string& path, const CorpusOptions& options = {});

}  // namespace tagger
