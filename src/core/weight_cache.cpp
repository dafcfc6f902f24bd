#include "core/weight_cache.hpp"

#include <algorithm>

#include "core/access.hpp"
#include "core/extras.hpp"
#include "core/observer.hpp"

namespace autodiff {
namespace {

using detail::TensorExtras;

// Bounds the search, and the memory, when many views of one storage serve as weights.
constexpr std::size_t max_cached = 64;
static_assert(max_cached * sizeof(TensorExtras::Cached) <= 16 << 10, "see SmallBlocks");

/// Locks a source's entries, and finds or adds the one for this key. A new one has no tensor.
class CacheEntry {
 public:
  CacheEntry(const Tensor& source, const void* key)
      : view_(detail::TensorAccess::block(source)),
        extras_(detail::extras_of(*view_.storage)),
        lock_(extras_.mutex) {
    auto& entries = extras_.cached;
    const std::uint64_t version = view_.storage->version;
    if (!entries.empty() && entries.front().version != version) entries.clear();
    const auto found = std::find_if(entries.begin(), entries.end(), [&](const auto& entry) {
      return entry.key == key && entry.source == view_.data && entry.source_shape == view_.shape;
    });
    is_new_ = found == entries.end();
    if (is_new_ && entries.size() == max_cached) entries.clear();
    if (is_new_) entries.push_back({key, view_.data, view_.shape, version, {}});
    tensor_ = is_new_ ? &entries.back().tensor : &found->tensor;
  }

  [[nodiscard]] Tensor& tensor() const { return *tensor_; }
  [[nodiscard]] bool is_new() const { return is_new_; }

  [[nodiscard]] bool has_room() const {
    constexpr Index always = 1 << 18;
    Index kept = 0;
    for (const auto& entry : extras_.cached) {
      if (entry.tensor.defined()) kept += entry.tensor.size();
    }
    return kept < std::max(always, 2 * view_.storage->size);
  }

 private:
  Observer::Scope unobserved_{nullptr};  // what is kept here is no value of a traced function
  const detail::TensorBlock& view_;
  TensorExtras& extras_;
  std::scoped_lock<std::mutex> lock_;
  Tensor* tensor_ = nullptr;
  bool is_new_ = false;
};

}  // namespace

Tensor cached(const Tensor& source, const void* key, FunctionRef<Tensor()> make) {
  if (may_change_unseen(source)) return make();
  if (detail::any_thread_traces()) detail::report_read(source);
  const CacheEntry entry(source, key);
  if (!entry.tensor().defined()) entry.tensor() = make();
  return entry.tensor();
}

Tensor cached_if_reused(const Tensor& source, const void* key, FunctionRef<Tensor()> make) {
  if (may_change_unseen(source)) return {};
  if (detail::any_thread_traces()) detail::report_read(source);
  const CacheEntry entry(source, key);
  if (!entry.tensor().defined() && !entry.is_new() && entry.has_room()) entry.tensor() = make();
  return entry.tensor();
}

}  // namespace autodiff
