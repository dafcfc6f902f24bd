#include "core/weight_cache.hpp"

#include <algorithm>

#include "core/access.hpp"
#include "core/extras.hpp"

namespace autodiff {
namespace {

using detail::TensorExtras;

// Bounds the search, and the memory, when many views of one storage serve as weights.
constexpr std::size_t max_cached = 64;

TensorExtras& extras_of(detail::TensorBlock& storage) {
  TensorExtras* extras = storage.extras.load(std::memory_order_acquire);
  if (extras != nullptr) return *extras;
  auto fresh = std::make_unique<TensorExtras>();
  return storage.extras.compare_exchange_strong(extras, fresh.get()) ? *fresh.release() : *extras;
}

}  // namespace

Tensor cached(const Tensor& source, const void* key, FunctionRef<Tensor()> make) {
  const auto& view = detail::TensorAccess::block(source);
  auto& storage = *view.storage;
  if (may_change_unseen(source)) return make();

  TensorExtras& extras = extras_of(storage);
  const std::scoped_lock lock(extras.mutex);
  auto& entries = extras.cached;
  if (!entries.empty() && entries.front().version != storage.version) entries.clear();
  const auto found = std::find_if(entries.begin(), entries.end(), [&](const auto& entry) {
    return entry.key == key && entry.source == view.data && entry.source_shape == view.shape;
  });
  if (found != entries.end()) return found->tensor;
  if (entries.size() == max_cached) entries.clear();
  entries.push_back({key, view.data, view.shape, storage.version, make()});
  return entries.back().tensor;
}

}  // namespace autodiff
