#include <algorithm>
#include <utility>

#include "text/column_choice.hpp"
#include "text/fields.hpp"
#include "text/input_formats.hpp"
#include "text/json_record.hpp"
#include "text/printable.hpp"
#include "text/sentence_builder.hpp"
#include "text/table_sample.hpp"

namespace autodiff::text {
namespace {

constexpr std::string_view json_spaces = " \t";

/// Whether a key of `tag`'s own output only repeats what another says: "entities" does, and in the
/// output of a model of several columns, so do those of the main one.
bool is_derived(std::string_view key, const JsonRecord& record) {
  if (!is_among(key, "entities tags probabilities runners_up")) return false;
  const JsonRecord::List* tags = record.find("tags");
  if (std::ranges::count(record.other_keys, "line") == 0 || record.find("spaces") == nullptr) {
    return false;
  }
  return key == "entities" || std::ranges::any_of(all_columns, [&](Column column) {
           const JsonRecord::List* named = record.find(column_name(column));
           return tags != nullptr && named != nullptr && named->column.cells == tags->column.cells;
         });
}

void add_lists(const JsonRecord& record, std::vector<NamedColumn>& columns) {
  for (const JsonRecord::List& list : record.lists) {
    if (!list.is_flat || is_derived(list.column.name, record)) continue;
    auto column = std::ranges::find(columns, list.column.name, &NamedColumn::name);
    if (column == columns.end()) column = columns.insert(column, {list.column.name});
    column->cells.insert(column->cells.end(), list.column.cells.begin(), list.column.cells.end());
    if (columns.size() <= TableSample::max_columns) continue;
    fail<ValueError>("there are more than the limit of {} lists", TableSample::max_columns);
  }
}

// With the comma before it, or else the one after it.
void erase_member(std::string& line, const JsonRecord::List& list) {
  std::size_t quote = list.key - 1;
  do {
    quote = line.rfind('"', quote - 1);
  } while (line[quote - 1] == '\\');
  const std::size_t before = line.find_last_not_of(json_spaces, quote - 1);
  if (line[before] == ',') {
    line.erase(before, list.end - before);
  } else {
    line.erase(quote, line.find(',', list.end) + 1 - quote);
  }
}

/// Reads a sentence from each line of JSON Lines. The lists in its object are the columns.
class JsonReader final : public SentenceReader {
 public:
  /// Looks at the first lines, for what `options` leave open.
  JsonReader(LineReader lines, InputOptions options)
      : SentenceReader(std::move(lines), InputFormat::jsonl), options_(std::move(options)) {
    std::vector<NamedColumn> columns;
    std::vector<std::string> other_keys;
    std::int64_t line_number = 0, first_line = 0;
    try {
      for (const std::string& line : first_lines(lines_, options_)) {
        ++line_number;
        if (is_blank(line)) continue;
        if (first_line == 0) first_line = line_number;
        JsonRecord record = JsonRecord::parse(line);
        add_lists(record, columns);
        other_keys = std::move(record.other_keys);
        for (const auto& list : record.lists) {
          if (!list.is_flat) other_keys.push_back(list.column.name);
        }
      }
      line_number = first_line;
      if (first_line == 0) return;
      const auto is_for_words = [](const std::string& key) { return role_of(key) == Role::words; };
      const auto other = std::ranges::find_if(other_keys, is_for_words);
      if (columns.empty() || (other != other_keys.end() && options_.word_column.empty() &&
                              std::ranges::none_of(columns, is_for_words, &NamedColumn::name))) {
        throw ValueError(R"(expected a list of words, as in {"tokens": ["Anna", "left"]})");
      }
      choice_ = ColumnChoice(columns, options_);
    } catch (const ValueError& error) {
      lines_.fail_at(line_number, "{}", error.what());
    }
    options_.on_choice(lines_.name() + ": JSON Lines; " + choice_.summary(options_));
    for (const Column kind : choice_.kinds) {
      const std::optional<std::size_t> column = choice_.tags[index_of(kind)];
      keys_[index_of(kind)] =
          column ? choice_.columns[*column].name : choice_.new_name(kind, other_keys);
    }
  }

