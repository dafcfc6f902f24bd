#include "core/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <new>
#include <span>

#include "core/allocator.hpp"
#include "core/sanitizers.hpp"

namespace autodiff {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

std::align_val_t alignment_of(std::size_t bytes) {
  return std::align_val_t{bytes >= huge_page ? huge_page : block_alignment};
}

// Blocks that are smaller than a huge page are cut from a larger mapping, and so share some. Each
// is whole small pages, so that it can be unmapped alone.
bool is_cut_from_mapping(std::size_t bytes) {
  constexpr bool allowed = !AUTODIFF_ADDRESS_SANITIZER;  // it looks for leaks only on the heap
  static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return allowed && bytes >= 16 * page && bytes < huge_page;
}

void* cut_from_mapping(std::size_t bytes) {
  constexpr std::size_t mapping_bytes = 16 * huge_page;
  static constinit std::mutex mutex;
  static constinit std::span<std::byte> rest;
  const std::scoped_lock lock(mutex);
  if (rest.size() < bytes) {
    void* mapping =
        mmap(nullptr, mapping_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    prefer_huge_pages(mapping, mapping_bytes);
    if (!rest.empty()) munmap(rest.data(), rest.size());
    rest = {static_cast<std::byte*>(mapping), mapping_bytes};
  }
  void* memory = rest.data();
  rest = rest.subspan(bytes);
  return memory;
}

}  // namespace

void* allocate_pages(std::size_t bytes) {
  if (is_cut_from_mapping(bytes)) return cut_from_mapping(bytes);
  void* memory = ::operator new(bytes, alignment_of(bytes));
  if (bytes >= huge_page) prefer_huge_pages(memory, bytes);
  return memory;
}

void free_pages(void* memory, std::size_t bytes) noexcept {
  if (is_cut_from_mapping(bytes)) {
    munmap(memory, bytes);
  } else {
    ::operator delete(memory, alignment_of(bytes));
  }
}

}  // namespace autodiff
