#pragma once

// The JSON header of a safetensors file.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/io/safetensors.hpp"

namespace autodiff {

inline constexpr std::string_view metadata_key = "__metadata__";

/// The limit of the format's reference implementation.
inline constexpr std::uint64_t max_header_size = 100'000'000;

/// One tensor, whose bytes are [begin, end) of those after the header.
struct HeaderEntry {
  std::string name;
  std::string type;
  std::vector<Index> sizes;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Header {
  std::vector<HeaderEntry> entries;
  Metadata metadata;
};

/// Checks the syntax and that names are distinct, but not what types and offsets mean. Throws
/// FileError. Needs memory in proportion to the text, and does not recurse.
Header parse_header(std::string_view text);

/// The file that holds each tensor of a sharded model, by the tensor's name. Throws FileError.
std::map<std::string, std::string> parse_shard_index(std::string_view text);

/// Padded with spaces to a multiple of 8 bytes. Throws ValueError for text that is not UTF-8.
std::string format_header(const Header& header);

/// Text from a file, shortened and made safe for a terminal.
std::string printable(std::string_view text);

/// The same, in quotes.
std::string quoted_name(std::string_view name);

/// "a, b, c, d, e and 7 more".
std::string first_few(const std::vector<std::string>& items, std::string_view separator);

/// The same, with each in quotes.
std::string quoted_names(std::vector<std::string> names);

}  // namespace autodiff
