#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// Time per op, summed over every tape that names this profile in its options. For one thread.
class Profile {
 public:
  struct Row {
    std::string op;
    Index calls = 0;
    double forward_seconds = 0;
    double backward_seconds = 0;
  };

  /// One row per op, the slowest first.
  [[nodiscard]] std::vector<Row> rows() const;

  /// Adds to the row of the same op.
  void add(const Row& row);

 private:
  std::vector<Row> rows_;
};

/// The rows as a table.
std::string to_string(const Profile& profile);

}  // namespace autodiff
