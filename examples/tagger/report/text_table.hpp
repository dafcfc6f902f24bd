#pragma once

#include <string>
#include <vector>

namespace tagger {

enum class Align { left, right };
using TextRows = std::vector<std::vector<std::string>>;

/// Text in columns, for a terminal. Each row has a cell for each column, which may hold any bytes.
std::string text_table(const std::vector<Align>& columns, TextRows rows);

/// Like "97.50%".
std::string percent(double share);

}  // namespace tagger
