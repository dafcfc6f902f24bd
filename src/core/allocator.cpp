#include "core/allocator.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <new>

#include "autodiff/core/runtime.hpp"
#include "core/backend.hpp"
#include "core/pages.hpp"
#include "core/sanitizers.hpp"

namespace autodiff {
namespace {

constexpr std::size_t smallest_block = 256;
constexpr std::size_t thread_cache_limit = std::size_t{4} << 20;
constexpr std::size_t shared_cache_floor = std::size_t{256} << 20;
constexpr int class_count = 4 * 54;

// Class c holds (4 + c % 4) / 4 * 2^(8 + c / 4) bytes.
constexpr std::size_t bytes_of(int size_class) {
  return std::size_t{4U + size_class % 4} << (6 + size_class / 4);
}

constexpr int class_of(std::size_t bytes) {
  if (bytes <= smallest_block) return 0;
  const int octave = static_cast<int>(std::bit_width(bytes - 1)) - 9;
  return 4 * octave + static_cast<int>((bytes - 1) >> (6 + octave)) - 3;
}

constexpr int small_class_count = class_of(16 << 10) + 1;

// A large block may serve a request of down to half its size: ragged batches vary from step to
// step, and would otherwise leave a full set of blocks in every class they pass through.
constexpr int classes_to_search = 5;

std::atomic<std::size_t> reserved_bytes{0};
std::atomic<std::size_t> system_allocations{0};
std::atomic<bool> poison_new_blocks{false};

void* system_allocate(int size_class) {
  const std::size_t bytes = bytes_of(size_class);
  void* memory = allocate_pages(bytes);
  reserved_bytes += bytes;
  ++system_allocations;
  return memory;
}

void system_free(HostBlock block) {
  const std::size_t bytes = bytes_of(block.size_class);
  free_pages(block.memory, bytes);
  reserved_bytes -= bytes;
}

// Free blocks, linked through their first word. Last in, first out, to reuse what is in cache.
template <int ClassCount>
class FreeLists {
 public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void push(HostBlock block) {
    *static_cast<void**>(block.memory) = heads_[block.size_class];
    heads_[block.size_class] = block.memory;
    bytes_ += bytes_of(block.size_class);
    ++counts_[block.size_class];
    ASAN_POISON_MEMORY_REGION(static_cast<void**>(block.memory) + 1,
                              bytes_of(block.size_class) - sizeof(void*));
  }

  HostBlock pop(int size_class) {
    void* memory = heads_[size_class];
    if (memory != nullptr) {
      heads_[size_class] = *static_cast<void**>(memory);
      bytes_ -= bytes_of(size_class);
      --counts_[size_class];
    }
    return {memory, static_cast<std::int16_t>(size_class)};
  }

  /// Returns blocks to the system until at most `kept` bytes are left, the commonest first.
  void release(std::size_t kept = 0) {
    while (bytes_ > kept) {
      const auto fullest = static_cast<int>(std::ranges::max_element(counts_) - counts_.begin());
      while (heads_[fullest] != nullptr && bytes_ > kept) system_free(pop(fullest));
    }
  }

 private:
  std::array<void*, ClassCount> heads_{};
  std::array<std::uint32_t, ClassCount> counts_{};
  std::size_t bytes_ = 0;
};

// The large free blocks, on a shelf for each thread. A thread looks on its own first: to write a
// block that another has just used, it must fetch every line from that core's cache.
class Shelves {
 public:
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& shelf : shelves_) total += shelf.bytes();
    return total;
  }

  void push(HostBlock block) { shelves_[own_shelf()].push(block); }

  /// A block of this class or a little larger, if there is one.
  HostBlock pop(int size_class) {
    const std::size_t own = own_shelf();
    const std::size_t used = std::min(threads_seen_, shelves_.size());
    for (std::size_t turn = 0; turn < used; ++turn) {
      for (int step = 0; step < classes_to_search; ++step) {
        const HostBlock block = shelves_[(own + turn) % used].pop(size_class + step);
        if (block.memory != nullptr) return block;
      }
    }
    return {};
  }

