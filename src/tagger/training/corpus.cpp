#include "tagger/training/corpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <map>

#include "autodiff/core/create.hpp"
#include "autodiff/core/error.hpp"
#include "autodiff/core/runtime.hpp"
#include "tagger/scoring/gold_tags.hpp"
#include "text/printable.hpp"
#include "text/tag_kinds.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

/// Negative numbers stay as they are.
ad::Ragged renumbered(std::vector<Index> numbers, const std::vector<Index>& places,
                      const ad::Layout& layout) {
  for (Index& number : numbers) number = number < 0 ? number : places[number];
  return {ad::tensor(numbers), layout};
}

/// Reads about a megabyte into the start of `block`, and returns the number of sentences.
std::size_t read_block(SentenceReader& reader, std::vector<Sentence>& block) {
  constexpr std::size_t most_sentences = 1024, most_bytes = 1 << 20;
  block.resize(most_sentences);
  std::size_t count = 0;
  for (std::size_t bytes = 0;
       count < most_sentences && bytes < most_bytes && reader.read(block[count]);) {
    bytes += block[count++].text().size();
  }
  return count;
}

// A table names no kind for its tags, so only they can show that one was asked for wrongly.
void check_universal(const Corpus& corpus) {
  if (corpus.format == InputFormat::conllu || corpus.column != Column::upos) return;
  for (std::size_t i = 0; i < corpus.tags.size(); ++i) {
    const std::string& tag = corpus.tags[i];
    if (!is_penn(tag) && !EntityTag(tag).is_marked()) continue;
    throw ad::FileError(fmt::format("{}:{}: {} is no UPOS tag; give --column {}", corpus.name,
                                    corpus.tag_lines[i], in_quotes(tag),
                                    is_penn(tag) ? "xpos" : "ner"));
  }
}

class CorpusBuilder {
 public:
  CorpusBuilder(const SentenceReader& reader, Column column, bool annotations)
      : reader_(reader), column_(column) {
    if (annotations) annotations_.emplace(column);
  }

  void add(const Sentence& sentence, GoldTags& tags) {
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      words_.push_back(number_word(sentence.form(word), sentence.space_after(word)));
      labels_.push_back(tags.add(sentence, word).number);
      if (labels_.back() < 0 && first_blank_ == 0) first_blank_ = sentence.line_number(word);
    }
    if (annotations_) annotations_->add(sentence);
    lengths_.push_back(static_cast<Index>(sentence.size()));
  }

  Corpus finish(const GoldTags& gold) && {
    std::map<std::string, GoldTags::Tag> sorted = gold.sorted();
    if (gold.blanks_may_be_outside() && first_blank_ > 0) {
      std::ranges::replace(labels_, -1, std::ssize(sorted));
      sorted.emplace(gold.outside(), GoldTags::Tag{{}, std::ssize(sorted), first_blank_});
    }
    std::vector<std::string> tags;
    std::vector<std::int64_t> tag_lines;
    std::vector<Index> sorted_place(sorted.size());
    for (const auto& [tag, entry] : sorted) {
      sorted_place[entry.number] = std::ssize(tags);
      tags.push_back(tag);
      tag_lines.push_back(entry.line);
    }
    const ad::Layout layout(lengths_);
    return {.words = {ad::tensor(words_), layout},
            .forms = std::move(forms_),
            .spaces = std::move(spaces_),
            .counts = word_counter_.counts(),
            .labels = renumbered(labels_, sorted_place, layout),
            .tags = std::move(tags),
            .tag_lines = std::move(tag_lines),
            .annotations = annotations_
                               ? annotations_->finish()
                               : Annotations{ad::empty({layout.rows(), 0}, ad::DType::i64)},
            .name = reader_.name(),
            .format = reader_.format(),
            .column = column_};
  }

 private:
  Index number_word(std::string_view form, bool space_after) {
    const Index number = word_counter_.add(key_.assign(form).append(space_after ? " " : "+"));
    if (number == std::ssize(forms_)) {
      forms_.emplace_back(form);
      spaces_.push_back(space_after);
    }
    return number;
  }

  const SentenceReader& reader_;
  Column column_;
  std::int64_t first_blank_ = 0;  // the line of the first word without a tag
  std::optional<AnnotationsBuilder> annotations_;
  StringCounter word_counter_;
  std::string key_;  // for the tally, reused
  std::vector<std::string> forms_;
  std::vector<bool> spaces_;
  std::vector<Index> words_, labels_, lengths_;
};

}  // namespace

Corpus Corpus::read(const std::string& path, const CorpusOptions& options) {
  InputOptions input = options.input;
  input.column = options.column;
  input.needs_tags = true;
  const auto reader = open_sentences(path, input);
  const ModelTags model = input.model.value_or(ModelTags{});
  const Column column = options.column.value_or(reader->column().value_or(model.column));
  GoldTags tags(reader->name(), column,
                column == model.column ? std::span(model.tags) : std::span<const std::string>());

  // The sentences that have tags; and from the first that has none, all, while they may be outside.
  CorpusBuilder tagged(*reader, column, options.annotations);
  std::optional<CorpusBuilder> all;
  const auto add = [&](const Sentence& sentence) {
    const bool is_tagged = tags.is_tagged(sentence);
    if (!tags.blanks_may_be_outside()) {
      all.reset();
    } else if (!sentence.empty() && (all || !is_tagged)) {
      (all ? *all : all.emplace(tagged)).add(sentence, tags);
    }
    if (is_tagged) tagged.add(sentence, tags);
  };

  // With a second thread, one block is read while the one before it is numbered.
  const auto launch = ad::threads() > 1 ? std::launch::async : std::launch::deferred;
  std::vector<Sentence> block, next_block;
  for (std::size_t count = read_block(*reader, block); count > 0; std::swap(block, next_block)) {
    auto next_count = std::async(launch, read_block, std::ref(*reader), std::ref(next_block));
    for (const Sentence& sentence : std::span(block).first(count)) {
      if (options.on_sentence) options.on_sentence(sentence, column);
      add(sentence);
    }
    count = next_count.get();
  }
  tags.check_any();
  Corpus corpus = std::move(all && tags.blanks_may_be_outside() ? *all : tagged).finish(tags);
  check_universal(corpus);
  return corpus;
}

ad::Ragged Corpus::labels_among(const std::vector<std::string>& all_tags) const {
  std::map<std::string_view, Index> place_of_tag;
  for (Index place = 0; const std::string& tag : all_tags) place_of_tag.emplace(tag, place++);
  std::vector<Index> places;
  places.reserve(tags.size());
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
