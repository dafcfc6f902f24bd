#pragma once

// Kernels cannot throw. They note a bad value in device memory, and a later wait reports it.

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace autodiff::gpu {

/// The first bad value that one host thread's kernels have met since the last wait. See `Alarm`.
struct Fault {
  int message = 0;  ///< From `message_number`; 0 if all is well.
  std::array<Index, 4> numbers{};
};

/// The number by which kernels refer to a string literal.
int message_number(const char* message);

/// Gives each host thread its own Fault slot on a device. A fault is reported to the first thread
/// that waits, which may be about to use the result, and to the thread that launched the kernel.
class FaultOwners {
 public:
  static constexpr std::size_t capacity = 1024;  // any more threads share the last

  /// The index of the calling thread's slot.
  std::size_t own_slot();

  [[nodiscard]] std::size_t slots_used();

  /// Takes the Faults that a wait has fetched. Returns the calling thread's error, or nothing.
  std::string report(std::span<const Fault> faults);

 private:
  struct Owner {
    std::weak_ptr<void> thread;  // expires when the thread ends
    std::string unheard;
  };

  std::mutex mutex_;
  std::vector<Owner> owners_;
};

}  // namespace autodiff::gpu
