#include "text/tag_columns.hpp"

namespace autodiff::text {
namespace {

bool has_kind(const ColumnProfile& column) { return column.kind.has_value(); }

// Numbers say nothing until they have names.
bool has_tags(const ColumnProfile& column) {
  return !column.is_blank() && !column.are_lemmas &&
         (column.shows_tags() || column.is_labelled || !column.are_numbers);
}

ColumnList::Test is_called(Role role) {
  return [role](const ColumnProfile& column) { return column.role == role; };
}

ColumnList::Test is_of(Column kind) {
  return [kind](const ColumnProfile& column) { return column.kind == kind; };
}

}  // namespace

TagColumns::TagColumns(std::span<const ColumnProfile> columns, const ColumnProfile& words,
                       const InputOptions& options)
    : options_(options),
      others_(columns),
      candidates_(columns),
      has_names_(std::ranges::any_of(columns, [](auto& column) { return !column.name.empty(); })),
      starts_with_ids_(words.index > 0 && columns[0].are_ids) {
  others_.keep([&](const ColumnProfile& c) { return c.index != words.index && !c.are_runners_up; });
  candidates_.keep([&](const ColumnProfile& c) {
    if (c.index == words.index || c.are_probabilities || c.are_runners_up) return false;
    if (c.role != Role::unknown) return names_tags(c.role);
    return c.index > words.index || c.kind || c.repeats() || (has_names_ && !c.are_ids);
  });
}

const ColumnProfile* TagColumns::main() const {
  const std::optional<Column> asked = options_.column();
  if (asked || !options_.model.empty()) {
    const ColumnList alike = of_kind(asked ? *asked : options_.model.front().column);
    if (alike.size() > 0) return alike.only("tag");
  }
  if (!asked) {
    const ColumnProfile* tags = usual();
    if (tags == nullptr || !tags->kind) return tags;
    const ColumnList alike = of_kind(*tags->kind);
    return alike.size() > 0 ? alike.only("tag") : tags;
  }
  if (!options_.needs_tags) return empty_column();

  // Tags of a set that is not known may be of any kind, and any tags may be learnt as XPOS.
  if (candidates_.find(has_kind) == nullptr) return usual();
  if (asked != Column::xpos || !options_.model.empty()) return nullptr;
  if (candidates_.size() == 1) return &candidates_.front();
  return usual_among(ColumnList(candidates_).keep([](auto& c) { return !c.kind && has_tags(c); }));
}

ColumnList TagColumns::of_kind(Column kind) const {
  if (kind == Column::feats || kind == Column::lemma) {
    // A column that only looks like them may be read, but is not replaced.
    const auto seems_so = [&](const ColumnProfile& c) {
      return options_.needs_tags && std::ranges::count(options_.columns, kind) > 0 &&
             c.role == Role::unknown && (kind == Column::feats ? c.are_features : c.are_lemmas);
    };
    return ColumnList(others_)
        .keep([&](auto& c) { return c.kind == kind || seems_so(c); })
        .prefer(is_of(kind));
  }
  ColumnList list = candidates_;
  list.keep(is_of(kind));
  if (const auto* tags = options_.model_tags(kind)) {
    const bool is_chunker = tag_set_of(*tags) == TagSet::chunks;
    list.keep([&](auto& c) { return c.is_models || c.has_chunks() == is_chunker; });
  }
  return list.prefer([&](auto& c) { return options_.needs_tags ? has_tags(c) : c.is_blank(); })
      .prefer([](auto& c) { return c.is_models && !c.all_outside; })
      .avoid(&ColumnProfile::has_chunks)
      .avoid(is_called(Role::unknown))
      .avoid(is_called(Role::tags))
      .avoid(is_called(Role::pos))
      .avoid(&ColumnProfile::all_outside);
}

const ColumnProfile* TagColumns::usual_among(ColumnList list) const {
  if (list.size() == 0) return nullptr;
  list.prefer(&ColumnProfile::is_labelled).avoid(&ColumnProfile::is_blank);
  if (has_names_) {
    list.prefer([](auto& c) { return c.role == Role::tags && has_tags(c); })
        .prefer([](auto& c) { return c.kind == Column::ner && !c.has_chunks(); })
        .prefer(is_called(Role::tags))
        .prefer(is_of(Column::upos))
        .prefer(is_of(Column::xpos))
        .prefer(has_kind)
        .avoid(is_called(Role::unknown));
    return list.front().kind ? &list.front() : list.only("tag");
  }
  list.prefer(has_tags).avoid([](auto& c) { return !c.kind && c.distinct == 1 && c.filled > 2; });
  // After IDs, the word and its tag come first. Without them, the tag comes last, as in CoNLL-2003.
  const ColumnProfile& placed = starts_with_ids_ ? list.front() : list.back();
  const ColumnProfile* known = list.find(has_kind);
  if (placed.kind || known == nullptr) return &placed;
  if (!options_.columns.empty()) return known;
  refuse_both("tag", *known, placed);
}

// One that waits for tags of any kind.
const ColumnProfile* TagColumns::empty_column() const {
  const bool is_alone = candidates_.size() == 1 && !has_names_;
  return ColumnList(candidates_)
      .keep([&](auto& c) { return c.is_blank() && (is_alone || c.role == Role::tags); })
      .only("tag");
}

}  // namespace autodiff::text
