#include "tagger/training/data_audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "text/printable.hpp"
#include "text/tag_kinds.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

constexpr std::size_t longest_likely_sentence = 1000;

// Below this, a share of the words says little.
constexpr std::int64_t enough_words = 20;

// U+FFFD, or UTF-8 that was read as Latin-1 or Windows-1252 and encoded again: "Ã©" for "é".
bool is_garbled(std::string_view form) {
  int previous = 0;
  for (std::size_t position = 0; position < form.size();) {
    const int code = next_code_point(form, position);
    const bool after_lead_byte = previous >= 0xC2 && previous <= 0xF4;
    const bool trail_byte = (code >= 0x80 && code <= 0xBF) || code == 0x20AC;
    if (code == 0xFFFD || (after_lead_byte && trail_byte)) return true;
    previous = code;
  }
  return false;
}

/// The tags that fail a test, as "'A' (line 3), 'B' (line 9) and 2 more".
struct OddTags {
  template <class Test>
  OddTags(const Labels& labels, const Test& is_fine) {
    constexpr int most_shown = 3;
    std::vector<bool> odd;
    int count = 0;
    for (std::size_t i = 0; i < labels.tags.size(); ++i) {
      odd.push_back(!is_fine(labels.tags[i]));
      if (!odd.back() || ++count > most_shown) continue;
      list += fmt::format("{}{} (line {})", count > 1 ? ", " : "", in_quotes(labels.tags[i]),
                          labels.tag_lines[i]);
    }
    if (count > most_shown) list += fmt::format(" and {} more", count - most_shown);
    words =
        std::ranges::count_if(labels.values, [&](auto label) { return label >= 0 && odd[label]; });
  }

  std::string list;
  std::int64_t words = 0;
};

}  // namespace

struct DataAudit::Warnings {
  void operator()(const std::string& cause) const { found.push_back(file + ": " + cause); }

  void at(const Sightings& seen, const std::string& cause) const {
    found.push_back(fmt::format("{}:{}: {}", file, seen.line, cause));
  }

  void if_most(const Sightings& seen, std::string_view cause) const {
    if (2 * seen.count > words)
      at(seen, fmt::format("{} of {} words {}", seen.count, words, cause));
  }

  const std::string& file;
  std::int64_t words;
  std::vector<std::string>& found;
};

Corpus DataAudit::read(const std::string& path, CorpusOptions options) {
  options.on_sentence = [this, others = options.on_sentence](const Sentence& sentence,
                                                             std::span<const Column> columns) {
    note(sentence, columns);
    if (others) others(sentence, columns);
  };
  return read_corpus(path, options);
}

void DataAudit::note(const Sentence& sentence, std::span<const Column> columns) {
  format_ = sentence.format();
  if (sentence.empty()) return;
  const auto size = static_cast<std::int64_t>(sentence.size());
  std::size_t hash = 0;
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    const std::string_view form = sentence.form(word);
    const std::int64_t line = sentence.line_number(word);
    hash = 31 * hash + std::hash<std::string_view>()(form);
    if (form == "_") blank_forms_.add(line);
    if (form.size() > 2 && form.starts_with('"') && form.ends_with('"')) quoted_forms_.add(line);
    for (const Column column : columns) {
      const std::string_view tag = sentence.tag(word, column);
      if (tag == no_tag) untagged_[index_of(column)].add(line);
      if (tag != no_tag && tag == form) tags_like_forms_[index_of(column)].add(line);
    }
    if (is_ascii(form)) continue;
    ++non_ascii_;
    if (is_garbled(form)) garbled_.add(line);
  }
  if (sentence.size() > longest_likely_sentence) long_sentences_.add(sentence.line_number());
  words_ += size;
  sentences_.emplace_back(hash, size);
}

