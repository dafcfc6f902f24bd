#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "autodiff/core/tensor.hpp"
#include "core/allocator.hpp"

namespace autodiff::detail {

/// The parts of a tensor's storage that few tensors need, allocated on first use.
struct TensorExtras {
  struct Cached {
    const void* key;
    const void* source;  // which view of the storage it was made from
    Shape source_shape;
    std::uint64_t version;
    Tensor tensor;
  };

  // From the cache of blocks, as a temporary that serves as a weight gets these at every call.
  static void* operator new(std::size_t bytes) { return allocate_block(bytes).memory; }
  static void operator delete(void* memory) { free_small_block(memory, sizeof(TensorExtras)); }

  std::shared_ptr<void> owner;
  std::shared_ptr<const void> origin;  // the Var that TensorBlock::origin speaks of
  std::mutex mutex;
  std::vector<Cached, SmallBlocks<Cached>> cached;
  Tensor scales;  // see int8_weights.hpp
  std::uint64_t scales_version = 0;
};

inline TensorExtras& extras_of(TensorBlock& storage) {
  TensorExtras* extras = storage.extras.load(std::memory_order_acquire);
  if (extras != nullptr) return *extras;
  auto fresh = std::make_unique<TensorExtras>();
  return storage.extras.compare_exchange_strong(extras, fresh.get()) ? *fresh.release() : *extras;
}

/// Marks a new tensor, which has no other handle yet.
inline void set_origin(TensorBlock& block, Origin origin, std::shared_ptr<const void> var) {
  block.origin = origin;
  delete block.extras.exchange(new TensorExtras{.origin = std::move(var)});
}

}  // namespace autodiff::detail
