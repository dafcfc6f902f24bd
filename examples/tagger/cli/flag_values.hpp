#pragma once

// Parsers of flags' values, which throw ValueError. CLI11's own would read 010 as octal, and -1 as
// a huge number.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tagger {

/// Numbers are decimal, and a range includes both its ends.
std::uint64_t parse_whole_number(std::string_view text, std::uint64_t least, std::uint64_t most);
double parse_real_number(std::string_view text, double least, double most);

/// "true" or "false".
bool parse_bool(std::string_view text);

/// One row of CSV.
std::vector<std::string> parse_labels(const std::string& list);

/// A key of CoNLL-U's MISC column, with or without its "=".
std::string parse_misc_key(std::string key);

}  // namespace tagger
