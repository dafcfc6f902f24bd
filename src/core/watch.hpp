#pragma once

#include <atomic>
#include <unordered_map>
#include <unordered_set>

#include "autodiff/detail/watch.hpp"

namespace autodiff {

/// Notices when any of some handles is assigned to or destroyed. It never reads one.
class Watch {
 public:
  Watch() = default;
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  void add(const void* handle);

  /// For one that is read through its address: after `start`, only its end is a change.
  void add_by_address(const void* handle);

  /// Until now, a handle that is destroyed was a temporary one, and is forgotten. If any of the
  /// others has been assigned to, that is a change.
  void start();

  /// Whether the handle was added, and still exists.
  [[nodiscard]] bool has(const void* handle) const;

  [[nodiscard]] bool changed() const { return changed_.load(std::memory_order_acquire); }

 private:
  friend void detail::report_change(const void* handle, detail::Change change) noexcept;

  std::unordered_map<const void*, bool> was_assigned_;
  std::unordered_set<const void*> by_address_;
  bool started_ = false;
  std::atomic<bool> changed_{false};
};

}  // namespace autodiff
