#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tagger/model/network_spec.hpp"
#include "tagger/training/read_corpus.hpp"

namespace tagger {

/// Looks for what is legal in training data, but surely a mistake. Warnings read "file: cause", or
/// "file:line: cause".
class DataAudit {
 public:
  /// Reads one file, and collects what the warnings need.
  Corpus read(const std::string& path, CorpusOptions options);

  /// Warnings about the corpus that `read` returned.
  [[nodiscard]] std::vector<std::string> warnings(const Corpus& corpus) const;

  /// Warnings about that corpus as dev data, given the training corpus.
  [[nodiscard]] std::vector<std::string> dev_warnings(
      const Corpus& dev, const NetworkSpec& network, std::span<const DataAudit> train_audits) const;

 private:
  /// How often something was seen, and where first.
  struct Sightings {
    void add(std::int64_t at) { line = count++ == 0 ? at : line; }

    std::int64_t count = 0;
    std::int64_t line = 0;
  };

  struct Warnings;

  void note(const Sentence& sentence, std::span<const Column> columns);
  void add_warnings(const Corpus& corpus, const Labels& labels,
                    std::vector<std::string>& found) const;

  std::int64_t words_ = 0;
  std::int64_t non_ascii_ = 0;
  InputFormat format_ = InputFormat::conllu;
  Sightings blank_forms_, quoted_forms_, garbled_, long_sentences_;
  PerColumn<Sightings> untagged_, tags_like_forms_;
  std::vector<std::pair<std::size_t, std::int64_t>> sentences_;  // hash of the forms, and length
};

}  // namespace tagger
