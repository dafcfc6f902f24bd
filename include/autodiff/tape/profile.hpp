#pragma once

// Timing ops.

#include <string>
#include <string_view>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace autodiff {

/// Time per op, summed over every tape that names this profile in its options. For one thread.
class Profile {
 public:
  /// The totals of one op.
  struct Row {
    std::string op;               ///< The op's name.
    Index calls = 0;              ///< How often its forward ran.
    double forward_seconds = 0;   ///< The time in its forward.
    double backward_seconds = 0;  ///< The time in its backprop.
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
