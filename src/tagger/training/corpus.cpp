#include "tagger/training/corpus.hpp"

#include <algorithm>
#include <map>

#include "autodiff/core/create.hpp"
#include "tagger/model/commonest_first.hpp"

namespace tagger {
namespace {

/// Negative numbers stay as they are.
std::vector<Index> renumbered(std::vector<Index> numbers, const std::vector<Index>& places) {
  for (Index& number : numbers) number = number < 0 ? number : places[number];
  return numbers;
}

const Labels* named(std::span<const Labels> all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Labels::name);
  return found == all.end() ? nullptr : &*found;
}

/// The labels of that name for the `kept` words of each part, numbered in the order in which they
/// come.
Labels joined(const std::string& name, std::span<const Corpus> parts,
              std::vector<Labels> Corpus::*list, std::span<const std::vector<Index>> kept) {
  Labels all{name};
  StringCounter tags;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const Labels* own = named(parts[part].*list, name);
    std::vector<Index> places(own != nullptr ? own->tags.size() : 0, -1);
    for (const Index word : kept[part]) {
      const Index value = own != nullptr ? own->values[word] : -1;
      if (value >= 0 && places[value] < 0) {
        places[value] = tags.add(own->tags[value]);
        if (parts.size() == 1 && !own->tag_lines.empty())
          all.tag_lines.push_back(own->tag_lines[value]);
      }
      all.values.push_back(value < 0 ? -1 : places[value]);
    }
  }
  all.tags = tags.strings();
  return all;
}

std::vector<Labels> all_joined(std::span<const Corpus> parts, std::vector<Labels> Corpus::*list,
                               std::span<const std::vector<Index>> kept) {
  std::vector<Labels> all;
  for (const Corpus& part : parts) {
    for (const Labels& labels : part.*list) {
      if (named(all, labels.name) == nullptr) all.push_back(joined(labels.name, parts, list, kept));
    }
  }
  return all;
}

}  // namespace

Labels Labels::among(const std::vector<std::string>& all_tags) const {
  std::map<std::string_view, Index> place_of_tag;
  for (Index place = 0; const std::string& tag : all_tags) place_of_tag.emplace(tag, place++);
  std::vector<Index> places;
  std::vector<std::int64_t> lines(tag_lines.empty() ? 0 : all_tags.size());
  for (std::size_t i = 0; i < tags.size(); ++i) {
    const auto found = place_of_tag.find(tags[i]);
    places.push_back(found == place_of_tag.end() ? -1 : found->second);
    if (places[i] >= 0 && !lines.empty()) lines[places[i]] = tag_lines[i];
  }
  return {name, all_tags, renumbered(values, places), std::move(lines)};
}

Labels Labels::sorted() const {
  std::vector<std::string> used = commonest(std::ssize(tags)).tags;
  std::ranges::sort(used);
  return among(used);
}

Labels Labels::commonest(Index most) const {
  std::vector<Index> counts(tags.size()), places(tags.size(), -1);
  for (const Index value : values) {
    if (value >= 0) ++counts[value];
  }
  Labels kept{name};
  for (const Index tag : commonest_first(counts)) {
    if (std::ssize(kept.tags) == most || counts[tag] == 0) break;
    places[tag] = std::ssize(kept.tags);
    kept.tags.push_back(tags[tag]);
  }
  kept.values = renumbered(values, places);
  return kept;
}

Corpus Corpus::join(std::span<const Corpus> parts) {
  CorpusBuilder builder;
  std::vector<std::vector<Index>> kept;
  std::string name;
  for (const Corpus& part : parts) {
    name += (name.empty() ? "" : ", ") + part.name;
    kept.emplace_back();
    const std::vector<Word> distinct = part.distinct_words();
    const auto numbers = part.words.data().values<Index>();
    const auto offsets = part.words.layout().offsets();
    for (Index sentence = 0; sentence < part.words.size(); ++sentence) {
      const Index begin = offsets[sentence], end = offsets[sentence + 1];
      const auto has_tags = [&](const Labels& column) {
        return std::any_of(&column.values[begin], column.values.data() + end,
                           [](Index value) { return value >= 0; });
      };
      if (std::ranges::none_of(part.columns, has_tags)) continue;
      for (Index word = begin; word < end; ++word)
        builder.add(distinct[numbers[kept.back().emplace_back(word)]]);
      builder.end_sentence();
    }
  }
  Corpus corpus = std::move(builder).finish();
  corpus.name = name;
  corpus.annotations = all_joined(parts, &Corpus::annotations, kept);
  corpus.columns = all_joined(parts, &Corpus::columns, kept);
  std::ranges::sort(corpus.columns, {}, [](const Labels& each) { return column_named(each.name); });
  for (Labels& column : corpus.columns) column = column.sorted();
  return corpus;
}

const Labels* Corpus::column(std::string_view column_name) const {
  return named(columns, column_name);
}

ad::Ragged Corpus::labels(std::size_t column) const {
  return {ad::tensor(columns[column].values), words.layout()};
}

std::vector<Word> Corpus::distinct_words() const {
  std::vector<Word> all;
  all.reserve(forms.size());
  for (const std::string& form : forms)
    all.push_back({form, spaces[all.size()], pairings[all.size()]});
  return all;
}

void CorpusBuilder::add(Word word) {
  key_.assign(word.form).push_back(
      static_cast<char>(2 * word.pairing + (word.space_after ? 1 : 0)));
  words_.push_back(counter_.add(key_));
  if (words_.back() < std::ssize(forms_)) return;
  forms_.emplace_back(word.form);
  spaces_.push_back(word.space_after);
  pairings_.push_back(word.pairing);
}

void CorpusBuilder::end_sentence() {
  lengths_.push_back(size() - std::exchange(sentence_start_, size()));
}

Corpus CorpusBuilder::finish() && {
  return {.words = {ad::tensor(words_), ad::Layout(lengths_)},
          .forms = std::move(forms_),
          .spaces = std::move(spaces_),
          .pairings = std::move(pairings_),
          .counts = counter_.counts()};
}

}  // namespace tagger
