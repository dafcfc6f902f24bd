#pragma once

// How `compile` learns which variables a function reads, and when one of them changes. A handle,
// such as a Tensor, reports its own address.

#include <atomic>
#include <cstdint>

namespace autodiff::detail {

/// How many threads are tracing a function.
extern std::atomic<std::int32_t> running_traces;

/// How many addresses are watched.
extern std::atomic<std::int64_t> watched_handles;

inline bool any_thread_traces() { return running_traces.load(std::memory_order_relaxed) != 0; }

enum class Change : bool { assigned, destroyed };

void report_use(const void* handle) noexcept;
void report_change(const void* handle, Change change) noexcept;

inline void note_use(const void* handle) noexcept {
  if (any_thread_traces()) report_use(handle);
}

inline void note_change(const void* handle, Change change) noexcept {
  if (watched_handles.load(std::memory_order_relaxed) != 0) report_change(handle, change);
}

/// For a handle that is read through its address, so that only a change by the function matters.
inline void note_reset(const void* handle) noexcept {
  if (!any_thread_traces()) return;
  report_use(handle);
  report_change(handle, Change::assigned);
}

/// A member that reports for the handle that has it.
struct Watched {
  Watched() = default;
  Watched(const Watched& other) noexcept { note_use(&other); }
  Watched& operator=(const Watched& other) noexcept {
    note_use(&other);
    if (this != &other) note_change(this, Change::assigned);
    return *this;
  }
  ~Watched() { note_change(this, Change::destroyed); }

  friend bool operator==(const Watched&, const Watched&) = default;
};

}  // namespace autodiff::detail
