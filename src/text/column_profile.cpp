#include "text/column_profile.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "text/fields.hpp"
#include "text/printable.hpp"

namespace autodiff::text {
namespace {

constexpr std::array<std::pair<Role, std::string_view>, 10> role_names{{
    {Role::words, "word words token tokens form forms wordform tokentext"},
    {Role::text, "text term"},
    {Role::sentences,
     "sentence sentenceid sentenceidx sentenceindex sentenceno sentencenr sentencenum "
     "sentencenumber sent sentid sentidx sentno sentnum sid"},
    {Role::upos, "upos universalpos"},
    {Role::xpos, "xpos penn ptb"},
    {Role::pos, "pos partofspeech"},
    {Role::entities, "ner ne entity entities namedentity bio iob iob2"},
    {Role::chunks, "chunk chunks"},
    {Role::tags, "tag tags label labels class gold target annotation"},
    {Role::other,
     "id index wordid tokenid doc docid document lemma lemmas feats head deprel deps misc start "
     "end spaces"},
}};

Role listed_role(std::string_view name) {
  for (const auto& [role, list] : role_names) {
    if (is_among(name, list)) return role;
  }
  return Role::unknown;
}

/// Whether a column of this name could hold such tags.
bool allows(Role role, TagSet set) {
  const bool marks_spans = column_of(set) == Column::ner;
  switch (role) {
    case Role::unknown:
    case Role::tags: return true;
    case Role::upos:
    case Role::xpos:
    case Role::pos: return !marks_spans;
    case Role::entities: return set == TagSet::entities || set == TagSet::unknown;
    case Role::chunks: return set == TagSet::chunks;
    default: return false;
  }
}

bool most(std::span<const std::string> cells, auto test) {
  return 3 * std::ranges::count_if(cells, test) > 2 * std::ssize(cells);
}

// The share of the cells that are among the tags. Nearly any column of entities or chunks has the
// model's "O", so that counts only if it is all.
double share_among(std::span<const std::string> cells, std::span<const std::string> model_tags) {
  const std::set<std::string_view> tags(model_tags.begin(), model_tags.end());
  const auto others = std::ssize(cells) - std::ranges::count_if(cells, is_outside);
  const auto known = std::ranges::count_if(
      cells, [&](const std::string& cell) { return !is_outside(cell) && tags.contains(cell); });
  if (others == 0) return !cells.empty() && tags.contains(outside_tag) ? 1 : 0;
  return static_cast<double>(known) / static_cast<double>(others);
}

// The model's kind of tags that most cells are. A treebank's XPOS may be spelled like its UPOS.
std::optional<Column> models_kind(std::span<const std::string> cells, Role role,
                                  std::span<const ModelTags> model) {
  std::optional<Column> kind;
  double best = 0.5;
  for (const auto& [column, tags] : model) {
    const double share = share_among(cells, tags);
    if (share > best || (share > 0.5 && column == Column::xpos && role == Role::xpos)) {
      kind = column;
      best = share;
    }
  }
  return kind;
}

std::optional<Column> kind_of(const ColumnProfile& column, const InputOptions& options) {
  if (column.set == TagSet::universal && column.role == Role::xpos) return Column::xpos;
  if (column.set != TagSet::unknown) return column_of(column.set);
  switch (column.role) {
    case Role::entities:
    case Role::chunks: return Column::ner;
    case Role::xpos: return Column::xpos;
    case Role::upos: return Column::upos;
    case Role::pos:
      if (column.are_numbers) return std::nullopt;
      return column.is_blank() && options.column() == Column::upos ? Column::upos : Column::xpos;
    default: return std::nullopt;
  }
}

}  // namespace

Role role_of(std::string_view name) {
  std::string plain = ascii_lower(name);
  std::erase_if(plain, [](char c) { return !is_letter(c) && !is_digit(c); });
  if (const Role role = listed_role(plain); role != Role::unknown) return role;
  for (const std::string_view end : {"tag", "tags", "label", "labels"}) {
    if (!plain.ends_with(end)) continue;
    const Role role = listed_role(std::string_view(plain).substr(0, plain.size() - end.size()));
    return role >= Role::upos && role <= Role::chunks ? role : Role::tags;
  }
  return Role::unknown;
}

bool is_named(std::string_view name, std::string_view flag) {
  return !name.empty() && !parse_number(flag) && ascii_lower(name) == ascii_lower(flag);
}

std::optional<std::string_view> label_of(std::string_view cell,
                                         std::span<const std::string> labels) {
  if (cell.empty() || cell == no_tag || cell == "-1" || cell == "-100") return "";
  if (const auto number = parse_whole(cell); number && *number < labels.size()) {
    return labels[*number];
  }
  if (std::ranges::count(labels, cell) > 0) return cell;
  return std::nullopt;
}

ColumnProfile::ColumnProfile(const NamedColumn& column, std::size_t place,
                             const InputOptions& options)
    : index(place), name(column.name), role(role_of(column.name)) {
  std::vector<std::string> cells = column.cells;
  std::erase_if(cells, [](const std::string& cell) { return cell.empty() || cell == no_tag; });
  filled = cells.size();
  distinct = std::set<std::string_view>(cells.begin(), cells.end()).size();
  are_numbers = most(cells, [](std::string_view cell) {
    return cell.find_first_not_of("0123456789.-") == std::string_view::npos &&
           is_digit(cell.back());
  });
  are_ids = most(cells, [](std::string_view cell) { return is_digit(cell.back()); });
  are_probabilities =
      (index > 1 || !name.empty()) && filled > 0 && std::ranges::all_of(cells, is_probability);
  are_sentences =
      most(cells, [](std::string_view cell) { return std::ranges::count(cell, ' ') > 1; });
  are_features = most(cells, [](std::string_view cell) { return cell.find('=', 1) != npos; });
  has_lower_case =
      std::ranges::any_of(cells, [](auto& cell) { return std::ranges::any_of(cell, is_lower); });

  // Without a name for tags, numbers that never stand twice in a row count the words.
  const bool may_be_labels =
      names_tags(role)
          ? std::ranges::any_of(cells, [](auto& cell) { return parse_whole(cell).has_value(); })
          : are_numbers && (distinct < 3 || std::ranges::adjacent_find(cells) != cells.end());
  is_labelled = may_be_labels && !are_probabilities && !options.labels.empty() &&
                allows(role, tag_set_of(options.labels));
  if (is_labelled) cells = options.labels;
  has_outside = std::ranges::any_of(cells, is_outside);
  all_outside = has_outside && std::ranges::all_of(cells, is_outside);
  if (is_among(ascii_lower(name), "lemma lemmas")) kind = Column::lemma;
  if (is_among(ascii_lower(name), "feats")) kind = Column::feats;
  if (role == Role::words || role == Role::sentences || role == Role::other) return;

  set = tag_set_of(cells);
  // Among words, an "O" is rare.
  if (set == TagSet::entities && !is_labelled && 2 * distinct > filled && filled >= 20 &&
      !most(cells, is_entity_tag)) {
    set = TagSet::unknown;
  }
  kind = models_kind(cells, role, options.model);
  is_models = kind.has_value();
  if (!is_models) kind = kind_of(*this, options);
}

std::string ColumnProfile::called() const {
  return "column " + (name.empty() ? std::to_string(index + 1) : in_quotes(name));
}

void refuse_both(std::string_view what, const ColumnProfile& one, const ColumnProfile& other) {
  const auto flag = [&](const ColumnProfile& column) {
    const bool is_enough = is_named(column.name, column.name) && !is_named(one.name, other.name);
    return fmt::format("--{}-column {}", what,
                       is_enough ? in_quotes(column.name) : std::to_string(column.index + 1));
  };
  fail<ValueError>("the {}s may be in {} or in {}; give {} or {}", what, one.called(),
                   other.called(), flag(one), flag(other));
}

}  // namespace autodiff::text
