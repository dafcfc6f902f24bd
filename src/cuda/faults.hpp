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

/// Gives each host thread its own of a device's Faults. The first thread to wait hears of a fault,
/// as it may be about to use the result. So does the one that launched the kernel, when it waits.
class FaultOwners {
 public:
  static constexpr std::size_t capacity = 1024;  // any more threads share the last

  /// The calling thread's.
  std::size_t own_slot();

  [[nodiscard]] std::size_t slots_used();

  /// Takes the Faults that a wait has fetched. Returns the calling thread's error, or nothing.
  std::string report(std::span<const Fault> faults);

 private:
  struct Owner {
    std::weak_ptr<void> thread;  // expires with it
    std::string unheard;
  };

  std::mutex mutex_;
  std::vector<Owner> owners_;
};

}  // namespace autodiff::gpu
