#include "kernels/embedding.hpp"

#include "autodiff/core/runtime.hpp"
#include "core/fail.hpp"
#include "cpu/frequent_rows.hpp"
#include "cpu/long_sums.hpp"
#include "kernels/murmur.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/embedding.cpp"
#include <hwy/foreach_target.h>

#include "cpu/streaming-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

void check_range(const Tensor& indices, Index rows) {
  Index largest = -1;
  for (const Index index : indices.values<Index>()) largest = std::max(largest, index);
  if (largest >= rows) fail<ValueError>("index {} is outside a table of {} rows", largest, rows);
}

// The processor cannot guess which rows of a table come next, so it is told, this many ahead.
constexpr Index lookahead = 16;

template <class T>
HWY_NOINLINE void gather_rows(const T* table, Index width, const Index* indices, Index per_row,
                              Index count, auto store) {
  const Index* const end = indices + count * per_row;
  for (Index n = 0; n < count; ++n, indices += per_row) {
    const Index* const coming = indices + (end - indices >= lookahead + per_row ? lookahead : 0);
    for_strips<T>(width, [&](auto at, auto vectors) {
      std::array<Vec<T>, vectors> strip;
      for (Index k = 0; k < per_row; ++k) {
        if (coming[k] >= 0) prefetch(table + coming[k] * width + at.index, vectors * at.count);
        if (indices[k] < 0) continue;
        const T* row = table + indices[k] * width;
        for (Index v = 0; v < vectors; ++v) strip[v] += at.load(row + v * at.count);
      }
      for (Index v = 0; v < vectors; ++v) store(moved(at, n * width + v * at.count), strip[v]);
    });
  }
}

/// One row of y, from very many rows of the table.
template <class T>
void gather_long_row(const T* table, Index width, const Index* indices, Index count, Sink<T> y) {
  constexpr Index block = 64;
  LongSums<T> long_sums(y.data, width);
  for (Index first = 0; first < count; first += block, y.add = true) {
    long_sums.next_block();
    gather_rows(table, width, indices + first, std::min(block, count - first), 1,
                [y](auto at, Vec<T> sum) { at.store(y, sum); });
  }
}

/// The float64 sums that stand in for a table's frequent rows.
template <class T>
class WideRows {
 public:
  WideRows(const T* table, Index width, std::span<const Index> indices)
      : width_(width), frequent_(std::is_same_v<T, double> ? indices.first(0) : indices) {
    for (const Index row : frequent_.rows()) {
      sums_.insert(sums_.end(), table + row * width, table + (row + 1) * width);
    }
  }

  [[nodiscard]] bool empty() const { return sums_.empty(); }

  /// Adds the columns [first, last). Returns false for a row that is not frequent.
  HWY_INLINE bool add(Index row, const T* values, Index first, Index last) {
    const Index place = frequent_.place_of(row);
    if (place < 0) return false;
    double* sums = sums_.data() + place * width_;
    for (Index i = first; i < last; ++i) sums[i] += values[i];
    return true;
  }

  void copy_to(T* table) const {
    const double* sums = sums_.data();
    for (const Index row : frequent_.rows()) {
      for (Index i = 0; i < width_; ++i) table[row * width_ + i] = static_cast<T>(*sums++);
    }
  }

 private:
  Index width_;
  FrequentRows frequent_;
  std::vector<double> sums_;
};

/// Adds to the columns [first, last) of the table.
template <class T>
HWY_NOINLINE void scatter_rows(const T* values, Index width, std::span<const Index> indices,
                               Index per_row, Index first, Index last, T* table,
                               WideRows<T>& wide) {
  const bool any_is_wide = !wide.empty();
  for (Index i = 0; i < std::ssize(indices); values += width) {
    for (const Index next = i + per_row; i < next; ++i) {
      if (i + lookahead < std::ssize(indices) && indices[i + lookahead] >= 0) {
        prefetch(table + indices[i + lookahead] * width + first,
                 std::min<Index>(last - first, 256));
      }
      if (indices[i] < 0 || (any_is_wide && wide.add(indices[i], values, first, last))) continue;
      put_row<T>({table + indices[i] * width + first, Write::add}, values + first, last - first);
    }
  }
}

/// Rows that are narrower than this are added element by element, on one thread.
constexpr int narrow = 8;

