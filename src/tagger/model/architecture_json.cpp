// An architecture as a model file holds it.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tagger/model/architecture.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

using Json = nlohmann::json;

// Parsed JSON takes many times the memory of its text.
constexpr std::size_t max_bytes = 65'536;

constexpr std::array<std::string_view, 3> lookup_names{"vocabulary", "hashed", "pretrained"};

/// Calls `fields` for each field, so that one list serves both reading and writing.
void list_fields(auto& fields, auto& table) requires requires { table.salt; }
{
  fields("features", table.features);
  fields("lookup", table.lookup, lookup_names);
  fields("width", table.width);
  fields("rows", table.rows);
  fields("salt", table.salt);
}

void list_fields(auto& fields, auto& a) requires requires { a.tables; }
{
  fields("tables", a.tables);
  fields("normalization", a.normalization, normalization_names);
  fields("width", a.width);
  fields("mix_pieces", a.mix_pieces);
  fields("pieces", a.pieces);
  fields("convolutions", a.convolutions);
  fields("encoder", a.encoder, encoder_names);
  fields("depth", a.depth);
  fields("window", a.window);
  fields("padded", a.padded);
  fields("hidden", a.hidden);
  fields("heads", a.heads);
  fields("residual", a.residual);
  fields("dropout", a.dropout);
  fields("recurrent_dropout", a.recurrent_dropout);
  fields("crf", a.crf);
}

struct FieldWriter {
  static Json written(const auto& object) {
    FieldWriter writer;
    list_fields(writer, object);
    return writer.json;
  }

  void operator()(const char* name, const auto& value) { json[name] = value; }
  void operator()(const char* name, auto choice, std::span<const std::string_view> names) {
    json[name] = names[static_cast<std::size_t>(choice)];
  }
  void operator()(const char* name, const std::vector<Feature>& features) {
    for (const Feature& feature : features) json[name].push_back(feature.name());
  }
  void operator()(const char* name, const std::vector<Table>& tables) {
    for (const Table& table : tables) json[name].push_back(written(table));
  }

  Json json;
};

struct FieldReader {
  template <class Object>
  static Object read(const Json& json) {
    Object object;
    FieldReader reader{json};
    list_fields(reader, object);
    if (reader.count != json.size()) throw ValueError("it has a setting from a newer version");
    return object;
  }

  template <class Number>
  void operator()(const char* name, Number& value) {
    const Json& stored = at(name);
    if constexpr (std::is_integral_v<Number> && !std::is_same_v<Number, bool>) {
      if (!stored.is_number_unsigned() || stored.get<std::uint64_t>() > UINT32_MAX) {
        fail<ValueError>("its {} is not a whole number of a likely size", name);
      }
    }
    value = stored.get<Number>();
  }
  template <class Choice>
  void operator()(const char* name, Choice& choice, std::span<const std::string_view> names) {
    const auto text = at(name).get<std::string>();
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) {
      fail<ValueError>("its {} {} is not one that this version knows", name, in_quotes(text));
    }
    choice = static_cast<Choice>(found - names.begin());
  }
  void operator()(const char* name, std::vector<Feature>& features) {
    for (const Json& each : at(name)) features.push_back(Feature::named(each.get<std::string>()));
  }
  void operator()(const char* name, std::vector<Table>& tables) {
    tables.clear();
    for (const Json& each : at(name)) tables.push_back(read<Table>(each));
  }

  const Json& at(const char* name) {
    ++count;
    return json.at(name);
  }

  const Json& json;
  std::size_t count = 0;
};

}  // namespace

std::string to_json(const Architecture& architecture) {
  return FieldWriter::written(architecture).dump();
}

Architecture architecture_from_json(const std::string& text) try {
  if (text.size() > max_bytes) throw ValueError("its architecture is too long");
  auto architecture = FieldReader::read<Architecture>(Json::parse(text));
  architecture.check();
  return architecture;
} catch (const Json::exception& error) {
  fail<ValueError>("its architecture is unreadable: {}", error.what());
}

}  // namespace tagger
