#include "text/column_choice.hpp"

#include <algorithm>

#include "text/fields.hpp"
#include "text/printable.hpp"
#include "text/tag_columns.hpp"

namespace autodiff::text {
namespace {

using Columns = std::span<const ColumnProfile>;

const ColumnProfile& find_words(Columns columns, const ColumnProfile* given_tags) {
  ColumnList list(columns);
  const bool others_have_tags =
      given_tags != nullptr || list.find(&ColumnProfile::shows_tags) != nullptr;
  list.avoid([&](auto& c) { return &c == given_tags; })
      .avoid([](auto& c) { return c.are_probabilities || c.are_runners_up; })
      .prefer([](auto& c) {
        return c.role == Role::words || (c.role == Role::text && !c.are_sentences);
      })
      .avoid([](auto& c) { return c.role == Role::other || names_tags(c.role); })
      .avoid([](auto& c) { return c.are_sentences && c.role != Role::words; })
      .avoid(&ColumnProfile::shows_tags);
  // Of two columns, "1 The" is an ID and a word, but "1 CARD" a word and its tag.
  if (others_have_tags || columns.size() > 2 || columns.back().has_lower_case) {
    list.avoid(&ColumnProfile::are_numbers);
  }
  list.prefer([](auto& c) { return c.role == Role::words; })
      .avoid(&ColumnProfile::is_blank)
      .avoid([](auto& c) { return c.role == Role::sentences; })
      .avoid([&](auto& c) { return others_have_tags && c.are_ids; })
      .avoid(&ColumnProfile::repeats);

  const ColumnProfile& words = list.front().role == Role::words ? *list.only("word") : list.front();
  if (words.are_sentences) {
    fail<ValueError>(
        "{} holds whole sentences, not a word in each row; give `tag` one sentence a line with "
        "--input-format lines, or lists of words as JSON Lines, or else --word-column {}",
        words.called(), words.index + 1);
  }
  const bool is_named_otherwise = words.role == Role::other || names_tags(words.role);
  if (is_named_otherwise ||
      (!words.name.empty() && words.role != Role::words && words.are_numbers)) {
    throw ValueError("no column is named for the words; give --word-column");
  }
  return words;
}

// They stand between two probabilities, and are like a column before them.
void mark_runners_up(std::span<ColumnProfile> columns) {
  for (std::size_t c = 3; c + 1 < columns.size(); ++c) {
    const auto is_alike = [&](const ColumnProfile& other) { return other.kind == columns[c].kind; };
    if (!columns[c].name.empty() && columns[c].name.find("runner_up") == npos) continue;
    columns[c].are_runners_up =
        columns[c - 1].are_probabilities && columns[c + 1].are_probabilities &&
        (!columns[c].shows_tags() || std::ranges::any_of(columns.first(c), is_alike));
  }
}

bool are_lemmas(const NamedColumn& column, const NamedColumn& words) {
  std::size_t same = 0;
  for (std::size_t row = 0; row < std::min(column.cells.size(), words.cells.size()); ++row) {
    const std::string& cell = column.cells[row];
    same += cell == words.cells[row] && std::ranges::any_of(cell, is_lower) ? 1 : 0;
  }
  return same > 0 && 4 * same >= column.cells.size();
}

// In a header they have our name. Else they are the first, unless other tags come before them.
void find_probabilities(ColumnChoice& choice, const ColumnProfile& tags, Column kind) {
  const Columns rest = Columns(choice.columns).subspan(std::max(tags.index, choice.word) + 1);
  const std::string name = fmt::format("{}_probability", column_name(kind));
  const auto first = std::ranges::find_if(rest, [&](const ColumnProfile& c) {
    if (!tags.name.empty()) return c.name == name;
    if (std::ranges::count(choice.probabilities, c.index) > 0) return false;
    return c.are_probabilities || (c.shows_tags() && std::ranges::count(choice.kinds, c.kind) == 0);
  });
  if (first == rest.end() || !first->are_probabilities) return;
  std::size_t end = first->index + 1;
  while (end < choice.columns.size() && choice.columns[end].are_runners_up) end += 2;
  for (std::size_t at = first->index; at < end; ++at) choice.probabilities.push_back(at);
}

[[noreturn]] void refuse_for_lack_of(Column kind, const ColumnProfile* other) {
  if (other == nullptr) throw ValueError("there are words, but no column of tags");
  const std::string_view other_kind =
      other->has_chunks() ? "chunk" : column_name(other->kind.value_or(Column::xpos));
  fail<ValueError>("no column has {} tags; {} has {} tags (--tag-column {})", column_name(kind),
                   other->called(), other_kind, other->index + 1);
}

void check_labels(const ColumnProfile& tags, const InputOptions& options) {
  if (!tags.are_numbers || !names_tags(tags.role) || tags.is_models || !options.labels.empty())
    return;
  fail<ValueError>(
      "the tags in {} are numbers; give their names in order, as in --labels O,B-PER,I-PER",
      tags.called());
}

void check_replaceable(const ColumnProfile& tags, Column kind) {
  if (!tags.shows_tags() || tags.kind == kind) return;
  fail<ValueError>("{} has {} tags, which a model of {} tags does not replace", tags.called(),
                   column_name(*tags.kind), column_name(kind));
}

std::string_view wanted_tag(const ColumnProfile& column, Column kind, std::string_view cell,
                            const InputOptions& options) {
  if (!options.needs_tags) {
    const bool was_taken_for_empty =
        column.is_blank() && !column.kind && options.tag_column.empty();
    const std::vector<std::string>* known = options.model_tags(kind);
    if (!was_taken_for_empty || cell.empty() || cell == no_tag || known == nullptr ||
        std::ranges::count(*known, cell) > 0) {
      return cell;
    }
    fail<ValueError>("{} began empty, but has {}; give --tag-column {} to replace it",
                     column.called(), in_quotes(cell), column.index + 1);
  }
  if (options.labels.empty() || !(column.are_numbers || column.is_labelled)) return cell;
  if (const auto label = label_of(cell, options.labels)) return *label;
  fail<ValueError>("the tag {} has no name, as --labels names 0 to {}", in_quotes(cell),
                   options.labels.size() - 1);
}

// The one kind that was asked for, or else that of the file's main tags.
void choose_one(ColumnChoice& choice, const TagColumns& finder, const ColumnProfile* given,
                const InputOptions& options) {
  const ColumnProfile* chosen = given != nullptr ? given : finder.main();
  const Column kind = options.column().value_or(
      chosen != nullptr ? chosen->kind.value_or(Column::xpos) : Column::upos);
  choice.kinds = {kind};
  if (chosen != nullptr) {
    choice.tags[index_of(kind)] = chosen->index;
  } else if (options.needs_tags && !choice.columns[choice.word].is_blank()) {
    refuse_for_lack_of(kind, finder.usual());
  }
}

// Of tags that are to be read, only the kinds that the file has.
void choose_several(ColumnChoice& choice, const TagColumns& finder, const ColumnProfile* given,
                    const InputOptions& options) {
  choice.kinds = options.columns;
  if (given != nullptr) {
    const Column kind = given->kind.value_or(Column::xpos);
    const bool is_asked = std::ranges::count(choice.kinds, kind) > 0;
    choice.tags[index_of(is_asked ? kind : choice.kinds.front())] = given->index;
  }
  std::optional<std::size_t> last;
  for (const Column kind : choice.kinds) {
    std::optional<std::size_t>& place = choice.tags[index_of(kind)];
    if (place) continue;
    ColumnList list = finder.of_kind(kind);
    list.keep([&](auto& c) { return std::ranges::count(choice.tags, c.index) == 0; });
    if (const ColumnProfile* found = list.only("tag")) place = found->index;
    // Without a header, the lemmas that `tag` wrote follow its tags of the kind before.
    if (!place && kind == Column::lemma && last && *last + 1 < choice.columns.size()) {
      const ColumnProfile& next = choice.columns[*last + 1];
      if (next.name.empty() && next.are_lemmas) place = next.index;
    }
    last = place;
  }
  if (!options.needs_tags) return;
  std::erase_if(choice.kinds, [&](Column kind) { return !choice.tags[index_of(kind)]; });
  if (choice.kinds.empty()) choose_one(choice, finder, nullptr, options);
}

}  // namespace

ColumnChoice::ColumnChoice(std::span<const NamedColumn> sample, const InputOptions& options) {
  for (const NamedColumn& column : sample) columns.emplace_back(column, columns.size(), options);
  mark_runners_up(columns);

  const ColumnProfile* given =
      options.tag_column.empty() ? nullptr : &columns[find(options.tag_column)];
  word = options.word_column.empty() ? find_words(columns, given).index : find(options.word_column);
  if (given == &columns[word]) {
    throw ValueError("the words and the tags cannot both be in " + given->called());
  }
  for (ColumnProfile& column : columns) {
    column.are_lemmas = !column.kind && are_lemmas(sample[column.index], sample[word]);
  }

  const TagColumns finder(columns, columns[word], options);
  (options.columns.size() > 1 ? choose_several : choose_one)(*this, finder, given, options);
  for (const Column kind : kinds) {
    const std::optional<std::size_t> place = tags[index_of(kind)];
    if (!place) continue;
    find_probabilities(*this, columns[*place], kind);
    if (options.needs_tags) check_labels(columns[*place], options);
    if (!options.needs_tags) check_replaceable(columns[*place], kind);
  }
  std::ranges::sort(probabilities);
  for (const Column other : all_columns) {
    if (std::ranges::count(kinds, other) > 0) continue;
    ColumnList list = finder.of_kind(other);
    list.keep([&](auto& c) {
      return std::ranges::count(tags, c.index) == 0 && (c.shows_tags() || c.role == Role::other) &&
             !c.has_chunks() && !c.is_labelled;
    });
    if (list.size() == 1) tags[index_of(other)] = list.front().index;
  }
}

std::string_view ColumnChoice::tag(Column of_kind, std::string_view cell,
                                   const InputOptions& options) const {
  const std::optional<std::size_t> place = tags[index_of(of_kind)];
  if (place && std::ranges::count(kinds, of_kind) > 0) {
    cell = wanted_tag(columns[*place], of_kind, cell, options);
  }
  if (cell.empty() || fits_in_field(cell)) return cell;
  fail<ValueError>("the tag {} holds a tab or a line break", in_quotes(cell));
}

std::string ColumnChoice::new_name(Column kind, std::span<const std::string> taken) const {
  std::string name(column_name(kind));
  const auto is_same = [&](const std::string& other) { return is_named(other, name); };
  while (std::ranges::any_of(columns, is_same, &ColumnProfile::name) ||
         std::ranges::any_of(taken, is_same)) {
    name.insert(0, "new_");
  }
  return name;
}

std::string ColumnChoice::summary(const InputOptions& options) const {
  std::string text = "words in " + columns[word].called();
  for (const Column kind : kinds) {
    const std::optional<std::size_t> column = tags[index_of(kind)];
    text += fmt::format(", {} tags in {}", column_name(kind),
                        column ? columns[*column].called() : "a new column");
  }
  for (const Column other : all_columns) {
    const std::optional<std::size_t> column = tags[index_of(other)];
    if (!options.columns.empty() || other == kinds.front() || !column) continue;
    text += fmt::format(" (--column {} takes {})", column_name(other), columns[*column].called());
  }
  return text;
}

std::size_t ColumnChoice::find(const std::string& flag) const {
  for (const ColumnProfile& column : columns) {
    if (is_named(column.name, flag) || parse_number(flag) == column.index + 1) return column.index;
  }
  throw ValueError(parse_number(flag)
                       ? fmt::format("there is no column {}, only {}", flag, columns.size())
                       : "no column is called " + in_quotes(flag));
}

}  // namespace autodiff::text
