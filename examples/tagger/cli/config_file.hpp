#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tagger/common.hpp"
#include "text/line_reader.hpp"

namespace tagger {

inline constexpr std::size_t max_config_bytes = std::size_t{1} << 20;

struct ConfigValue {
  std::string text;
  std::int64_t line = 0;
  std::vector<std::string> more = {};  ///< From later lines, for a name that may be repeated.

  bool operator==(const ConfigValue&) const = default;
};

using Config = std::map<std::string, ConfigValue>;

/// Reads lines of `name = value`, where each name is one of `names`, perhaps with "_" for "-".
/// Comments and quotes are as in TOML, but a value need not be in quotes, and the only escapes are
/// \" and \\. Errors are FileErrors that read "file:line: cause".
Config read_config(LineReader& lines, std::span<const std::string> names,
                   std::span<const std::string> repeatable = {});

}  // namespace tagger
