// Device memory is one huge reservation without access rights. The first touch of an allocation
// raises SIGSEGV, and the handler either opens it or names the fault.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <utility>
#include <vector>

#include "simulator/machine.hpp"

namespace autodiff::simulator {
namespace {

constexpr std::size_t arena_bytes = std::size_t{1} << 40;
constexpr std::size_t max_shared_bytes = std::size_t{48} << 10;
constexpr int no_device = -1;
constexpr std::uint32_t poison_word = 0x7ff77ff7;

struct Allocation {
  char* pages;
  char* begin;
  char* end;  // where the guard page starts
  int device;
  bool poisoned = false;
};

char* reserve(void* at, std::size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0);
  void* pages = mmap(at, bytes, PROT_NONE, flags, -1, 0);
  if (pages == MAP_FAILED) fault("no address space is left");
  return static_cast<char*>(pages);
}

void protect(char* begin, char* end, int rights) {
  if (mprotect(begin, end - begin, rights) != 0) fault("mprotect failed");
}

struct Arena {
  Arena() { protect(base, shared_end, PROT_READ | PROT_WRITE); }

  [[nodiscard]] bool contains(const char* address) const {
    return address >= base && address < base + arena_bytes;
  }

  [[nodiscard]] std::size_t whole_pages(std::size_t bytes) const {
    return (bytes + page - 1) / page * page;
  }

  /// The allocation whose pages, or guard page, hold an address.
  Allocation* near(const char* address) {
    const auto after = live.upper_bound(address);
    if (after == live.begin()) return nullptr;
    Allocation& found = std::prev(after)->second;
    return address < found.end + page ? &found : nullptr;
  }

  std::size_t page = sysconf(_SC_PAGESIZE);
  char* base = reserve(nullptr, arena_bytes);
  char* shared_end = base + whole_pages(max_shared_bytes);
  char* unused = shared_end + page;
  std::map<const char*, Allocation> live;
  std::vector<std::pair<char*, char*>> opened;
  int running = no_device;
  struct sigaction previous_handler {};
};

Arena& arena() {
  static auto* const only = new Arena;
  return *only;
}

void on_touch(int /*signal*/, siginfo_t* info, void* /*registers*/) {
  Arena& all = arena();
  const char* address = static_cast<char*>(info->si_addr);
  if (!all.contains(address)) {
    sigaction(SIGSEGV, &all.previous_handler, nullptr);  // which gets it when the access repeats
    return;
  }
  if (all.running == no_device) fault("host code touched device memory");
  if (address < all.shared_end + all.page) fault("a kernel overran its shared memory");
  Allocation* touched = all.near(address);
  if (touched == nullptr) fault("device code touched memory that is not allocated");
  if (address >= touched->end) fault("device code overran the end of an allocation");
  if (touched->device != all.running) fault("device code touched another device's memory");
  protect(touched->pages, touched->end, PROT_READ | PROT_WRITE);
  all.opened.emplace_back(touched->pages, touched->end);
  if (!std::exchange(touched->poisoned, true)) {
    memory::poison(touched->pages, touched->end - touched->pages);
  }
}

// Again and again, since a test framework puts in a handler of its own for each test.
void claim_signal() {
  struct sigaction own {};
  struct sigaction replaced {};
  own.sa_sigaction = on_touch;
  own.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &own, &replaced);
  if (replaced.sa_sigaction != on_touch) arena().previous_handler = replaced;
}

}  // namespace

void memory::poison(void* address, std::size_t bytes) {
  std::fill_n(static_cast<std::uint32_t*>(address), bytes / 4, poison_word);
}

char* memory::end_of_shared() { return arena().shared_end; }

void* memory::allocate(int device, std::size_t bytes) {
  Arena& all = arena();
  claim_signal();
  char* pages = all.unused;
  char* end = pages + all.whole_pages(bytes);
  all.unused = end + all.page;
  if (!all.contains(all.unused)) fault("no address space is left");
  all.live.emplace(pages, Allocation{pages, end - bytes, end, device});
  return end - bytes;
}

void memory::free(void* address) {
  Arena& all = arena();
  const Allocation* found = all.near(static_cast<char*>(address));
  if (found == nullptr || found->begin != address) fault("memory was freed that is not allocated");
  const Allocation freed = *found;
  if (freed.poisoned) {
    if (freed.begin - freed.pages >= 4) {
      protect(freed.pages, freed.end, PROT_READ);
      const auto* words = reinterpret_cast<const std::uint32_t*>(freed.pages);
      if (words[(freed.begin - freed.pages) / 4 - 1] != poison_word) {
        fault("device code wrote before the start of an allocation");
      }
    }
    reserve(freed.pages, freed.end - freed.pages);
  }
  all.live.erase(freed.pages);
}

bool memory::holds(int device, const void* address, std::size_t bytes) {
  const auto* begin = static_cast<const char*>(address);
  const Allocation* found = arena().near(begin);
  return found != nullptr && found->device == device && begin >= found->begin &&
         begin + bytes <= found->end;
}

memory::Access::Access(int device) {
  claim_signal();
  arena().running = device;
}

memory::Access::~Access() {
  Arena& all = arena();
  for (const auto& [begin, end] : all.opened) {
    if (all.live.contains(begin)) protect(begin, end, PROT_NONE);
  }
  all.opened.clear();
  all.running = no_device;
}

void refuse_host_pointers(std::span<const std::byte> arguments) {
  constexpr std::uintptr_t lowest = std::uintptr_t{1} << 46;  // of heaps and stacks, but not sizes
  const std::size_t page = arena().page;
  for (std::size_t at = 0; at + sizeof(char*) <= arguments.size(); at += sizeof(char*)) {
    char* address = nullptr;
    std::memcpy(&address, &arguments[at], sizeof(address));
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    if (number < lowest || number >= 4 * lowest || arena().contains(address)) continue;
    if (unsigned char resident = 0; mincore(address - number % page, 1, &resident) == 0) {
      fault("a kernel was given a pointer into the host's memory");
    }
  }
}

}  // namespace autodiff::simulator
