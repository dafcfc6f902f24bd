// CLI11 2.1's own reader would misread documented files without a word: it cuts "a#1" at the '#',
// splits `my model` in two and keeps backslashes. Nor does it know line numbers.

#include "cli/config_file.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "text/fields.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

// The last is the no-break space, which comes with text that is pasted from a web page.
constexpr std::array<std::string_view, 3> blanks{" ", "\t", "\u00A0"};

std::string_view unpadded(std::string_view text) {
  for (std::size_t size = npos; std::exchange(size, text.size()) != text.size();) {
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool says_nothing(std::string_view text) {
  return unpadded(text).empty() || unpadded(text).starts_with('#');
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

std::string suggestion(std::string_view unknown, std::span<const std::string> names) {
  constexpr std::size_t longest_name = 64;
  std::string text = "--help lists the flags";
  std::size_t least = npos;
  for (const std::string& name : names) {
    const std::size_t distance = edit_distance(unknown.substr(0, longest_name), name);
    const bool is_close = distance <= std::max<std::size_t>(2, name.size() / 3) ||
                          unknown.find(name) != npos || name.find(unknown) != npos;
    if (!is_close || distance >= least) continue;
    least = distance;
    text = fmt::format("did you mean '{}'?", name);
  }
  return text;
}

std::string known_name(std::string_view written, std::span<const std::string> names,
                       const LineReader& lines) {
  std::string name(written);
  std::ranges::replace(name, '_', '-');
  if (std::ranges::find(names, name) != names.end()) return name;
  lines.fail("unknown name {}; {}", in_quotes(written), suggestion(name, names));
}

std::string quoted_value(std::string_view text, const LineReader& lines) {
  const char quote = text.front();
  std::string value;
  std::size_t at = 1;
  for (; at < text.size() && text[at] != quote; ++at) {
    if (quote == '"' && text[at] == '\\') {
      if (++at == text.size() || (text[at] != '"' && text[at] != '\\')) {
        lines.fail(R"(in double quotes a backslash is written \\; or use single quotes)");
      }
    }
    value += text[at];
  }
  if (at == text.size()) lines.fail("the closing {} is missing", quote);
  if (const std::string_view rest = text.substr(at + 1); !says_nothing(rest)) {
    lines.fail("{} follows the closing {}", in_quotes(unpadded(rest)), quote);
  }
  return value;
}

// A comment needs a blank before it here, as a file's name may hold a "#".
std::string bare_value(std::string_view text) {
  for (const std::string_view blank : blanks)
    text = text.substr(0, text.find(std::string(blank) + '#'));
  return std::string(unpadded(text));
}

std::string read_value(std::string_view text, const LineReader& lines) {
  if (says_nothing(text)) lines.fail("the value is missing");
  if (text.find('\0') != npos) lines.fail("the value holds a NUL character");
  if (text.starts_with("“") || text.starts_with("‘"))
    lines.fail("quotes must be straight: \" or '");
  return text.starts_with('"') || text.starts_with('\'') ? quoted_value(text, lines)
                                                         : bare_value(text);
}

}  // namespace

Config read_config(LineReader& lines, std::span<const std::string> names,
                   std::span<const std::string> repeatable) {
  Config config;
  lines.for_each(max_config_bytes, [&](std::string_view line) {
    const std::string_view text = unpadded(line);
    if (says_nothing(text)) return;
    if (text.starts_with('[')) lines.fail("a config file has no sections; remove this line");
    const std::size_t equals = text.find('=');
    if (equals == npos || equals == 0) {
      lines.fail("expected name = value, not {}", in_quotes(text));
    }
    const std::string name = known_name(unpadded(text.substr(0, equals)), names, lines);
    const ConfigValue value{read_value(unpadded(text.substr(equals + 1)), lines),
                            lines.line_number()};
    const auto [entry, is_new] = config.emplace(name, value);
    if (is_new) return;
    if (std::ranges::count(repeatable, name) == 0) {
      lines.fail("'{}' was already set on line {}", name, entry->second.line);
    }
    entry->second.more.push_back(value.text);
  });
  return config;
}

}  // namespace tagger
