#include "cli/flag_values.hpp"

#include <charconv>

#include "tagger/common.hpp"
#include "text/cells.hpp"
#include "text/printable.hpp"
#include "text/sentence.hpp"

namespace tagger {
namespace {

template <class T>
T parse_number(std::string_view text, T least, T most, std::string_view kind) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool in_range = value >= least && value <= most;  // which NaN is not
  if (error == std::errc() && end == text.data() + text.size() && in_range) return value;
  fail<ValueError>("{} is not a {} from {} to {}", in_quotes(text), kind, least, most);
}

}  // namespace

std::uint64_t parse_whole_number(std::string_view text, std::uint64_t least, std::uint64_t most) {
  return parse_number(text, least, most, "whole number");
}

double parse_real_number(std::string_view text, double least, double most) {
  return parse_number(text, least, most, "number");
}

bool parse_bool(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  throw ValueError(in_quotes(text) + " is neither true nor false");
}

std::vector<std::string> parse_labels(const std::string& list) {
  Cells cells;
  const Cells::Quoting quoting = cells.split_quoted(list, ',');
  if (quoting == Cells::Quoting::open || quoting == Cells::Quoting::broken) {
    throw ValueError("a quoted name is not closed");
  }
  std::vector<std::string> labels;
  for (const Cell& cell : cells) {
    if (!fits_in_field(cell.value))
      throw ValueError("a name is empty, or holds a tab or a line break");
    labels.emplace_back(cell.value);
  }
  return labels;
}

std::string parse_misc_key(std::string key) {
  if (key.ends_with('=')) key.pop_back();
  if (!fits_in_field(key) || key.find_first_of("=| ") != std::string::npos) {
    throw ValueError(in_quotes(key) + " cannot be a key in MISC");
  }
  return key;
}

}  // namespace tagger
