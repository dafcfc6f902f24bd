#pragma once

// What the simulator's parts, and the stand-ins for libraries, share.

#include <bit>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "simulator/prelude.hpp"
#include "simulator/simulator.hpp"

namespace autodiff::simulator {

[[noreturn]] void fault(std::string_view what);

/// Held by every call into the simulator, and while device work runs.
std::unique_lock<std::recursive_mutex> lock_machine();

/// Work runs only when the host waits for it, or falls far behind, so a missing wait shows.
/// Faults unless the stream belongs to the current device.
void enqueue(cudaStream_t stream, std::function<void()> work);

/// The same, counted as a library's.
void enqueue_library_call(cudaStream_t stream, std::function<void()> work);

/// Device memory. Each allocation starts as NaN and ends at a guard page. It is unreadable except
/// to work on its own device, and its addresses are never used again.
namespace memory {

void* allocate(int device, std::size_t bytes);
void free(void* address);

/// Whether the range lies within one live allocation on that device.
bool holds(int device, const void* address, std::size_t bytes);

/// While one lives, the device's allocations open as they are touched.
class Access {
 public:
  explicit Access(int device);
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();
};

/// Fills with a pattern that reads as NaN in both real types, and as a huge integer.
void poison(void* address, std::size_t bytes);

/// The end of 48 KiB that a guard page follows.
char* end_of_shared();

}  // namespace memory

/// A library's stand-ins, by name.
using Symbols = std::map<std::string, void*>;

/// An entry of `Symbols`. The stand-in must have the type of the function that it replaces.
#define AUTODIFF_STAND_IN(name, function) \
  { #name, reinterpret_cast < void*>(static_cast <decltype(&::name)>(function)) }

const Symbols& cublas_symbols();
const Symbols& cudnn_symbols();
const Symbols& nccl_symbols();

/// TF32 keeps 11 significant bits of a factor.
template <class T>
T as_multiplied(T value, bool tf32) {
  if constexpr (std::is_same_v<T, float>) {
    if (tf32) return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & 0xffffe000);
  }
  return value;
}

}  // namespace autodiff::simulator
