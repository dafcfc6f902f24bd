#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>

namespace tagger {

/// A one-line bar that erases itself. It draws only if its stream is a terminal, and at most ten
/// times a second, so it is cheap to update at every step.
class ProgressBar {
 public:
  using Clock = std::chrono::steady_clock;

  /// The label is ASCII, and `total` is the work to do, in any unit.
  ProgressBar(std::string label, std::int64_t total, std::FILE* stream = stderr);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// `done` is the work so far, out of the total.
  void update(std::int64_t done, Clock::time_point now = Clock::now());

  /// Frees the line for other output. A later update draws the bar again.
  void clear();

 private:
  std::string label_;
  std::int64_t total_;
  std::FILE* stream_;
  bool on_terminal_;
  bool visible_ = false;
  Clock::time_point next_draw_ = Clock::time_point::min();
};

}  // namespace tagger
