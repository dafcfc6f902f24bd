#include "tagger/text/column_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <autodiff/core/error.hpp>
#include <numeric>

#include "tagger/text/fields.hpp"
#include "tagger/text/printable.hpp"

namespace tagger {
namespace {

using autodiff::ValueError;
using Indices = std::vector<std::size_t>;

/// Each choice narrows a list of columns by one preference after another.
class Chooser {
 public:
  Chooser(ColumnChoice& choice, std::span<const NamedColumn> columns, const InputOptions& options)
      : choice_(choice),
        columns_(columns),
        options_(options),
        has_names_(std::ranges::any_of(choice.names, [](auto& name) { return !name.empty(); })) {}

  void choose() {
    if (!options_.tag_column.empty()) given_tags_ = choice_.find(options_.tag_column);
    choice_.word = options_.word_column.empty() ? words() : choice_.find(options_.word_column);
    if (choice_.word == given_tags_) {
      throw ValueError(
          fmt::format("the words and the tags cannot both be in {}", choice_.called(choice_.word)));
    }
    const std::optional<std::size_t> main = main_tags();
    choice_.kind =
        options_.column.value_or(main ? at(*main).kind.value_or(Column::xpos) : Column::upos);
    for (const Column kind : all_columns) {
      Indices found = of_kind(kind);
      keep(found, [&](auto c) {
        return c != main && at(c).shows_tags() && at(c).set != TagSet::chunks && !at(c).is_labelled;
      });
      if (found.size() == 1) choice_.tags[index_of(kind)] = found[0];
    }
    choice_.tags[index_of(choice_.kind)] = main;
    if (main) find_probabilities(*main);
    if (options_.needs_tags && at(choice_.word).filled > 0) check_readable(main);
    if (!options_.needs_tags && given_tags_) check_replaceable(*given_tags_);
  }

 private:
  [[nodiscard]] const ColumnProfile& at(std::size_t column) const {
    return choice_.profiles[column];
  }