  bool read(Sentence& sentence) override {
    SentenceBuilder builder(sentence, format(), &lines_);
    std::optional<std::string_view> line = lines_.next();
    while (line && is_blank(*line)) line = lines_.next();
    if (!line) return false;
    try {
      JsonRecord record = JsonRecord::parse(line_ = *line);
      if (choice_.columns.empty())
        throw ValueError("the first object comes after too many blank lines");
      const JsonRecord::List* words = record.find(choice_.columns[choice_.word].name);
      if (words == nullptr || !words->is_flat) {
        fail<ValueError>("{} is not a list of words",
                         in_quotes(choice_.columns[choice_.word].name));
      }
      if (!options_.needs_tags) {
        erase_derived(record);
        for (const Column kind : choice_.kinds) make_room_for_tags(record, kind);
      }
      builder.add_line(line_, lines_.line_number());
      for (const Column kind : choice_.kinds) {
        const JsonRecord::List* tags = record.find(key_of(kind));
        if (tags == nullptr) continue;
        builder.frame().tag_lists[index_of(kind)] =
            builder.place(std::string_view(line_).substr(tags->begin, tags->end - tags->begin));
        builder.frame().probabilities_prefixes[index_of(kind)] = probabilities_prefix(kind);
      }
      if (record.id && fits_in_field(*record.id)) builder.add_comment("# sent_id = " + *record.id);
      add_words(record, builder);
    } catch (const ValueError& error) {
      lines_.fail("{}", error.what());
    }
    return true;
  }

  [[nodiscard]] std::optional<Column> column() const override { return choice_.kinds.front(); }

 private:
  [[nodiscard]] const std::string& key_of(Column kind) const { return keys_[index_of(kind)]; }

  [[nodiscard]] std::string probabilities_prefix(Column kind) const {
    return key_of(kind) == "tags" ? "" : key_of(kind) + "_";
  }

  // They would belong to the old tags.
  void erase_derived(JsonRecord& record) {
    for (const char* name : {"entities", "probabilities", "runners_up", "tags"}) {
      const bool is_stale = std::string_view(name) != "entities" || !key_of(Column::ner).empty();
      const JsonRecord::List* old = record.find(name);
      if (old == nullptr || !is_stale || !is_derived(name, record)) continue;
      if (std::ranges::count(choice_.columns, name, &ColumnProfile::name) > 0) continue;
      erase_member(line_, *old);
      record = JsonRecord::parse(line_);
    }
  }

  void make_room_for_tags(JsonRecord& record, Column kind) {
    const std::string& key = key_of(kind);
    for (const char* name : {"probabilities", "runners_up"}) {
      const JsonRecord::List* old = record.find(probabilities_prefix(kind) + name);
      if (old == nullptr || old->column.name == choice_.columns[choice_.word].name) continue;
      erase_member(line_, *old);
      record = JsonRecord::parse(line_);
    }
    const JsonRecord::List* tags = record.find(key);
    if (std::ranges::count(record.other_keys, key) > 0 ||
        (tags != nullptr && (!tags->is_flat || !choice_.tags[index_of(kind)]))) {
      fail<ValueError>("{} has no list of tags in the first lines, so it is not replaced",
                       in_quotes(key));
    }
    if (tags != nullptr) return;
    std::string member = ", ";
    append_json_string(member, key);
    member += ": []";
    const std::size_t end = line_.rfind('}') + member.size();
    line_.insert(end - member.size(), member);
    record.lists.push_back({.column = {key}, .begin = end - 2, .end = end});
  }

  void add_words(const JsonRecord& record, SentenceBuilder& sentence) const {
    const std::vector<std::string>& words =
        record.find(choice_.columns[choice_.word].name)->column.cells;
    const auto cells_of = [&](const std::string& key) -> const std::vector<std::string>* {
      const JsonRecord::List* list = record.find(key);
      return list != nullptr && list->is_flat && list->column.cells.size() == words.size()
                 ? &list->column.cells
                 : nullptr;
    };
    PerColumn<const std::vector<std::string>*> tags{};
    for (std::size_t kind = 0; kind < tags.size(); ++kind) {
      if (choice_.tags[kind]) tags[kind] = cells_of(choice_.columns[*choice_.tags[kind]].name);
    }
    for (const Column kind : choice_.kinds) {
      const std::string& key = key_of(kind);
      if (!options_.needs_tags || tags[index_of(kind)] != nullptr) continue;
      if (record.find(key) == nullptr && std::ranges::count(record.other_keys, key) == 0) continue;
      fail<ValueError>("{} does not have a tag for each of the {} words", in_quotes(key),
                       words.size());
    }
    const std::vector<std::string>* spaces = cells_of("spaces");
    for (std::size_t word = 0; word < words.size(); ++word) {
      if (words[word].empty()) fail<ValueError>("word {} is empty", word + 1);
      WordParts parts{.form = words[word],
                      .space_after = spaces == nullptr || (*spaces)[word] != "false"};
      for (const Column kind : all_columns) {
        if (const auto* cells = tags[index_of(kind)]) {
          parts.tags[index_of(kind)] = choice_.tag(kind, trimmed((*cells)[word]), options_);
        }
      }
      sentence.add_word(parts);
    }
  }

  InputOptions options_;
  ColumnChoice choice_;
  PerColumn<std::string> keys_;  // of the lists of the chosen kinds
  std::string line_;
};

}  // namespace

std::unique_ptr<SentenceReader> open_json_lines(LineReader lines, const InputOptions& options) {
  return std::make_unique<JsonReader>(std::move(lines), options);
}

}  // namespace autodiff::text
