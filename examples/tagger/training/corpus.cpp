#include "tagger/training/corpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "autodiff/core/create.hpp"
#include "autodiff/core/error.hpp"
#include "tagger/model/blueprint.hpp"
#include "tagger/model/spelling.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

/// Numbers strings in the order in which they come, and counts them.
class Tally {
 public:
  Index add(const std::string& text) {
    const Index number = numbers_.try_emplace(text, std::ssize(counts_)).first->second;
    if (number == std::ssize(counts_)) counts_.push_back(0);
    ++counts_[number];
    return number;
  }

  [[nodiscard]] const std::vector<Index>& counts() const { return counts_; }

 private:
  std::unordered_map<std::string, Index> numbers_;
  std::vector<Index> counts_;
};

/// Negative numbers stay as they are.
ad::Ragged renumbered(std::vector<Index> numbers, const std::vector<Index>& places,
                      const ad::Layout& layout) {
  for (Index& number : numbers) number = number < 0 ? number : places[number];
  return {ad::tensor(numbers), layout};
}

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
    if (tag.size() > Blueprint::max_tag_bytes) {
      refuse(line,
             fmt::format("a tag is longer than the limit of {} bytes", Blueprint::max_tag_bytes));
    }
    const auto entry = tags_.emplace(to_nfc(tag), Entry{std::ssize(tags_), line}).first;
    if (tags_.size() > Blueprint::max_tags) {
      refuse(line, fmt::format("more than {} different tags", Blueprint::max_tags));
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

class CorpusBuilder {
 public:
  CorpusBuilder(const SentenceReader& reader, Column column)
      : reader_(reader), column_(column), tags_(reader.name(), column) {}

  void add(const Sentence& sentence) {
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      words_.push_back(number_word(sentence.form(word), sentence.space_after(word)));
      labels_.push_back(tags_.number(sentence, word));
      annotations_.push_back(number_annotation(sentence, word));
    }
    lengths_.push_back(static_cast<Index>(sentence.size()));
  }

  [[nodiscard]] bool empty() const { return words_.empty(); }

  Corpus finish() && {
    std::vector<std::string> tags;
    std::vector<std::int64_t> tag_lines;
    std::vector<Index> sorted_place(tags_.sorted().size());
    for (const auto& [tag, entry] : tags_.sorted()) {
      sorted_place[entry.number] = std::ssize(tags);
      tags.push_back(tag);
      tag_lines.push_back(entry.line);
    }
    const std::vector<Index> ranks = annotation_ranks();
    const ad::Layout layout(lengths_);
    return {.words = {ad::tensor(words_), layout},
            .forms = std::move(forms_),
            .spaces = std::move(spaces_),
            .counts = word_tally_.counts(),
            .labels = renumbered(labels_, sorted_place, layout),
            .tags = std::move(tags),
            .tag_lines = std::move(tag_lines),
            .annotations = renumbered(annotations_, ranks, layout),
            .annotation_count = std::min(std::ssize(ranks), Corpus::max_annotations),
            .name = reader_.name(),
            .format = reader_.format()};
  }

 private:
  Index number_word(std::string_view form, bool space_after) {
    const Index number = word_tally_.add(key_.assign(form).append(space_after ? " " : "+"));
    if (number == std::ssize(forms_)) {
      forms_.emplace_back(form);
      spaces_.push_back(space_after);
    }
    return number;
  }

  Index number_annotation(const Sentence& sentence, std::size_t word) {
    if (!sentence.has_named_columns()) return -1;
    const std::string_view morphology = sentence.morphology(word);
    bool says_more = morphology != no_tag;
    key_ = morphology;
    for (const Column column : {Column::upos, Column::xpos}) {
      const std::string_view tag = sentence.tag(word, column);
      says_more = says_more || (column != column_ && tag != no_tag);
      key_.append("\t").append(tag);
    }
    return says_more ? annotation_tally_.add(key_) : -1;
  }

  /// Each annotation's place by falling count, or -1 if that is past the limit.
  [[nodiscard]] std::vector<Index> annotation_ranks() const {
    const std::vector<Index>& counts = annotation_tally_.counts();
    std::vector<Index> order(counts.size()), ranks(counts.size(), -1);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](Index number) { return counts[number]; });
    for (Index rank = 0; rank < std::min(std::ssize(order), Corpus::max_annotations); ++rank) {
      ranks[order[rank]] = rank;
    }
    return ranks;
  }

  const SentenceReader& reader_;
  Column column_;
  TagTable tags_;
  Tally word_tally_, annotation_tally_;
  std::string key_;  // for the tallies, reused
  std::vector<std::string> forms_;
  std::vector<bool> spaces_;
  std::vector<Index> words_, labels_, annotations_, lengths_;
};

}  // namespace

Corpus Corpus::read(const std::string& path, const CorpusOptions& options) {
  const Column column = options.column;
  const Column other_column = column == Column::upos ? Column::xpos : Column::upos;
  const auto reader = open_sentences(path, options.input);
  CorpusBuilder builder(*reader, column);
  bool any_words = false;
  bool any_other_tags = false;
  for (Sentence sentence; reader->read(sentence);) {
    if (options.on_sentence) options.on_sentence(sentence);
    any_words = any_words || !sentence.empty();
    any_other_tags = any_other_tags || has_tags(sentence, other_column);
    if (has_tags(sentence, column)) builder.add(sentence);
  }
  if (!any_words) throw ad::FileError(fmt::format("{}: the file has no sentences", reader->name()));
  if (builder.empty()) {
    throw ad::FileError(fmt::format(
        "{}: no word has a tag in the {} column{}", reader->name(), column_name(column),
        any_other_tags ? fmt::format(", only in the {} column", column_name(other_column)) : ""));
  }
  return std::move(builder).finish();
}

ad::Ragged Corpus::labels_among(const std::vector<std::string>& all_tags) const {
  std::map<std::string_view, Index> place_of_tag;
  for (Index place = 0; const std::string& tag : all_tags) place_of_tag.emplace(tag, place++);
  std::vector<Index> places;
  for (const std::string& tag : tags) places.push_back(place_of_tag.at(tag));
  return renumbered(labels.data().to_vector<Index>(), places, labels.layout());
}

std::vector<Word> Corpus::distinct_words() const {
  std::vector<Word> all;
  all.reserve(forms.size());
  for (const std::string& form : forms) all.push_back({form, spaces[all.size()]});
  return all;
}

}  // namespace tagger
