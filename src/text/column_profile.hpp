#pragma once

// What a column's name and its first cells say about it, in a table or in JSON Lines.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/sentence_reader.hpp"
#include "text/tag_kinds.hpp"

namespace autodiff::text {

struct NamedColumn {
  std::string name;  ///< May be empty.
  std::vector<std::string> cells = {};
};

/// What a column's name says that it holds.
enum class Role {
  unknown,
  words,
  text,  ///< Perhaps words.
  sentences,
  upos,
  xpos,
  pos,  ///< Either of those.
  entities,
  chunks,
  tags,  ///< Of any kind.
  other
};

/// Case, spaces and punctuation do not count: "NER tags" is "ner_tags".
Role role_of(std::string_view name);

/// Whether the name says that the column holds tags.
constexpr bool names_tags(Role role) { return role >= Role::upos && role <= Role::tags; }

/// Whether a flag's value is this name, but for case.
bool is_named(std::string_view name, std::string_view flag);

/// The tag that a number stands for. It is empty for the negative ones that mark no tag, and there
/// is none for anything else that is not among the labels.
std::optional<std::string_view> label_of(std::string_view cell,
                                         std::span<const std::string> labels);

struct ColumnProfile {
  ColumnProfile(const NamedColumn& column, std::size_t place, const InputOptions& options);

  /// Like "column 2" or "column 'Word'".
  [[nodiscard]] std::string called() const;

  [[nodiscard]] bool is_blank() const { return filled == 0; }

  /// Whether it has too few different values to be words.
  [[nodiscard]] bool repeats() const { return filled >= 40 && 8 * distinct <= filled; }

  /// Whether the cells look like tags, whatever the name.
  [[nodiscard]] bool shows_tags() const { return set != TagSet::unknown || is_models; }

  [[nodiscard]] bool has_chunks() const { return set == TagSet::chunks || role == Role::chunks; }

  std::size_t index;
  std::string name;
  Role role;
  TagSet set = TagSet::unknown;
  std::optional<Column> kind;  ///< By the cells, or else by the name.
  std::size_t filled = 0;
  std::size_t distinct = 0;
  bool is_models = false;    ///< Most cells are among the model's tags.
  bool is_labelled = false;  ///< It has numbers that stand for the labels, and is judged by those.
  bool has_outside = false;
  bool all_outside = false;
  bool are_numbers = false;
  bool are_ids = false;  ///< Like "s12".
  bool are_probabilities = false;
  bool are_sentences = false;
  bool are_features = false;  ///< Like "Case=Nom".
  bool has_lower_case = false;

  /// These show only beside other columns, so ColumnChoice sets them.
  bool are_lemmas = false;
  bool are_runners_up = false;
};

/// Throws a ValueError that names both, each with its flag. `what` is "word" or "tag".
[[noreturn]] void refuse_both(std::string_view what, const ColumnProfile& one,
                              const ColumnProfile& other);

}  // namespace autodiff::text
