#pragma once

#include <string>
#include <vector>

namespace tagger {

enum class Align { left, right };

/// Text in columns, for a terminal. A cell may hold any bytes: see printable.hpp.
class TextTable {
 public:
  explicit TextTable(std::vector<Align> columns) : columns_(std::move(columns)) {}

  /// One cell for each column.
  void add_row(std::vector<std::string> cells);

  [[nodiscard]] std::string text() const;

 private:
  std::vector<Align> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace tagger
