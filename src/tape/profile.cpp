#include "autodiff/tape/profile.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace autodiff {
namespace {

double total_seconds(const Profile::Row& row) { return row.forward_seconds + row.backward_seconds; }

}  // namespace

void Profile::add(const Row& row) {
  const auto found = std::find_if(rows_.begin(), rows_.end(),
                                  [&](const Row& known) { return known.op == row.op; });
  if (found == rows_.end()) return rows_.push_back(row);
  found->calls += row.calls;
  found->forward_seconds += row.forward_seconds;
  found->backward_seconds += row.backward_seconds;
}

std::vector<Profile::Row> Profile::rows() const {
  std::vector<Row> sorted = rows_;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Row& a, const Row& b) { return total_seconds(a) > total_seconds(b); });
  return sorted;
}

std::string to_string(const Profile& profile) {
  const auto rows = profile.rows();
  double all_seconds = 0;
  for (const auto& row : rows) all_seconds += total_seconds(row);
  std::string table = fmt::format("{:<24}{:>10}{:>14}{:>14}{:>8}\n", "op", "calls", "forward ms",
                                  "backward ms", "share");
  for (const auto& row : rows) {
    table += fmt::format("{:<24}{:>10}{:>14.3f}{:>14.3f}{:>7.1f}%\n", row.op, row.calls,
                         1e3 * row.forward_seconds, 1e3 * row.backward_seconds,
                         all_seconds > 0 ? 100 * total_seconds(row) / all_seconds : 0);
  }
  return table;
}

}  // namespace autodiff
