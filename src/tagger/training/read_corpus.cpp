#include "tagger/training/read_corpus.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "autodiff/core/runtime.hpp"
#include "tagger/scoring/gold_tags.hpp"
#include "tagger/training/annotations.hpp"
#include "text/printable.hpp"
#include "text/tag_kinds.hpp"

namespace tagger {
namespace {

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

// With a second thread, one block is read while the one before it is visited.
void for_each_sentence(SentenceReader& reader, const auto& visit) {
  const auto launch = ad::threads() > 1 ? std::launch::async : std::launch::deferred;
  std::vector<Sentence> block, next_block;
  for (std::size_t count = read_block(reader, block); count > 0; std::swap(block, next_block)) {
    auto next_count = std::async(launch, read_block, std::ref(reader), std::ref(next_block));
    std::ranges::for_each(std::span(block).first(count), visit);
    count = next_count.get();
  }
}

// A table names no kind for its tags, so only they can show that one was asked for wrongly.
void check_universal(const Labels& upos, const std::string& file) {
  for (std::size_t i = 0; i < upos.tags.size(); ++i) {
    const std::string& tag = upos.tags[i];
    if (!is_penn(tag) && !EntityTag(tag).is_marked()) continue;
    fail<FileError>("{}:{}: {} is no UPOS tag; give --column {}", file, upos.tag_lines[i],
                    in_quotes(tag), is_penn(tag) ? "xpos" : "ner");
  }
}

class ColumnReader {
 public:
  ColumnReader(const std::string& file, Column column, const std::vector<std::string>* known)
      : tags_(file, column, known != nullptr ? *known : std::span<const std::string>()),
        labels_{std::string(column_name(column))} {}

  void add(const Sentence& sentence) {
    const bool is_tagged = tags_.is_tagged(sentence);
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      labels_.values.push_back(is_tagged ? tags_.add(sentence, word).number : -1);
      if (labels_.values.back() < 0 && first_blank_ == 0) first_blank_ = sentence.line_number(word);
    }
  }

  [[nodiscard]] const GoldTags& tags() const { return tags_; }

  Labels finish() && {
    labels_.tags.resize(tags_.sorted().size());
    labels_.tag_lines.resize(tags_.sorted().size());
    for (const auto& [name, tag] : tags_.sorted()) {
      labels_.tags[tag.number] = name;
      labels_.tag_lines[tag.number] = tag.line;
    }
    if (tags_.blanks_may_be_outside() && first_blank_ > 0) {
      std::ranges::replace(labels_.values, -1, std::ssize(labels_.tags));
      labels_.tags.emplace_back(tags_.outside());
      labels_.tag_lines.push_back(first_blank_);
    }
    return std::move(labels_);
  }

 private:
  GoldTags tags_;
  Labels labels_;
  std::int64_t first_blank_ = 0;  // the line of the first word without a tag
};

}  // namespace

Corpus read_corpus(const std::string& path, const CorpusOptions& options) {
  InputOptions input = options.input;
  input.needs_tags = true;
  const auto reader = open_sentences(path, input);
  std::vector<Column> wanted = input.columns;
  if (wanted.empty()) {
    wanted = {
        reader->column().value_or(input.model.empty() ? Column::upos : input.model[0].column)};
  }
  std::deque<ColumnReader> columns;
  for (const Column column : wanted) {
    columns.emplace_back(reader->name(), column, input.model_tags(column));
  }

  CorpusBuilder words;
  AnnotationsBuilder annotations(wanted.front());
  for_each_sentence(*reader, [&](const Sentence& sentence) {
    if (options.on_sentence) options.on_sentence(sentence, wanted);
    if (sentence.empty()) return;
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      words.add({sentence.form(word), sentence.space_after(word)});
    }
    words.end_sentence();
    for (ColumnReader& column : columns) column.add(sentence);
    if (options.annotations) annotations.add(sentence);
  });

  Corpus all = std::move(words).finish();
  all.name = reader->name();
  if (options.annotations) all.annotations = std::move(annotations).finish();
  for (ColumnReader& column : columns) {
    if (column.tags().has_any()) all.columns.push_back(std::move(column).finish());
  }
  if (all.columns.empty()) columns.front().tags().check_any();
  Corpus corpus = Corpus::join({&all, 1});
  const Labels* upos = corpus.column(column_name(Column::upos));
  if (upos != nullptr && reader->format() != InputFormat::conllu)
    check_universal(*upos, corpus.name);
  return corpus;
}

}  // namespace tagger
