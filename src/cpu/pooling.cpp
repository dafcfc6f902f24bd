#include "kernels/pooling.hpp"

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pooling.cpp"
#include <hwy/foreach_target.h>

#include "core/fail.hpp"
#include "cpu/column_sums-inl.hpp"
#include "cpu/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// Calls `body(sequence, first row, length)`, threaded by the average size of a sequence.
template <class Body>
void for_sequences(const Layout& layout, Index width, const Body& body) {
  const auto offsets = layout.offsets();
  const Index average = layout.rows() / std::max<Index>(1, layout.count()) + 1;
  parallel_for(layout.count(), row_grain(average * width), [&](Index begin, Index end) {
    for (Index s = begin; s < end; ++s) body(s, offsets[s], offsets[s + 1] - offsets[s]);
  });
}

// A sum can overflow although the result fits. It is then recomputed with its terms scaled down by
// a factor larger than any number of rows.
template <class T>
void divide_sums(const T* x, Index rows, Index width, T divisor, const T* sums, Sink<T> y) {
  for_lanes<T>(width, [&](auto at) {
    const Vec<T> sum = at.load(sums);
    const auto finite = abs(sum) < infinity<T>;
    if (hn::AllTrue(typename Vec<T>::Tag(), finite)) return at.store(y, sum / divisor);
    Vec<T> scaled;
    for (Index row = 0; row < rows; ++row) scaled += 0x1p-32 * at.load(x + row * width);
    at.store(y, select(finite, sum / divisor, scaled / divisor * 0x1p32));
  });
}

template <class T>
void pool_rows(Pooling kind, const T* x, Index width, const Layout& layout, T* sums, Sink<T> y) {
  for_sequences(layout, width, [&](Index s, Index first, Index length) {
    const T* rows = x + first * width;
    if (kind == Pooling::first) return put_row(y + s * width, rows, width);
    if (kind == Pooling::last) return put_row(y + s * width, rows + (length - 1) * width, width);
    sum_columns(rows, length, width, width, Sink<T>(sums + s * width, Write::overwrite));
    const Index divisor = kind == Pooling::mean ? std::max<Index>(1, length) : 1;
    divide_sums(rows, length, width, static_cast<T>(divisor), sums + s * width, y + s * width);
  });
}

template <class T>
HWY_NOINLINE void repeat_row(const T* source, Index width, T factor, Index rows, Sink<T> y) {
  for (Index row = 0; row < rows; ++row, y = y + width) {
    for_lanes<T>(width, [&](auto at) { at.store(y, factor * at.load(source)); });
  }
}

template <class T>
void unpool_rows(Pooling kind, const T* x, Index width, const Layout& layout, Sink<T> y) {
  for_sequences(layout, width, [&](Index s, Index first, Index length) {
    const T* source = x + s * width;
    const Sink<T> rows = y + first * width;
    if (kind == Pooling::first || kind == Pooling::last) {
      if (!y.add) std::fill_n(rows.data, length * width, T{0});
      return put_row(rows + (kind == Pooling::first ? 0 : length - 1) * width, source, width);
    }
    const Index divisor = kind == Pooling::mean ? std::max<Index>(1, length) : 1;
    const auto share = static_cast<T>(1 / static_cast<double>(divisor));
    parallel_for(length, row_grain(width), [&](Index begin, Index end) {
      repeat_row(source, width, share, end - begin, rows + begin * width);
    });
  });
}

// Rows go in blocks, which keeps a block in cache across the columns, and the row numbers small
// enough to count in T.
template <class T>
void column_maxima(const T* x, Index rows, Index width, T* maxima, std::int32_t* which) {
  constexpr Index block_rows = 64;
  std::copy_n(x, width, maxima);
  std::fill_n(which, width, 0);
  for (Index first = 1; first < rows; first += block_rows) {
    const Index count = std::min(block_rows, rows - first);
    for_lanes<T>(width, [&](auto at) {
      Vec<T> best = at.load(maxima);
      Vec<T> winner = -1;
      Vec<T> number;
      for (Index row = first; row < first + count; ++row, number += 1) {
        const Vec<T> candidate = at.load(x + row * width);
        const auto wins = beats(candidate, best);
        best = select(wins, candidate, best);
        winner = select(wins, number, winner);
      }
      at.store(maxima, best);
      std::array<std::int32_t, Vec<T>::lanes> winners;
      Lanes<T, true>{0, Vec<T>::lanes}.store_integers(winners.data(), winner);
      for (Index i = 0; i < Vec<T>::lanes && i < at.count; ++i) {
        std::int32_t& row = which[at.index + i];
        row = winners[i] < 0 ? row : static_cast<std::int32_t>(first) + winners[i];
      }
    });
  }
}

void check_range(const std::int32_t* which, Index width, const Layout& layout) {
  for (Index s = 0; s < layout.count(); ++s) {
    const Index length = layout.length(s);
    for (const Index row : std::span(which + s * width, width)) {
      if (row >= 0 && row < length) continue;
      fail<ValueError>("backprop_reduce_max: which is {} but sequence {} has {} rows", row, s,
                       length);
    }
  }
}

struct HostPooling final : PoolingKernels {
  void pool(Pooling kind, const Tensor& x, const Layout& layout, Into y) const override {
    Tensor sums = y.write == Write::add ? empty_like(*y.tensor) : *y.tensor;
    with_real_type(x.dtype(), [&]<class T>(T) {
      pool_rows(kind, input<T>(x), x.shape(1), layout, output<T>(sums), Sink<T>(y));
    });
  }

  void unpool(Pooling kind, const Tensor& x, const Layout& layout, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      unpool_rows(kind, input<T>(x), x.shape(1), layout, Sink<T>(y));
    });
  }

  void reduce_max(const Tensor& x, const Layout& layout, Tensor& y, Tensor& which) const override {
    const Index width = x.shape(1);
    auto* rows = output<std::int32_t>(which);
    with_real_type(x.dtype(), [&]<class T>(T) {
      T* maxima = output<T>(y);
      for_sequences(layout, width, [&](Index s, Index first, Index length) {
        column_maxima(input<T>(x) + first * width, length, width, maxima + s * width,
                      rows + s * width);
      });
    });
  }

  void backprop_reduce_max(const Tensor& dy, const Tensor& which, const Layout& layout,
                           Into dx) const override {
    const Index width = dy.shape(1);
    const auto* rows = input<std::int32_t>(which);
    check_range(rows, width, layout);
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const Sink<T> sink(dx);
      const T* gradients = input<T>(dy);
      for_sequences(layout, width, [&](Index s, Index first, Index length) {
        T* sequence = sink.data + first * width;
        if (!sink.add) std::fill_n(sequence, length * width, T{0});
        for (Index column = 0; column < width; ++column) {
          sequence[rows[s * width + column] * width + column] += gradients[s * width + column];
        }
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(PoolingKernels, HostPooling)
