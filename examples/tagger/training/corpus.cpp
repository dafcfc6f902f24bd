#include "tagger/training/corpus.hpp"

#include <fmt/core.h>

#include <map>

#include "autodiff/core/create.hpp"
#include "autodiff/core/error.hpp"
#include "tagger/model/features.hpp"
#include "tagger/text/conllu_reader.hpp"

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

/// Numbers tags in the order in which they come. Spellings that differ only in their Unicode
/// normalisation are one tag.
class TagTable {
 public:
  struct Entry {
    Index number;
    std::int64_t line;
  };

  TagTable(std::string file, Column column) : file_(std::move(file)), column_(column) {}

  Index number(const Sentence& sentence, std::size_t word) {
    const std::string_view tag = sentence.tag(word, column_);
    if (const auto found = spellings_.find(tag); found != spellings_.end()) return found->second;
    const std::int64_t line = sentence.line_number(word);
    if (tag.size() > Corpus::max_tag_bytes) {
      refuse(line,
             fmt::format("a tag is longer than the limit of {} bytes", Corpus::max_tag_bytes));
    }
    const auto entry = tags_.emplace(to_nfc(tag), Entry{std::ssize(tags_), line}).first;
    if (tags_.size() > Corpus::max_tags) {
      refuse(line, fmt::format("more than {} different tags", Corpus::max_tags));
    }
    return spellings_.emplace(tag, entry->second.number).first->second;
  }

  [[nodiscard]] const std::map<std::string, Entry>& sorted() const { return tags_; }

 private:
  [[noreturn]] void refuse(std::int64_t line, const std::string& cause) const {
    throw ad::FileError(fmt::format("{}:{}: {}; is the {} column right?", file_, line, cause,
                                    column_name(column_)));
  }

  std::string file_;
  Column column_;
  std::map<std::string, Index, std::less<>> spellings_{{std::string(no_tag), -1}};
  std::map<std::string, Entry> tags_;
};

}  // namespace

ad::Ragged encode_words(std::span<const Sentence> sentences) {
  WordBatch batch;
  for (const Sentence& sentence : sentences) batch.add(sentence);
  return batch.finish();
}

Corpus Corpus::read(const std::string& path, Column column,
                    const std::function<void(const Sentence&)>& on_sentence) {
  const Column other_column = column == Column::upos ? Column::xpos : Column::upos;
  ConlluReader reader(path);
  WordBatch batch;
  TagTable table(reader.name(), column);
  std::vector<Index> labels;
  bool any_words = false;
  bool any_other_tags = false;
  for (Sentence sentence; reader.read(sentence);) {
    if (on_sentence) on_sentence(sentence);
    any_words = any_words || !sentence.empty();
    any_other_tags = any_other_tags || has_tags(sentence, other_column);
    if (!has_tags(sentence, column)) continue;
    batch.add(sentence);
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      labels.push_back(table.number(sentence, word));
    }
  }
  if (!any_words) throw ad::FileError(fmt::format("{}: the file has no sentences", reader.name()));
  if (labels.empty()) {
    throw ad::FileError(fmt::format(
        "{}: no word has a tag in the {} column{}", reader.name(), column_name(column),
        any_other_tags ? fmt::format(", only in the {} column", column_name(other_column)) : ""));
  }

  std::vector<std::string> tags;
  std::vector<std::int64_t> tag_lines;
  std::vector<Index> sorted_place(table.sorted().size());
  for (const auto& [tag, entry] : table.sorted()) {
    sorted_place[entry.number] = std::ssize(tags);
    tags.push_back(tag);
    tag_lines.push_back(entry.line);
  }
  for (Index& label : labels) label = label < 0 ? label : sorted_place[label];
  const ad::Ragged words = batch.finish();
  return {words, {ad::tensor(labels), words.layout()}, tags, tag_lines, reader.name()};
}

}  // namespace tagger
