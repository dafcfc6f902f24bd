#include "tagger/corpus.hpp"

#include <fmt/core.h>

#include <map>

#include "autodiff/core/create.hpp"
#include "autodiff/core/error.hpp"
#include "tagger/conllu_reader.hpp"
#include "tagger/features.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;
using ad::Index;

class WordBatch {
 public:
  void add(const Sentence& sentence) {
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      const WordFeatures features = word_features(sentence.form(word));
      ids_.insert(ids_.end(), features.begin(), features.end());
    }
    lengths_.push_back(static_cast<Index>(sentence.size()));
  }

  [[nodiscard]] ad::Ragged finish() const {
    const ad::Layout layout(lengths_);
    return {ad::tensor(ids_, {layout.rows(), feature_count}), layout};
  }

 private:
  std::vector<std::uint64_t> ids_;
  std::vector<Index> lengths_;
};

bool has_tags(const Sentence& sentence, Column column) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    if (sentence.tag(word, column) != no_tag) return true;
  }
  return false;
}

}  // namespace

ad::Ragged encode_words(std::span<const Sentence> sentences) {
  WordBatch batch;
  for (const Sentence& sentence : sentences) batch.add(sentence);
  return batch.finish();
}

Corpus Corpus::read(const std::string& path, Column column) {
  ConlluReader reader(path);
  WordBatch batch;
  std::map<std::string, Index, std::less<>> order_seen{{std::string(no_tag), -1}};
  std::vector<Index> labels;
  bool any_words = false;
  for (Sentence sentence; reader.read(sentence);) {
    any_words = any_words || !sentence.empty();
    if (!has_tags(sentence, column)) continue;
    batch.add(sentence);
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      const std::string_view tag = sentence.tag(word, column);
      auto found = order_seen.find(tag);
      if (found == order_seen.end()) found = order_seen.emplace(tag, order_seen.size() - 1).first;
      labels.push_back(found->second);
    }
    if (order_seen.size() - 1 > max_tags) {
      throw ad::FileError(fmt::format("{}:{}: more than {} different tags; is the {} column right?",
                                      reader.name(), sentence.line_number(), max_tags,
                                      column_name(column)));
    }
  }
  if (labels.empty()) {
    throw ad::FileError(any_words ? fmt::format("{}: no word has a tag in the {} column",
                                                reader.name(), column_name(column))
                                  : fmt::format("{}: the file has no sentences", reader.name()));
  }

  order_seen.erase(std::string(no_tag));
  std::vector<std::string> tags;
  std::vector<Index> sorted_place(order_seen.size());
  for (const auto& [tag, seen] : order_seen) {
    sorted_place[seen] = std::ssize(tags);
    tags.push_back(tag);
  }
  for (Index& label : labels) label = label < 0 ? label : sorted_place[label];
  const ad::Ragged words = batch.finish();
  return {words, {ad::tensor(labels), words.layout()}, tags};
}

}  // namespace tagger