std::vector<std::string> DataAudit::warnings(const Corpus& corpus) const {
  std::vector<std::string> found;
  const Warnings warn{corpus.name, words_, found};
  warn.if_most(blank_forms_, "have the form '_'; is this a treebank that comes without its text?");
  warn.if_most(quoted_forms_, "are in double quotes; was the file saved with every field quoted?");
  if (2 * garbled_.count > non_ascii_) {
    warn.at(garbled_, fmt::format("{} of the {} words that are not ASCII look garbled; was the "
                                  "file converted from the wrong encoding?",
                                  garbled_.count, non_ascii_));
  }
  if (long_sentences_.count > 0) {
    warn.at(long_sentences_, fmt::format("a sentence of over {} words; is the text split into "
                                         "sentences?",
                                         longest_likely_sentence));
  }
  if (words_ >= enough_words && std::ssize(sentences_) == words_) {
    warn("every sentence has one word, so no word has any context");
  }
  for (const Labels& labels : corpus.columns) add_warnings(corpus, labels, found);
  return found;
}

void DataAudit::add_warnings(const Corpus& corpus, const Labels& labels,
                             std::vector<std::string>& found) const {
  const Column kind = column_named(labels.name).value_or(Column::upos);
  if (kind == Column::lemma || kind == Column::feats) return;  // none of this is odd for those
  const Warnings warn{corpus.name, words_, found};
  const std::string_view column = format_ == InputFormat::conllu ? column_name(kind) : "tag";
  const std::int64_t tagged =
      std::ranges::count_if(labels.values, [](auto label) { return label >= 0; });

  if (tagged < words_) {
    warn.if_most(untagged_[index_of(kind)], fmt::format("have no tag in the {} column", column));
  }
  warn.if_most(tags_like_forms_[index_of(kind)],
               "have their own form as their tag; are the columns in order?");
  if (labels.tags.size() == 1) {
    warn(fmt::format("the only tag in the {} column is {}", column, in_quotes(labels.tags[0])));
  }
  if (tagged >= 5 * enough_words && 2 * std::ssize(labels.tags) > tagged) {
    warn(fmt::format("{} different tags for {} words; is the {} column right?", labels.tags.size(),
                     tagged, column));
  }
  if (const OddTags odd(labels, is_universal); kind == Column::upos && odd.words > 0) {
    warn("the upos column has tags that are not among the 17 universal ones: " + odd.list);
  }
  const bool should_be_entities =
      kind == Column::ner ||
      2 * std::ranges::count_if(labels.tags, is_entity_tag) > std::ssize(labels.tags);
  if (const OddTags odd(labels, is_entity_tag);
      should_be_entities && odd.words > 0 && !are_entity_tags(labels.tags)) {
    warn("entities will not be scored, as some tags are not like O, B-TYPE or I-TYPE: " + odd.list);
  }
}

std::vector<std::string> DataAudit::dev_warnings(const Corpus& dev, const NetworkSpec& network,
                                                 std::span<const DataAudit> train_audits) const {
  std::vector<std::string> found;
  std::unordered_set<std::size_t> trained;
  for (const DataAudit& audit : train_audits) {
    for (const auto& [hash, size] : audit.sentences_) trained.insert(hash);
  }
  std::int64_t shared = 0;
  for (const auto& [hash, size] : sentences_) shared += trained.contains(hash) ? size : 0;
  if (2 * shared > words_) {
    found.push_back(
        fmt::format("{}: {} of {} words are in sentences of the training data, so the dev score "
                    "will be too high",
                    dev.name, shared, words_));
  }
  for (const Labels& labels : dev.columns) {
    const OutputSpec* output = network.output(labels.name);
    if (output == nullptr || labels.name == column_name(Column::lemma)) continue;
    const std::unordered_set<std::string> known(output->tags.begin(), output->tags.end());
    const OddTags unseen(labels, [&](const auto& tag) { return known.contains(tag); });
    if (100 * unseen.words <= words_) continue;
    found.push_back(fmt::format("{}: {} of {} words have tags that the training data lacks: {}",
                                dev.name, unseen.words, words_, unseen.list));
  }
  return found;
}

}  // namespace tagger