  void release() {
    for (auto& shelf : shelves_) shelf.release();
  }

 private:
  std::size_t own_shelf() {
    static constinit thread_local std::size_t number = 0;
    if (number == 0) number = ++threads_seen_;
    return (number - 1) % shelves_.size();
  }

  std::array<FreeLists<class_count>, 64> shelves_{};
  std::size_t threads_seen_ = 0;
};

// Neither cache has a destructor, so tensors with static or thread storage may outlive anything.
constinit std::mutex shared_mutex;
constinit Shelves shared_cache;
constinit std::size_t large_bytes_in_use = 0;
constinit std::size_t large_bytes_peak = 0;

enum class CacheState : char { unused, open, closed };
constinit thread_local FreeLists<small_class_count> thread_cache;
constinit thread_local CacheState thread_cache_state = CacheState::unused;

struct ThreadCacheCloser {
  ThreadCacheCloser() { thread_cache_state = CacheState::open; }
  ~ThreadCacheCloser() {
    thread_cache.release();
    thread_cache_state = CacheState::closed;
  }
};

bool thread_cache_has_room() {
  if (thread_cache_state == CacheState::unused) {
    static thread_local const ThreadCacheCloser closer;
  }
  return thread_cache_state == CacheState::open && thread_cache.bytes() < thread_cache_limit;
}

HostBlock allocate_large(int size_class) {
  const std::scoped_lock lock(shared_mutex);
  HostBlock block = shared_cache.pop(size_class);
  if (block.memory == nullptr) {
    // What is cached no longer suits the program once it exceeds the most that was ever in use.
    if (shared_cache.bytes() > std::max(shared_cache_floor, large_bytes_peak)) {
      shared_cache.release();
    }
    block.size_class = static_cast<std::int16_t>(size_class);
    try {
      block.memory = system_allocate(size_class);
    } catch (const std::bad_alloc&) {
      shared_cache.release();
      block.memory = system_allocate(size_class);
    }
  }
  large_bytes_in_use += bytes_of(block.size_class);
  large_bytes_peak = std::max(large_bytes_peak, large_bytes_in_use);
  return block;
}

}  // namespace

HostBlock allocate_block(std::size_t bytes) {
  const int size_class = class_of(bytes);
  HostBlock block =
      size_class < small_class_count ? thread_cache.pop(size_class) : allocate_large(size_class);
  if (block.memory == nullptr) {
    // A cache that is full of other sizes makes room for this one.
    thread_cache.release(thread_cache_limit - (256 << 10));
    block.memory = system_allocate(size_class);
  }
  ASAN_POISON_MEMORY_REGION(block.memory, bytes_of(block.size_class));
  ASAN_UNPOISON_MEMORY_REGION(block.memory, bytes);
  if (poison_new_blocks.load(std::memory_order_relaxed)) std::memset(block.memory, 0xff, bytes);
  return block;
}

void free_block(HostBlock block) noexcept {
  if (block.size_class >= small_class_count) {
    const std::scoped_lock lock(shared_mutex);
    large_bytes_in_use -= bytes_of(block.size_class);
    shared_cache.push(block);
  } else if (thread_cache_has_room()) {
    thread_cache.push(block);
  } else {
    system_free(block);
  }
}

void free_small_block(void* memory, std::size_t bytes) noexcept {
  free_block({memory, static_cast<std::int16_t>(class_of(bytes))});
}

void set_poison_new_blocks(bool poison) { poison_new_blocks = poison; }

MemoryStats memory_stats() { return {reserved_bytes, system_allocations}; }

void release_cached_memory() {
  if (const DeviceBackend* backend = device_backend()) backend->release_cached_memory();
  thread_cache.release();
  const std::scoped_lock lock(shared_mutex);
  shared_cache.release();
  large_bytes_peak = large_bytes_in_use;
}

}  // namespace autodiff