  [[nodiscard]] Indices all() const {
    Indices all(columns_.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  static void keep(Indices& list, auto test) {
    std::erase_if(list, [&](std::size_t column) { return !test(column); });
  }

  /// Keeps those that pass, unless none does.
  static void prefer(Indices& list, auto test) {
    if (std::ranges::any_of(list, test)) keep(list, test);
  }

  [[noreturn]] void refuse(std::string_view what, std::size_t one, std::size_t other) const {
    const auto flag = [&](std::size_t column) {
      const std::string& name = choice_.names[column];
      const bool is_enough = is_named(name, name) && choice_.find(name) == column;
      return fmt::format("--{}-column {}", what,
                         is_enough ? in_quotes(name) : std::to_string(column + 1));
    };
    throw ValueError(fmt::format("the {}s may be in {} or in {}; give {} or {}", what,
                                 choice_.called(one), choice_.called(other), flag(one),
                                 flag(other)));
  }

  [[nodiscard]] std::optional<std::size_t> only(const Indices& list) const {
    if (list.size() > 1) refuse("tag", list[0], list[1]);
    return list.empty() ? std::nullopt : std::optional(list[0]);
  }

  [[nodiscard]] std::size_t words() const {
    Indices list = all();
    prefer(list, [&](auto c) { return c != given_tags_; });
    prefer(list, [&](auto c) { return at(c).role == Role::words || at(c).role == Role::text; });
    prefer(list, [&](auto c) { return at(c).role == Role::words || !at(c).are_sentences; });
    prefer(list, [&](auto c) { return at(c).role <= Role::sentences; });
    const bool others_have_tags =
        given_tags_ || std::ranges::any_of(choice_.profiles, &ColumnProfile::shows_tags);
    prefer(list, [&](auto c) { return !at(c).shows_tags() && !is_runner_up(c); });
    // Of two columns, "1 The" is an ID and a word, but "1 CARD" a word and its tag.
    if (others_have_tags || columns_.size() > 2 || has_names_ ||
        std::ranges::any_of(columns_.back().cells, has_lower)) {
      prefer(list, [&](auto c) { return !at(c).are_numbers; });
    }
    prefer(list, [&](auto c) { return at(c).role == Role::words; });
    prefer(list, [&](auto c) { return !at(c).is_blank(); });
    prefer(list, [&](auto c) { return at(c).role != Role::sentences; });
    if (others_have_tags) prefer(list, [&](auto c) { return !at(c).are_ids || at(c).are_numbers; });
    prefer(list, [&](auto c) { return !at(c).repeats() && !at(c).are_probabilities; });
    if (list.size() > 1 && at(list[0]).role == Role::words) refuse("word", list[0], list[1]);
    if (at(list[0]).are_sentences) {
      throw ValueError(fmt::format(
          "{} holds whole sentences, not a word in each row; give one sentence a line with "
          "--input-format raw, or lists of words as JSON Lines, or else --word-column {}",
          choice_.called(list[0]), list[0] + 1));
    }
    return list[0];
  }

  static bool has_lower(const std::string& cell) { return std::ranges::any_of(cell, is_lower); }

  // It stands between two probabilities, and is like a column before them.
  [[nodiscard]] bool is_runner_up(std::size_t c) const {
    if (c < 3 || c + 1 == columns_.size()) return false;
    const auto is_alike = [&](const ColumnProfile& other) {
      return !other.are_probabilities && (other.kind == at(c).kind || !at(c).shows_tags());
    };
    return at(c - 1).are_probabilities && at(c + 1).are_probabilities &&
           std::ranges::any_of(std::span(choice_.profiles).first(c), is_alike);
  }

  [[nodiscard]] bool holds_lemmas(std::size_t c) const {
    const auto &cells = columns_[c].cells, &words = columns_[choice_.word].cells;
    std::size_t same = 0;
    for (std::size_t row = 0; row < std::min(cells.size(), words.size()); ++row) {
      same += has_lower(cells[row]) && cells[row] == words[row] ? 1 : 0;
    }
    return !at(c).kind && same > 0 && 4 * same >= cells.size();
  }

  /// The columns that could hold tags of some kind.
  [[nodiscard]] Indices candidates() const {
    Indices list = all();
    keep(list, [&](auto c) {
      const Role role = at(c).role;
      const bool is_for_tags = role == Role::unknown || (role >= Role::upos && role <= Role::tags);
      const bool may_be_ids =
          c < choice_.word && role == Role::unknown && !at(c).kind && !at(c).repeats();
      return c != choice_.word && is_for_tags && !(may_be_ids && (at(c).are_ids || !has_names_)) &&
             !at(c).are_probabilities && !is_runner_up(c);
    });
    return list;
  }

  [[nodiscard]] bool has_tags(std::size_t c) const {
    return !at(c).is_blank() && (at(c).shows_tags() || at(c).is_labelled || !at(c).are_numbers);
  }

  [[nodiscard]] bool holds_chunks(std::size_t c) const {
    return at(c).set == TagSet::chunks || at(c).role == Role::chunks;
  }

  /// The best of the columns of one kind.
  [[nodiscard]] Indices of_kind(Column kind) const {
    Indices list = candidates();
    keep(list, [&](auto c) { return at(c).kind == kind; });
    if (options_.model && options_.model->column == kind) {
      const bool is_chunker = tag_set_of(options_.model->tags) == TagSet::chunks;
      keep(list, [&](auto c) { return at(c).is_models || holds_chunks(c) == is_chunker; });
    }
    const auto is_named_so = [&](auto c) {
      return at(c).role != Role::unknown && at(c).role != Role::tags;
    };
    prefer(list, [&](auto c) { return options_.needs_tags ? has_tags(c) : at(c).is_blank(); });
    prefer(list, [&](auto c) { return at(c).is_models && !at(c).all_outside; });
    prefer(list, [&](auto c) { return !holds_chunks(c); });
    prefer(list, is_named_so);
    prefer(list, [&](auto c) { return at(c).role != Role::unknown && at(c).role != Role::pos; });
    prefer(list, [&](auto c) { return !at(c).all_outside; });
    return list;
  }

  /// The tags that a file is about, if no kind is asked for or found.
  [[nodiscard]] std::optional<std::size_t> usual_tags() const {
    Indices list = candidates();
    if (list.empty()) return std::nullopt;
    prefer(list, [&](auto c) { return at(c).is_labelled; });
    prefer(list,
           [&](auto c) { return at(c).role != Role::unknown || at(c).kind || !at(c).is_blank(); });
    if (has_names_) {
      prefer(list, [&](auto c) { return !at(c).is_blank(); });
      prefer(list, [&](auto c) { return at(c).role == Role::tags && has_tags(c); });
      prefer(list, [&](auto c) { return at(c).kind == Column::ner && !holds_chunks(c); });
      prefer(list, [&](auto c) { return at(c).role == Role::tags; });
      for (const Column kind : all_columns)
        prefer(list, [&](auto c) { return at(c).kind == kind; });
      prefer(list, [&](auto c) { return at(c).role != Role::unknown; });
      return at(list[0]).kind ? list[0] : only(list);
    }
    prefer(list, [&](auto c) { return has_tags(c) && !holds_lemmas(c); });
    prefer(list, [&](auto c) { return at(c).kind || at(c).distinct > 1 || at(c).filled < 3; });
    // After IDs, the word and its tag come first. Without them, the tag comes last.
    const std::size_t placed = choice_.word > 0 && at(0).are_ids ? list.front() : list.back();
    const auto known = std::ranges::find_if(list, [&](auto c) { return at(c).kind.has_value(); });
    if (!at(placed).kind && known != list.end() && !options_.column) refuse("tag", *known, placed);
    return placed;
  }

  [[nodiscard]] std::optional<std::size_t> main_tags() const {
    if (given_tags_) return given_tags_;
    const auto wanted =
        options_.model && !options_.column ? options_.model->column : options_.column;
    if (const auto found = wanted ? only(of_kind(*wanted)) : std::nullopt) return found;
    if (!options_.needs_tags && options_.column) return empty_column();
    const std::optional<std::size_t> usual = usual_tags();
    if (!usual || !at(*usual).kind) return usual;
    if (!options_.column) {
      const Indices alike = of_kind(*at(*usual).kind);
      return alike.empty() ? usual : only(alike);
    }
    // XPOS is the place for any tags that have no other.
    return options_.column == Column::xpos && !options_.model ? usual : std::nullopt;
  }

  /// One that waits for tags of any kind.
  [[nodiscard]] std::optional<std::size_t> empty_column() const {
    Indices list = candidates();
    const bool is_alone = list.size() == 1 && !has_names_;
    keep(list, [&](auto c) { return at(c).is_blank() && (is_alone || at(c).role == Role::tags); });
    return only(list);
  }

  void find_probabilities(std::size_t main) {
    std::size_t begin = std::max(main, choice_.word) + 1;
    while (begin < columns_.size() && !at(begin).are_probabilities &&
           (has_names_ || !at(begin).shows_tags() || at(begin).kind == choice_.kind))
      ++begin;
    if (begin == columns_.size() || !at(begin).are_probabilities) return;
    if (has_names_) {
      const auto found = std::ranges::find(
          choice_.names, fmt::format("{}_probability", column_name(choice_.kind)));
      begin = found - choice_.names.begin();
      if (begin == columns_.size() || begin <= std::max(main, choice_.word)) return;
    }
    std::size_t end = begin + 1;
    while (end < columns_.size() && is_runner_up(end)) end += 2;
    choice_.probabilities_begin = begin;
    choice_.probabilities_end = end;
  }

  void check_readable(std::optional<std::size_t> main) const {
    if (!main) {
      const std::optional<std::size_t> other = usual_tags();
      if (!other) throw ValueError("there are words, but no column of tags");
      throw ValueError(fmt::format(
          "no column has {} tags; {} has {} (--tag-column {})", column_name(choice_.kind),
          choice_.called(*other),
          holds_chunks(*other)
              ? "chunks"
              : fmt::format("{} tags", column_name(at(*other).kind.value_or(Column::xpos))),
          *other + 1));
    }
    const ColumnProfile& tags = at(*main);
    if (tags.are_numbers && tags.role != Role::unknown && !tags.is_models &&
        options_.labels.empty()) {
      throw ValueError(fmt::format(
          "the tags in {} are numbers; give their names in order, as in --labels O,B-PER,I-PER",
          choice_.called(*main)));
    }
  }

  void check_replaceable(std::size_t column) const {
    if (!at(column).shows_tags() || at(column).kind == choice_.kind) return;
    throw ValueError(fmt::format("{} has {} tags, which a model of {} tags does not replace",
                                 choice_.called(column), column_name(*at(column).kind),
                                 column_name(choice_.kind)));
  }

  ColumnChoice& choice_;
  std::span<const NamedColumn> columns_;
  const InputOptions& options_;
  bool has_names_;
  std::optional<std::size_t> given_tags_;
};

}  // namespace

ColumnChoice ColumnChoice::make(std::span<const NamedColumn> columns, const InputOptions& options) {
  ColumnChoice choice;
  for (const NamedColumn& column : columns) {
    choice.names.push_back(column.name);
    choice.profiles.emplace_back(column, options);
  }
  Chooser(choice, columns, options).choose();
  return choice;
}

std::string_view ColumnChoice::main_tag(std::string_view cell, const InputOptions& options) const {
  const ColumnProfile& column = profiles[*main()];
  if (!options.needs_tags) {
    const bool was_taken_for_empty =
        column.is_blank() && !column.kind && options.tag_column.empty();
    if (!was_taken_for_empty || cell.empty() || cell == no_tag || !options.model ||
        std::ranges::count(options.model->tags, cell) > 0) {
      return cell;
    }
    throw ValueError(fmt::format("{} began empty, but has {}; give --tag-column {} to replace it",
                                 called(*main()), in_quotes(cell), *main() + 1));
  }
  if (!column.are_numbers || options.labels.empty()) return cell;
  if (const auto label = label_of(cell, options.labels)) return *label;
  throw ValueError(fmt::format("the tag {} has no name, as --labels names 0 to {}", in_quotes(cell),
                               options.labels.size() - 1));
}

std::string ColumnChoice::new_name() const {
  std::string name(column_name(kind));
  while (std::ranges::any_of(names, [&](auto& other) { return is_named(other, name); })) {
    name.insert(0, "new_");
  }
  return name;
}

std::string ColumnChoice::called(std::size_t column) const {
  return "column " +
         (names[column].empty() ? std::to_string(column + 1) : in_quotes(names[column]));
}

std::string ColumnChoice::summary(const InputOptions& options) const {
  std::string text = fmt::format("words in {}, {} tags in {}", called(word), column_name(kind),
                                 main() ? called(*main()) : "a new column");
  if (options.column) return text;
  for (const Column other : all_columns) {
    if (other == kind || !tags[index_of(other)]) continue;
    text +=
        fmt::format(" (--column {} takes {})", column_name(other), called(*tags[index_of(other)]));
  }
  return text;
}

std::size_t ColumnChoice::find(const std::string& flag) const {
  const auto named = std::ranges::find_if(names, [&](auto& name) { return is_named(name, flag); });
  if (named != names.end()) return named - names.begin();
  const std::optional<std::size_t> number = parse_number(flag);
  if (number && *number >= 1 && *number <= names.size()) return *number - 1;
  if (number) throw ValueError(fmt::format("there is no column {}, only {}", flag, names.size()));
  throw ValueError(fmt::format("no column is called {}", in_quotes(flag)));
}

}  // namespace tagger
