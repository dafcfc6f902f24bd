#include "pretrained/tokenizer/templates.hpp"

#include <algorithm>
#include <array>

#include "pretrained/tokenizer/steps.hpp"

namespace autodiff::pretrained {
namespace {

/// How many pieces of each text fit in `room`. If both are long, the longer gets an odd place.
std::array<Index, 2> kept_lengths(Index first, Index second, Index room) {
  if (first + second <= room) return {first, second};
  const Index shorter = std::min({first, second, room / 2});
  return first > second ? std::array{room - shorter, shorter} : std::array{shorter, room - shorter};
}

}  // namespace

Templates::Templates(const Json& json) { read(json); }

void Templates::read(const Json& json) {
  if (json.is_null()) return;
  const auto type = value_of<std::string>(json, "type");
  if (type == "Sequence") {
    for (const Json& step : items_of(json, "processors")) read(step);
  } else if (type == "TemplateProcessing") {
    single_ = read_items(json, "single", 1);
    pair_ = read_items(json, "pair", 2);
  } else if (type == "BertProcessing" || type == "RobertaProcessing") {
    const auto special = [&](const char* key) {
      const auto& both = items_of(json, key);
      if (both.size() != 2 || both[1].is_null()) fail<FileError>("its {} token has no id", key);
      return Item{-1, 0, piece_id(both[1])};
    };
    const Item start = special("cls"), end = special("sep");
    single_ = {start, {0, 0}, end};
    pair_ = type == "BertProcessing" ? Items{start, {0, 0}, end, {1, 1}, {-1, 1, end.id}}
                                     : Items{start, {0, 0}, end, end, {1, 0}, end};
  } else if (type != "ByteLevel") {  // which only trims offsets
    refuse(json, "type");
  }
}

Templates::Items Templates::read_items(const Json& json, const std::string& key, Index texts) {
  Items items;
  Index seen = 0;
  for (const Json& entry : items_of(json, key)) {
    const bool is_text = entry.contains("Sequence");
    const Json& item = member(entry, is_text ? "Sequence" : "SpecialToken");
    const auto name = value_of<std::string>(item, "id");
    const Index type = whole_number(member(item, "type_id"), "type_id", 0, 1 << 16);
    if (is_text) {
      if (name != (seen == 0 ? "A" : "B")) refuse(json, key);
      items.push_back({seen++, type});
      continue;
    }
    const auto& ids = items_of(member(member(json, "special_tokens"), name), "ids");
    if (ids.size() != 1) fail<FileError>("the special token {} must have one id", in_quotes(name));
    items.push_back({-1, type, piece_id(ids[0])});
  }
  if (seen != texts) refuse(json, key);
  return items;
}

Encoding Templates::join(std::span<const Encoding> texts, const EncodeOptions& options) const {
  Items items = texts.size() == 1 ? single_ : pair_;
  if (!options.special_pieces) std::erase_if(items, [](const Item& item) { return item.text < 0; });
  std::array lengths{std::ssize(texts.front().ids),
                     texts.size() == 1 ? 0 : std::ssize(texts.back().ids)};
  if (options.max_pieces != 0) {
    const Index specials = std::ssize(items) - std::ssize(texts);
    if (options.max_pieces < specials)
      fail<ValueError>("max_pieces is {}, but there are {} special pieces", options.max_pieces,
                       specials);
    lengths = kept_lengths(lengths[0], lengths[1], options.max_pieces - specials);
  }
  Encoding all;
  for (const auto& [text, type, id] : items) {
    for (Index i = 0; i < (text < 0 ? 1 : lengths[text]); ++i) {
      all.ids.push_back(text < 0 ? id : texts[text].ids[i]);
      all.words.push_back(text < 0 ? -1 : texts[text].words[i]);
      all.types.push_back(type);
    }
  }
  return all;
}

Index Templates::size() const {
  return 1 + std::max(std::ranges::max(single_, {}, &Item::id).id,
                      std::ranges::max(pair_, {}, &Item::id).id);
}

}  // namespace autodiff::pretrained
