#include "tagger/training/corpus.hpp"

#include <future>
#include <map>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "tagger/scoring/gold_tags.hpp"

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

class CorpusBuilder {
 public:
  CorpusBuilder(const SentenceReader& reader, const CorpusOptions& options)
      : reader_(reader), tags_(reader.name(), options.column) {
    if (options.annotations) annotations_.emplace(options.column);
  }

  void add(const Sentence& sentence) {
    if (!tags_.is_tagged(sentence)) return;
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      words_.push_back(number_word(sentence.form(word), sentence.space_after(word)));
      labels_.push_back(tags_.add(sentence, word).number);
    }
    if (annotations_) annotations_->add(sentence);
    lengths_.push_back(static_cast<Index>(sentence.size()));
  }

  Corpus finish() && {
    tags_.check_any();
    std::vector<std::string> tags;
    std::vector<std::int64_t> tag_lines;
    std::vector<Index> sorted_place(tags_.sorted().size());
    for (const auto& [tag, entry] : tags_.sorted()) {
      sorted_place[entry.number] = std::ssize(tags);
      tags.push_back(tag);
      tag_lines.push_back(entry.line);
    }
    const ad::Layout layout(lengths_);
    return {.words = {ad::tensor(words_), layout},
            .forms = std::move(forms_),
            .spaces = std::move(spaces_),
            .counts = word_tally_.counts(),
            .labels = renumbered(labels_, sorted_place, layout),
            .tags = std::move(tags),
            .tag_lines = std::move(tag_lines),
            .annotations = annotations_
                               ? annotations_->finish()
                               : Annotations{ad::empty({layout.rows(), 0}, ad::DType::i64)},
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

  const SentenceReader& reader_;
  GoldTags tags_;
  std::optional<AnnotationsBuilder> annotations_;
  Tally word_tally_;
  std::string key_;  // for the tally, reused
  std::vector<std::string> forms_;
  std::vector<bool> spaces_;
  std::vector<Index> words_, labels_, lengths_;
};

}  // namespace

Corpus Corpus::read(const std::string& path, const CorpusOptions& options) {
  const auto reader = open_sentences(path, options.input);
  CorpusBuilder builder(*reader, options);
  // With a second thread, one block is read while the one before it is numbered.
  const auto launch = ad::threads() > 1 ? std::launch::async : std::launch::deferred;
  std::vector<Sentence> block, next_block;
  for (std::size_t count = read_block(*reader, block); count > 0; std::swap(block, next_block)) {
    auto next_count = std::async(launch, read_block, std::ref(*reader), std::ref(next_block));
    for (const Sentence& sentence : std::span(block).first(count)) {
      if (options.on_sentence) options.on_sentence(sentence);
      builder.add(sentence);
    }
    count = next_count.get();
  }
  return std::move(builder).finish();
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
