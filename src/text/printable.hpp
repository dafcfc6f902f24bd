#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace autodiff::text {

/// Any bytes as UTF-8 that is safe to show: what a terminal would obey, or XML forbids, is spelled
/// out as "\x1B" or "\u202E".
std::string printable(std::string_view text);

/// The columns that printable text takes in a terminal.
std::size_t display_width(std::string_view text);

/// The first `code_points` of the text, and "..." if it has more.
std::string shortened(std::string_view text, int code_points);

/// Text from a file, for a message: shortened, printable and in quotes.
std::string in_quotes(std::string_view text);

/// Appends it as a JSON string. Beyond what JSON demands, this escapes what a terminal would obey,
/// and what some programs take for the end of a line.
void append_json_string(std::string& out, std::string_view text);

}  // namespace autodiff::text
