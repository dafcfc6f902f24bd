#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tagger/common.hpp"
#include "text/line_reader.hpp"

namespace tagger::spacy {

/// A value from a file, which knows its place. Errors are FileErrors: "file:line: cause".
struct Setting {
  static constexpr std::size_t max_items = 1 << 16;

  std::string place;
  std::string name;
  std::string json;  ///< Without optional white space, so it may be compared: "null", "96".

  [[nodiscard]] bool is_text() const { return json.starts_with('"'); }
  [[nodiscard]] std::string text() const;

  /// A whole number that is not negative.
  [[nodiscard]] std::uint64_t number() const;

  /// Of a list.
  [[nodiscard]] std::vector<Setting> items() const;

  /// Throws "file:line: name is VALUE; reason".
  [[noreturn]] void refuse(std::string_view reason) const;
};

/// The values in one of spaCy's text files, by dotted names such as "nlp.lang".
class Settings {
 public:
  static constexpr std::size_t max_bytes = std::size_t{4} << 20;
  static constexpr std::size_t max_name_bytes = 1024;
  static constexpr int max_depth = 32;       ///< Of a JSON value.
  static constexpr int max_references = 64;  ///< That one value may depend on.

  /// A config.cfg: sections of `key = JSON`, in which `${section.key}` or `${section:key}` stands
  /// for another value, and `${section}` for a section. What is not JSON is a string.
  static Settings read_config(LineReader lines);

  /// A JSON object.
  static Settings read_json(LineReader lines);

  /// References are followed only now, so those in values that nobody asks for may dangle. A
  /// section is found as the value {...}.
  [[nodiscard]] std::optional<Setting> find(const std::string& name) const;
  [[nodiscard]] Setting at(const std::string& name) const;

 private:
  struct Entry {
    std::string text;
    std::int64_t line = 0;  // 0 in a JSON file, where nothing is a reference
  };
  using Entries = std::map<std::string, Entry, std::less<>>;
  class Search;

  std::string file_;
  Entries entries_;
};

}  // namespace tagger::spacy