template <class T, class Sum>
HWY_NOINLINE void scatter_narrow_rows(const T* values, Index width, std::span<const Index> indices,
                                      Index per_row, Sum* table, WideRows<T>* wide) {
  with_constant<narrow - 1>(width, [&](auto size) {
    Index left = per_row;
    for (const Index row : indices) {
      if (row >= 0 && (wide == nullptr || !wide->add(row, values, 0, size))) {
        for (Index i = 0; i < size; ++i) table[row * size + i] += values[i];
      }
      if (--left > 0) continue;
      left = per_row;
      values += size;
    }
  });
}

// Each thread reads every index and keeps to its own columns, so an element has one
// writer and sums in the same order however many threads there are.
template <class T>
void scatter(const T* values, Index width, std::span<const Index> indices, Index per_row, T* table,
             Index rows) {
  const Index lookups = std::ssize(indices);
  if (std::is_same_v<T, float> && width < narrow && lookups > std::max(most_narrow_terms, rows)) {
    // Widening the whole table costs less than finding its frequent rows.
    Tensor wide_table = empty({rows * width}, DType::f64);
    auto* sums = output<double>(wide_table);
    std::copy_n(table, rows * width, sums);
    scatter_narrow_rows<T>(values, width, indices, per_row, sums, nullptr);
    std::transform(sums, sums + rows * width, table,
                   [](double sum) { return static_cast<T>(sum); });
    return;
  }
  WideRows<T> wide(table, width, indices);
  if (width < narrow) {
    scatter_narrow_rows(values, width, indices, per_row, table, wide.empty() ? nullptr : &wide);
  } else {
    const Index shares = lookups * width > 8 * element_grain ? threads() : 1;
    parallel_for(width, round_up(ceil_div(width, shares), 16), [&](Index first, Index last) {
      scatter_rows(values, width, indices, per_row, first, last, table, wide);
    });
  }
  wide.copy_to(table);
}

struct HostEmbedding final : EmbeddingKernels {
  void hash(const Tensor& keys, std::uint32_t salt, Tensor& hashes) const override {
    auto* out = output<std::uint32_t>(hashes);
    parallel_for(keys.size(), row_grain(4), [&](Index begin, Index end) {
      for (Index n = begin; n < end; ++n) {
        std::copy_n(murmur3_128(input<std::uint64_t>(keys)[n], salt).data(), 4, out + 4 * n);
      }
    });
  }

  void hash_rows(const Tensor& keys, Index column, std::uint32_t salt, Index rows,
                 Tensor& indices) const override {
    const std::uint64_t* first_key = input<std::uint64_t>(keys) + column;
    const Index stride = keys.shape(1);
    auto* out = output<Index>(indices);
    parallel_for(keys.shape(0), row_grain(64), [&](Index begin, Index end) {
      for (Index n = begin; n < end; ++n) {
        const auto hashes = murmur3_128(first_key[n * stride], salt);
        for (Index k = 0; k < 4; ++k) out[4 * n + k] = hashes[k] % static_cast<std::uint32_t>(rows);
      }
    });
  }

  void ngrams(Index n, const Tensor& keys, Tensor& hashes) const override {
    auto* out = output<std::uint64_t>(hashes);
    parallel_for(hashes.size(), row_grain(n), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) out[i] = murmur2_64(input<std::uint64_t>(keys) + i, n);
    });
  }

  void gather_add(const Tensor& table, const Tensor& indices, Into y) const override {
    check_range(indices, table.shape(0));
    const Index width = table.shape(1);
    const Index per_row = indices.shape(1);
    with_real_type(table.dtype(), [&]<class T>(T) {
      if (per_row > most_narrow_terms) {
        const Sink<T> sink(y);
        return run_tasks(indices.shape(0), [&](Index n) {
          gather_long_row(input<T>(table), width, input<Index>(indices) + n * per_row, per_row,
                          sink + n * width);
        });
      }
      const Outlet<T> outlet(y, width);
      parallel_for(indices.shape(0), row_grain(width), [&](Index begin, Index end) {
        (outlet + begin * width).write([&](auto store) {
          gather_rows(input<T>(table), width, input<Index>(indices) + begin * per_row, per_row,
                      end - begin, store);
        });
        outlet.flush();
      });
    });
  }

  void scatter_add(const Tensor& values, const Tensor& indices, Into table) const override {
    check_range(indices, table.tensor->shape(0));
    clear_unless_adding(table);
    if (values.size() == 0) return;
    with_real_type(values.dtype(), [&]<class T>(T) {
      scatter(input<T>(values), values.shape(1), indices.values<Index>(), indices.shape(1),
              output<T>(*table.tensor), table.tensor->shape(0));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(EmbeddingKernels, HostEmbedding)
