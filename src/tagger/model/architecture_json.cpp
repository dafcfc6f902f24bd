// An architecture as a model file holds it.

#include <nlohmann/json.hpp>

#include "tagger/model/architecture.hpp"
#include "text/printable.hpp"

namespace tagger {

using nlohmann::json;

// The first of each list stands in for a name that is not in it.
NLOHMANN_JSON_SERIALIZE_ENUM(Table::Lookup, {{Table::Lookup::vocabulary, "vocabulary"},
                                             {Table::Lookup::hashed, "hashed"},
                                             {Table::Lookup::pretrained, "pretrained"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Normalization,
                             {{Normalization::nfc, "nfc"}, {Normalization::none, "none"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Encoder, {{Encoder::cnn, "cnn"},
                                       {Encoder::lstm, "lstm"},
                                       {Encoder::gru, "gru"},
                                       {Encoder::rnn, "rnn"},
                                       {Encoder::transformer, "transformer"},
                                       {Encoder::pretrained, "pretrained"}})

inline void to_json(json& name, const Feature& feature) { name = feature.name(); }
inline void from_json(const json& name, Feature& feature) {
  feature = Feature::named(name.get<std::string>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Table, features, lookup, width, rows, salt)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, tables, normalization, width, mix_pieces, pieces,
                                   convolutions, encoder, depth, window, padded, hidden, heads,
                                   residual, dropout, recurrent_dropout, crf)

namespace {

// A setting that format 1 lacks is written only if it is on.
json with_later_settings(const Architecture& architecture) {
  json object = architecture;
  if (architecture.plain_quotes) object["plain_quotes"] = true;
  return object;
}

}  // namespace

std::string to_json(const Architecture& architecture) {
  return with_later_settings(architecture).dump();
}

Architecture architecture_from_json(const std::string& text) try {
  constexpr std::size_t max_bytes = 65'536;  // parsed JSON takes many times the memory of its text
  constexpr int max_depth = 16;
  if (text.size() > max_bytes) throw ValueError("its architecture is too long");
  const json stored = json::parse(text, [](int depth, json::parse_event_t, const json& value) {
    if (depth > max_depth) throw ValueError("its architecture is nested too deeply");
    if (!value.is_number() || (value >= 0 && value <= UINT32_MAX)) return true;
    fail<ValueError>("its architecture has the unlikely size {}", value.dump());
  });
  auto architecture = stored.get<Architecture>();
  architecture.plain_quotes = stored.value("plain_quotes", false);
  // What was not understood does not come back when it is written again.
  if (const json lost = json::diff(with_later_settings(architecture), stored); !lost.empty()) {
    fail<ValueError>("its architecture is damaged, or has a setting from a newer version: {} is {}",
                     in_quotes(lost[0].value("path", "")),
                     in_quotes(lost[0].value("value", json()).dump()));
  }
  architecture.check();
  return architecture;
} catch (const json::exception& error) {
  fail<ValueError>("its architecture is unreadable: {}", error.what());
}

}  // namespace tagger
