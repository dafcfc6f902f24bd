#include "tagger/training/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace tagger {
namespace {

constexpr std::chrono::milliseconds draw_interval{100};
constexpr int bar_width = 30;

std::size_t terminal_width(std::FILE* stream) {
  winsize size{};
  const bool known = ::ioctl(::fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

// Failures are ignored: a terminal that has gone away should not end the work.
void replace_line(std::FILE* stream, const std::string& text) {
  std::fprintf(stream, "\r%s\x1b[K", text.c_str());
  std::fflush(stream);
}

}  // namespace

ProgressBar::ProgressBar(std::string label, std::int64_t total, std::FILE* stream)
    : label_(std::move(label)),
      total_(std::max<std::int64_t>(total, 1)),
      stream_(stream),
      on_terminal_(::isatty(::fileno(stream)) == 1) {}

void ProgressBar::update(std::int64_t done, Clock::time_point now) {
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + draw_interval;
  done = std::clamp<std::int64_t>(done, 0, total_);
  const std::string filled(done * bar_width / total_, '#');
  const std::string line =
      fmt::format("{} [{:.<{}}] {:3}%", label_, filled, bar_width, done * 100 / total_);
  // A line that wrapped could not be redrawn in place.
  replace_line(stream_, line.substr(0, terminal_width(stream_) - 1));
  visible_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(visible_, false)) replace_line(stream_, "");
}

}  // namespace tagger
