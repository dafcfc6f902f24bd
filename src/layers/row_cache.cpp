#include "layers/row_cache.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "core/access.hpp"

namespace autodiff {
namespace {

Index row_bytes(const Tensor& x) {
  return x.shape().with(0, 1).size() * static_cast<Index>(size_of(x.dtype()));
}

}  // namespace

Tensor RowCache::apply(const Tensor& ids, FunctionRef<Tensor(const Tensor&)> function) {
  const auto unwatched = [](const Parameter& p) { return may_change_unseen(p.value()); };
  if (ids.size() == 0 || std::any_of(parameters_.begin(), parameters_.end(), unwatched)) {
    return function(ids);
  }
  Stamp stamp = stamp_for(ids);
  Tensor results;
  const std::vector<Index> missing = recall(stamp, ids, results);
  if (missing.empty()) return results;

  const Tensor new_ids = RearrangeOps::take(ids, tensor(missing));
  Tensor new_results = function(new_ids);
  remember(std::move(stamp), new_ids, new_results);
  if (!results.defined()) return new_results;
  const Index bytes = row_bytes(results);
  char* to = output<char>(results);
  for (Index i = 0; i < std::ssize(missing); ++i) {
    std::memcpy(to + missing[i] * bytes, input<char>(new_results) + i * bytes, bytes);
  }
  return results;
}

RowCache::Stamp RowCache::stamp_for(const Tensor& ids) const {
  Stamp stamp{{}, instruction_set(), ids.shape().with(0, 1), ids.dtype()};
  stamp.versions.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) {
    stamp.versions.emplace_back(input<void>(parameter.value()), parameter.value().version());
  }
  return stamp;
}

void RowCache::restart(Stamp stamp, const Tensor& ids, const Tensor& results) {
  const Index slots =
      std::clamp<Index>(max_bytes / (row_bytes(ids) + row_bytes(results)), 1, max_rows);
  stamp_ = {};  // until all else is in place
  stamped_.clear();
  for (const Parameter& parameter : parameters_) stamped_.push_back(parameter.value());
  entries_.assign(4 * max_rows, -1);
  ids_ = empty(ids.shape().with(0, slots), ids.dtype());
  results_ = empty(results.shape().with(0, slots), results.dtype());
  next_slot_ = 0;
  stamp_ = std::move(stamp);
}

std::int32_t& RowCache::entry_of(const char* id) {
  const std::string_view bytes(id, byte_size(ids_) / ids_.shape(0));
  return entries_[std::hash<std::string_view>()(bytes) % (4 * max_rows)];
}

std::vector<Index> RowCache::recall(const Stamp& stamp, const Tensor& ids, Tensor& results) {
  const std::scoped_lock lock(mutex_);
  std::vector<Index> missing;
  if (stamp != stamp_) {
    missing.resize(ids.shape(0));
    std::iota(missing.begin(), missing.end(), 0);
    return missing;
  }
  const Index id_bytes = row_bytes(ids);
  std::vector<Index> slots(ids.shape(0));
  for (Index row = 0; row < ids.shape(0); ++row) {
    const char* id = input<char>(ids) + row * id_bytes;
    const Index slot = entry_of(id);
    const bool found =
        slot >= 0 && std::memcmp(input<char>(ids_) + slot * id_bytes, id, id_bytes) == 0;
    slots[row] = found ? slot : -1;
    if (!found) missing.push_back(row);
  }
  results = RearrangeOps::take(results_, tensor(slots));
  return missing;
}

void RowCache::remember(Stamp stamp, const Tensor& ids, const Tensor& results) {
  const std::scoped_lock lock(mutex_);
  if (stamp != stamp_) restart(std::move(stamp), ids, results);
  const Index id_bytes = row_bytes(ids);
  const Index bytes = row_bytes(results);
  char* id_slots = output<char>(ids_);
  char* result_slots = output<char>(results_);
  for (Index row = 0; row < std::min(ids.shape(0), ids_.shape(0)); ++row) {
    const char* id = input<char>(ids) + row * id_bytes;
    std::memcpy(id_slots + next_slot_ * id_bytes, id, id_bytes);
    std::memcpy(result_slots + next_slot_ * bytes, input<char>(results) + row * bytes, bytes);
    entry_of(id) = static_cast<std::int32_t>(next_slot_);
    next_slot_ = (next_slot_ + 1) % ids_.shape(0);
  }
}

}  // namespace autodiff
