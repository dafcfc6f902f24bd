#include "kernels/embedding.hpp"

#include "autodiff/core/error.hpp"
#include "cuda/algorithms.hpp"
#include "cuda/families.hpp"
#include "cuda/launch.cuh"
#include "cuda/long_sum.cuh"
#include "kernels/murmur.hpp"

namespace autodiff::gpu {
namespace {

constexpr const char* outside_table = "index {} is outside a table of {} rows";

/// The four hashes of each key in a column, modulo `rows` unless that is 0.
template <class Hash>
void hash_column(const Tensor& keys, Index column, std::uint32_t salt, std::uint32_t rows,
                 Tensor& hashes) {
  const auto* words = input<std::uint64_t>(keys);
  const Index stride = keys.rank() == 2 ? keys.shape(1) : 1;
  Hash* out = output<Hash>(hashes);
  for_each(keys.device(), keys.shape(0), [=] __device__(Index n) {
    const auto four = murmur3_128(words[n * stride + column], salt);
    for (int k = 0; k < 4; ++k) out[4 * n + k] = rows == 0 ? four[k] : four[k] % rows;
  });
}

void hash_runs(Index n, const Tensor& keys, Tensor& hashes) {
  const auto* words = input<std::uint64_t>(keys);
  auto* out = output<std::uint64_t>(hashes);
  for_each(keys.device(), hashes.size(),
           [=] __device__(Index i) { out[i] = murmur2_64(words + i, n); });
}

template <class T>
void gather_rows(const Tensor& table, const Tensor& indices, Into y) {
  const T* values = input<T>(table);
  const auto* wanted = input<Index>(indices);
  const Index rows = table.shape(0);
  const Index width = table.shape(1);
  const Index per_row = indices.shape(1);
  const Sink<T> sink(y);
  const Alarm alarm(table.device(), outside_table);
  for_each(table.device(), indices.shape(0), width, [=] __device__(Index n, Index column) {
    LongSum<T> sum;
    for (Index k = 0; k < per_row; ++k) {
      const Index row = wanted[n * per_row + k];
      if (row >= rows) alarm.raise(row, rows);
      if (row >= 0 && row < rows) sum.add(values[row * width + column]);
    }
    sink.put(n * width + column, sum.total());
  });
}

/// The lookups in the order of their table rows, and within a row in the order in which they came.
struct SortedLookups {
  static constexpr std::uint32_t bad_row = ~std::uint32_t{0};
  static constexpr std::uint32_t no_row = bad_row - 1;

  [[nodiscard]] __device__ bool any_is_bad() const { return table_rows[count - 1] == bad_row; }

  /// Where the lookups of one row end, if they begin at `first`; otherwise `first`.
  [[nodiscard]] __device__ Index end_of_run(Index first) const {
    const std::uint32_t row = table_rows[first];
    if (row >= no_row || (first > 0 && table_rows[first - 1] == row)) return first;
    Index step = 1;  // most runs are short, so the search gallops before it halves
    while (first + step < count && table_rows[first + step] == row) step *= 2;
    Index last = first + step / 2;
    for (step /= 4; step > 0; step /= 2) {
      if (last + step < count && table_rows[last + step] == row) last += step;
    }
    return last + 1;
  }

  std::uint32_t* table_rows;
  std::uint32_t* value_rows;
  Index count;
};

void sort_lookups(const Tensor& indices, Index rows, SortedLookups sorted) {
  const Alarm alarm(indices.device(), outside_table);
  const auto* wanted = input<Index>(indices);
  const Index per_row = indices.shape(1);
  for_each(indices.device(), sorted.count, [=] __device__(Index i) {
    sorted.table_rows[i] = static_cast<std::uint32_t>(wanted[i]);
    if (wanted[i] < 0) sorted.table_rows[i] = SortedLookups::no_row;
    if (wanted[i] >= rows) {
      sorted.table_rows[i] = SortedLookups::bad_row;
      alarm.raise(wanted[i], rows);
    }
    sorted.value_rows[i] = static_cast<std::uint32_t>(i / per_row);
  });
  stable_sort_by_key(indices.device(), sorted.table_rows, sorted.value_rows, sorted.count);
}

template <class Sum, class Value>
__device__ Sum sum_in_order(Sum sum, Index first, Index end, const Value& value) {
  constexpr int together = 16;  // a common word makes a long run, whose loads should overlap
  for (; first + together <= end; first += together) {
    std::array<decltype(value(first)), together> loaded;
    for (int k = 0; k < together; ++k) loaded[k] = value(first + k);
    for (const auto term : loaded) sum += term;
  }
  for (; first < end; ++first) sum += value(first);
  return sum;
}

// Sorting gives each table row one writer, which adds in the host's order, without atomics.
template <class T>
void scatter_rows(const Tensor& values, const Tensor& indices, Tensor& table) {
  const Index count = indices.size();
  if (std::max(count, table.shape(0)) >= SortedLookups::no_row) {
    throw ShapeError("scatter_add: a device takes fewer than 2^32 - 2 indices and table rows");
  }
  const Buffer<std::uint32_t> memory(table.device(), 2 * count);
  const SortedLookups sorted{memory.data(), memory.data() + count, count};
  sort_lookups(indices, table.shape(0), sorted);

  const T* from = input<T>(values);
  T* to = output<T>(table);
  const Index width = table.shape(1);
  for_each(table.device(), count, width, [=] __device__(Index first, Index column) {
    const Index end = sorted.end_of_run(first);
    if (end == first || sorted.any_is_bad()) return;
    T& cell = to[sorted.table_rows[first] * width + column];
    const auto value = [&](Index i) { return from[sorted.value_rows[i] * width + column]; };
    cell = end - first > most_narrow_terms ? T(sum_in_order<double>(cell, first, end, value))
                                           : sum_in_order<T>(cell, first, end, value);
  });
}

struct DeviceEmbedding final : EmbeddingKernels {
  void hash(const Tensor& keys, std::uint32_t salt, Tensor& hashes) const override {
    hash_column<std::uint32_t>(keys, 0, salt, 0, hashes);
  }

  void hash_rows(const Tensor& keys, Index column, std::uint32_t salt, Index rows,
                 Tensor& indices) const override {
    hash_column<Index>(keys, column, salt, static_cast<std::uint32_t>(rows), indices);
  }

  void ngrams(Index n, const Tensor& keys, Tensor& hashes) const override {
    hash_runs(n, keys, hashes);
  }

  void gather_add(const Tensor& table, const Tensor& indices, Into y) const override {
    with_real_type(table.dtype(), [&]<class T>(T) { gather_rows<T>(table, indices, y); });
  }

  void scatter_add(const Tensor& values, const Tensor& indices, Into table) const override {
    if (table.write == Write::overwrite) table.tensor->fill(0);
    with_real_type(values.dtype(),
                   [&]<class T>(T) { scatter_rows<T>(values, indices, *table.tensor); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(EmbeddingKernels, DeviceEmbedding)

}  // namespace autodiff::gpu
