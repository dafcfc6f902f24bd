#include "core/watch.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>

namespace autodiff {
namespace {

using Watchers = std::unordered_multimap<const void*, Watch*>;

constinit std::mutex watch_mutex;

// Never destroyed, as handles with static storage may outlive anything.
Watchers& watchers() {
  static auto* const all = new Watchers;
  return *all;
}

// How many watched addresses have each hash, so that other handles need no lock.
constinit std::array<std::atomic<std::uint8_t>, 1 << 14> watch_counts{};

std::atomic<std::uint8_t>& watch_count(const void* handle) {
  return watch_counts[reinterpret_cast<std::uintptr_t>(handle) / 8 % watch_counts.size()];
}

// A count that has reached its limit stays there.
void count_watcher(const void* handle, int change) {
  detail::watched_handles.fetch_add(change, std::memory_order_relaxed);
  auto& count = watch_count(handle);
  const std::uint8_t old = count.load(std::memory_order_relaxed);
  if (old == std::numeric_limits<std::uint8_t>::max()) return;
  count.store(static_cast<std::uint8_t>(old + change), std::memory_order_relaxed);
}

}  // namespace

constinit std::atomic<std::int64_t> detail::watched_handles{0};

Watch::~Watch() {
  const std::scoped_lock lock(watch_mutex);
  for (const auto& [handle, assigned] : was_assigned_) {
    const auto [first, last] = watchers().equal_range(handle);
    watchers().erase(std::find_if(first, last, [&](auto& entry) { return entry.second == this; }));
    count_watcher(handle, -1);
  }
}

void Watch::add(const void* handle) {
  const std::scoped_lock lock(watch_mutex);
  if (!was_assigned_.try_emplace(handle, false).second) return;
  watchers().emplace(handle, this);
  count_watcher(handle, 1);
}

void Watch::add_by_address(const void* handle) {
  add(handle);
  const std::scoped_lock lock(watch_mutex);
  by_address_.insert(handle);
}

bool Watch::has(const void* handle) const {
  const std::scoped_lock lock(watch_mutex);
  return was_assigned_.contains(handle);
}

void Watch::start() {
  const std::scoped_lock lock(watch_mutex);
  started_ = true;
  changed_ = std::ranges::any_of(was_assigned_, [](const auto& entry) { return entry.second; });
}

void detail::report_change(const void* handle, Change change) noexcept {
  if (watch_count(handle).load(std::memory_order_relaxed) == 0) return;
  const std::scoped_lock lock(watch_mutex);
  const auto [first, last] = watchers().equal_range(handle);
  for (auto entry = first; entry != last; ++entry) {
    Watch& watch = *entry->second;
    if (watch.started_ && change == Change::assigned && watch.by_address_.contains(handle))
      continue;
    if (watch.started_) watch.changed_ = true;
    const auto found = watch.was_assigned_.find(handle);
    found->second = true;
    if (change == Change::assigned) continue;
    watch.was_assigned_.erase(found);
    count_watcher(handle, -1);
  }
  if (change == Change::destroyed) watchers().erase(first, last);
}

}  // namespace autodiff
