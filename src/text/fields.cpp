#include "text/fields.hpp"

namespace autodiff::text {
namespace {

constexpr auto is_separator = [](char c) { return c == ' ' || c == '\t'; };

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_separator(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_separator(text.front())) text.remove_prefix(1);
  return text;
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = ascii_lower(c);
  return lower;
}

bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (std::size_t at = list.find(word); at < list.size(); at = list.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

Fields split_at(std::string_view text, char separator) {
  Fields parts;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    parts.push_back(trimmed(text.substr(start, end - start)));
  }
  return parts;
}

void split_at_blanks(std::string_view line, Fields& fields) {
  fields.clear();
  for (auto end = line.begin();;) {
    const auto start = std::find_if_not(end, line.end(), is_separator);
    if (start == line.end()) return;
    end = std::find_if(start, line.end(), is_separator);
    fields.emplace_back(start, end);
  }
}

}  // namespace autodiff::text
