#include "io/header.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "core/fail.hpp"
#include "core/join.hpp"

namespace autodiff {
namespace {

using Json = nlohmann::json;

constexpr std::array entry_fields{"dtype", "shape", "data_offsets"};
constexpr int max_depth = 128;

/// Builds a Header from the parser's events, and refuses the first that does not belong in one.
class HeaderReader final : public nlohmann::json_sax<Json> {
 public:
  Header header;

  bool key(std::string& text) override {
    if (skipped_depth_ > 0) return true;
    auto& seen = context_ == Context::top ? names_ : fields_;
    if (!seen.insert(text).second) fail<FileError>("the header has {} twice", quoted_name(text));
    (context_ == Context::top ? name_ : field_) = text;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (in_unknown_field()) return descend();
    if (context_ == Context::outside) return enter(Context::top);
    if (context_ != Context::top) refuse("a nested object");
    if (name_ == metadata_key) return enter(Context::metadata);
    header.entries.push_back({.name = name_});
    return enter(Context::entry);
  }

  bool end_object() override {
    if (skipped_depth_ > 0) return ascend();
    if (context_ == Context::top) return enter(Context::outside);
    for (const char* field : entry_fields) {
      if (context_ != Context::entry || fields_.contains(field)) continue;
      fail<FileError>("tensor {} has no {}", quoted_name(name_), field);
    }
    fields_.clear();
    return enter(Context::top);
  }

  bool start_array(std::size_t /*size*/) override {
    if (in_unknown_field()) return descend();
    if (context_ == Context::list) refuse("a nested list");
    if (context_ != Context::entry || (field_ != "shape" && field_ != "data_offsets"))
      refuse("a list");
    numbers_.clear();
    return enter(Context::list);
  }

  bool end_array() override {
    if (skipped_depth_ > 0) return ascend();
    HeaderEntry& entry = header.entries.back();
    if (field_ == "shape") {
      entry.sizes = numbers_;
    } else {
      if (numbers_.size() != 2) refuse("a list that is not a pair");
      entry.begin = numbers_[0];
      entry.end = numbers_[1];
    }
    return enter(Context::entry);
  }

  bool string(std::string& text) override {
    if (context_ == Context::metadata) {
      header.metadata[field_] = std::move(text);
    } else if (context_ == Context::entry && field_ == "dtype") {
      header.entries.back().type = std::move(text);
    } else {
      return stray("a string");
    }
    return true;
  }

  bool number_unsigned(std::uint64_t value) override {
    if (context_ != Context::list) return stray("a number");
    if (value > std::numeric_limits<Index>::max()) refuse("a number beyond 2^63");
    if (numbers_.size() == Shape::max_rank) refuse("a list that is too long");
    numbers_.push_back(static_cast<Index>(value));
    return true;
  }

  bool null() override {
    return (context_ == Context::top && name_ == metadata_key) || stray("null");
  }

  bool number_integer(std::int64_t /*value*/) override { return stray("a negative number"); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return stray("a number that is not a 64-bit integer");
  }
  bool boolean(bool /*value*/) override { return stray("true or false"); }
  bool binary(Json::binary_t& /*bytes*/) override { return stray("binary data"); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    // The parser's own message quotes the input, which may be huge or unprintable.
    const bool encoding = std::string_view(error.what()).find("ill-formed UTF-8") != name_.npos;
    fail<FileError>("the header is not valid {} at byte {}", encoding ? "UTF-8" : "JSON", position);
  }

 private:
  enum class Context { outside, top, metadata, entry, list };

  bool enter(Context context) {
    context_ = context;
    return true;
  }

  // An entry may have fields that mean nothing here, as it may for the format's own reader.
  [[nodiscard]] bool in_unknown_field() const {
    return context_ == Context::entry &&
           std::ranges::find(entry_fields, field_) == entry_fields.end();
  }

  bool descend() {
    if (++skipped_depth_ > max_depth) refuse("values that are nested too deeply");
    return true;
  }

  bool ascend() {
    --skipped_depth_;
    return true;
  }

  [[nodiscard]] bool stray(std::string_view what) const {
    if (!in_unknown_field()) refuse(what);
    return true;
  }

  [[noreturn]] void refuse(std::string_view what) const {
    fail<FileError>("the header has {} at {}{}", what, quoted_name(name_),
                    fields_.empty() ? "" : ", under " + quoted_name(field_));
  }

  Context context_ = Context::outside;
  int skipped_depth_ = 0;
  std::string name_, field_;
  std::set<std::string> names_, fields_;
  std::vector<Index> numbers_;
};

std::string json_string(const std::string& text) {
  try {
    return Json(text).dump();
  } catch (const Json::type_error&) {
    fail<ValueError>("{} is not valid UTF-8", quoted_name(text));
  }
}

}  // namespace

Header parse_header(std::string_view text) {
  // The parser would take a NUL for the end, and ignore what follows.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    fail<FileError>("the header is not valid JSON at byte {}", nul + 1);
  }
  HeaderReader reader;
  Json::sax_parse(text, &reader);
  return std::move(reader.header);
}

std::map<std::string, std::string> parse_shard_index(std::string_view text) {
  const Json index = Json::parse(text, nullptr, false);
  if (!index.is_object() || !index.contains("weight_map") || !index["weight_map"].is_object()) {
    fail<FileError>("not a safetensors file, nor JSON with the weight_map of an index of shards");
  }
  std::map<std::string, std::string> shards;
  for (const auto& [name, shard] : index["weight_map"].items()) {
    if (!shard.is_string()) fail<FileError>("the shard of {} is not a name", quoted_name(name));
    shards[name] = shard.get<std::string>();
  }
  return shards;
}

std::string format_header(const Header& header) {
  std::vector<std::string> members;
  if (!header.metadata.empty()) {
    std::vector<std::string> pairs;
    for (const auto& [key, value] : header.metadata) {
      pairs.push_back(fmt::format("{}:{}", json_string(key), json_string(value)));
    }
    members.push_back(fmt::format(R"("{}":{{{}}})", metadata_key, join_text(pairs, ",")));
  }
  for (const HeaderEntry& entry : header.entries) {
    members.push_back(fmt::format(R"({}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                                  json_string(entry.name), entry.type, join_text(entry.sizes, ","),
                                  entry.begin, entry.end));
  }
  std::string text = fmt::format("{{{}}}", join_text(members, ","));
  text.append(-text.size() % 8, ' ');
  return text;
}

std::string printable(std::string_view text) {
  constexpr std::size_t longest = 100;
  const std::string escaped =
      Json(text.substr(0, longest)).dump(-1, ' ', false, Json::error_handler_t::replace);
  return escaped.substr(1, escaped.size() - 2) + (text.size() > longest ? "..." : "");
}

std::string quoted_name(std::string_view name) { return fmt::format("'{}'", printable(name)); }

std::string first_few(const std::vector<std::string>& items, std::string_view separator) {
  const auto shown = std::span(items).first(std::min<std::size_t>(items.size(), 5));
  const std::size_t more = items.size() - shown.size();
  return fmt::format("{}{}", join_text(shown, separator),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

std::string quoted_names(std::vector<std::string> names) {
  for (std::string& name : names) name = quoted_name(name);
  return first_few(names, ", ");
}

}  // namespace autodiff
