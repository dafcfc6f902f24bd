#include "text/json_record.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "text/printable.hpp"

namespace autodiff::text {
namespace {

using nlohmann::json;

/// Follows the parser. Unlike a parsed document, that tells where in the line each list stands.
class Listener final : public json::json_sax_t {
 public:
  Listener(JsonRecord& record, std::string_view line)
      : record_(record), line_(line), stream_(std::string(line)) {}

  void parse() { json::sax_parse(stream_, this); }

  bool null() override { return depth_ == 1 || add(""); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return true; }

  bool key(string_t& name) override {
    if (depth_ != 1) return true;
    key_ = name;
    key_end_ = position();
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ == 1) record_.other_keys.push_back(key_);
    return enter();
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 0) {
      throw ValueError(
          "this is one JSON array; put each object on a line of its own, as jq -c '.[]' does");
    }
    enter();
    if (depth_ > 2) return true;
    record_.lists.push_back({.column = {key_}, .key = key_end_, .begin = position() - 1});
    is_in_list_ = true;
    return true;
  }

  bool end_object() override { return --depth_, true; }

  bool end_array() override {
    if (--depth_ > 1) return true;
    record_.lists.back().end = position();
    is_in_list_ = false;
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    if (byte > line_.size())
      throw ValueError("the JSON goes on past the line; each object must be on one");
    fail<ValueError>("invalid JSON at byte {}, before {}", byte,
                     in_quotes(line_.substr(std::max<std::size_t>(byte, 1) - 1)));
  }

 private:
  std::size_t position() { return stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in); }

  bool enter() {
    if (is_in_list_) record_.lists.back().is_flat = false;
    return ++depth_, true;
  }

  bool add(const std::string& value) {
    if (depth_ == 0) throw ValueError("expected a JSON object");
    if (depth_ == 1) record_.other_keys.push_back(key_);
    if (depth_ == 1 && key_ == "id") record_.id = value;
    if (depth_ == 2 && is_in_list_) record_.lists.back().column.cells.push_back(value);
    return true;
  }

  JsonRecord& record_;
  std::string_view line_;
  std::istringstream stream_;
  std::size_t depth_ = 0;
  bool is_in_list_ = false;
  std::string key_;
  std::size_t key_end_ = 0;
};

}  // namespace

JsonRecord JsonRecord::parse(std::string_view line) {
  // The parser would take it for the end.
  if (line.find('\0') != std::string_view::npos)
    throw ValueError("invalid JSON: the line has a NUL");
  JsonRecord record;
  Listener(record, line).parse();
  return record;
}

const JsonRecord::List* JsonRecord::find(std::string_view key) const {
  const auto is_called = [&](const List& list) { return list.column.name == key; };
  const auto found = std::find_if(lists.rbegin(), lists.rend(), is_called);
  return found == lists.rend() ? nullptr : &*found;
}

}  // namespace autodiff::text
