#include "cli/stop_signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace tagger {
namespace {

constexpr std::int64_t not_yet = -1;
std::atomic<std::int64_t> first_signal_ms{not_yet};
static_assert(decltype(first_signal_ms)::is_always_lock_free);

void on_signal(int number) {
  std::timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = not_yet;
  if (first_signal_ms.compare_exchange_strong(first, now)) return;
  // Launchers such as timeout send a signal twice, to the process and to its group.
  if (number != SIGINT || now - first < 1000) return;
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action {
  }, hangup{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool stop_requested() { return first_signal_ms != not_yet; }

}  // namespace tagger
