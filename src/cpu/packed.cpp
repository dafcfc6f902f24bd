#include <cstring>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "core/weight_cache.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/packed.cpp"
#include <hwy/foreach_target.h>

#include "cpu/long_sums.hpp"
#include "cpu/packed-inl.hpp"
#include "cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

/// A rectangle of the sums in `sum_outer_products`.
template <class T>
struct Share {
  const T* left;
  Index left_stride;
  Index rows;
  Index count;
  FunctionRef<const T*(Index)> right;
  Index first_column;
  Index columns;
  Sink<T> sums;
  Index sums_stride;
};

// The right factor is packed a block of rows at a time. The left is read where it lies, unless its
// stride would crowd it into a few sets of the cache: then a strip of columns is copied at a time.
template <class T>
void add_up_share(const Share<T> share) {
  constexpr Index block = 128;
  constexpr Index width = Packed<T>::panel_width;
  constexpr Index strip_width = 64 / sizeof(T);
  const bool is_crowded = share.left_stride * sizeof(T) % 1024 == 0;
  alignas(64) std::array<T, block * strip_width> strip;
  Tensor scratch = empty({ceil_div(share.columns, width), block, width}, dtype_of<T>);
  T* const packed = output<T>(scratch);
  Sink<T> sink = share.sums;
  LongSums<T> long_sums(sink.data, share.rows, share.columns, share.sums_stride);
  for (Index first = 0; first == 0 || first < share.count; first += block, sink.add = true) {
    long_sums.next_block();
    const Index used = std::min(block, share.count - first);
    for (Index k = 0; k < used; ++k) {
      const T* from = share.right(first + k) + share.first_column;
      for (Index column = 0; column < share.columns; column += width) {
        T* to = packed + column * block + k * width;
        for_lanes<T>(std::min(width, share.columns - column),
                     [&](auto at) { at.load(from + column).store(to + at.index); });
      }
    }
    const auto multiply = [&](const T* left, Index stride, Index row, Index rows) {
      for (Index column = 0; column < share.columns; column += width) {
        multiply_panel<T>({left, 1, stride, packed + column * block, width, used,
                           std::min(width, share.columns - column), nullptr,
                           sink + (row * share.sums_stride + column), share.sums_stride},
                          rows);
      }
    };
    const T* left = share.left + first * share.left_stride;
    if (!is_crowded) multiply(left, share.left_stride, 0, share.rows);
    for (Index row = 0; is_crowded && row < share.rows; row += strip_width) {
      const Index rows = std::min(strip_width, share.rows - row);
      for (Index k = 0; k < used; ++k) {
        const T* from = left + k * share.left_stride + row;
        prefetch(from + rows, 1);
        rows == strip_width ? std::memcpy(&strip[k * strip_width], from, sizeof(T) * strip_width)
                            : std::memcpy(&strip[k * strip_width], from, sizeof(T) * rows);
      }
      multiply(strip.data(), strip_width, row, rows);
    }
  }
}

}  // namespace

template <class T>
void Packed<T>::fill_panel(Fill fill, Index number, Index depth, Index columns, T* panel) {
  const Index first = number * panel_width;
  if (columns - first < panel_width) std::fill_n(panel, depth * panel_width, T{0});
  fill(first, std::min(panel_width, columns - first), panel);
}

template <class T>
Packed<T> Packed<T>::from_panels(const Tensor& source, const void* key, Index depth, Index columns,
                                 Fill fill) {
  const auto make = [&] {
    Tensor packed = empty({ceil_div(columns, panel_width), depth, panel_width}, dtype_of<T>);
    T* panels = output<T>(packed);
    parallel_for(packed.shape(0), row_grain(depth * panel_width), [&](Index begin, Index end) {
      for (Index number = begin; number < end; ++number) {
        fill_panel(fill, number, depth, columns, panels + number * depth * panel_width);
      }
    });
    return packed;
  };
  return {cached(source, key, make), depth, columns};
}

template <class T>
void Packed<T>::put_columns(FunctionRef<const T*(Index)> column, Index used, Index depth,
                            T* panel) {
  // After an optimizer step the weights are out of cache, and the processor cannot follow this many
  // streams by itself.
  std::array<const T*, panel_width> columns{};
  for (Index i = 0; i < used; ++i) {
    columns[i] = column(i);
    prefetch(columns[i], depth);
  }
  transpose([&](Index i) { return columns[i]; }, used, depth, panel, panel_width);
}

template <class T>
Packed<T> Packed<T>::transpose_of(const Tensor& weight) {
  static char key;
  const Index depth = weight.shape(1);
  return from_panels(weight, &key, depth, weight.shape(0), [&](Index first, Index used, T* panel) {
    put_columns([&](Index i) { return input<T>(weight) + (first + i) * depth; }, used, depth,
                panel);
  });
}

template <class T>
Packed<T> Packed<T>::of(const Tensor& weight) {
  static char key;
  const Index depth = weight.shape(0);
  const Index columns = weight.shape(1);
  return from_panels(weight, &key, depth, columns, [&](Index first, Index used, T* panel) {
    const T* row = input<T>(weight) + first;
    for (Index k = 0; k < depth; ++k, row += columns, panel += panel_width) {
      put_row<T>({panel, Write::overwrite}, row, used);
    }
  });
}

template <class T>
void Packed<T>::multiply(const T* a, Index a_stride, Index rows, const T* bias, Sink<T> c,
                         Index c_stride) const {
  const T* panel = input<T>(panels);
  for (Index column = 0; column < columns; column += panel_width, panel += depth * panel_width) {
    for (Index k = 0; k == 0 || k < depth; k += block_depth) {
      multiply_panel<T>({a + k, a_stride, 1, panel + k * panel_width, panel_width,
                         std::min(block_depth, depth - k), std::min(panel_width, columns - column),
                         k == 0 && bias != nullptr ? bias + column : nullptr,
                         k == 0 ? c + column : Sink<T>(c.data + column, Write::add), c_stride},
                        rows);
    }
  }
}

template <class T>
void Packed<T>::multiply_all(const T* a, Index rows, const T* bias, Sink<T> c) const {
  const Index grain = round_up(row_grain(depth * columns / 64), block_rows);
  parallel_for(rows, even_block(rows, grain), [&](Index begin, Index end) {
    multiply(a + begin * depth, depth, end - begin, bias, c + begin * columns, columns);
  });
}

template <class T>
void Packed<T>::sum_outer_products(const T* left, Index height, Index count, Index width,
                                   FunctionRef<const T*(Index)> right, Sink<T> sums) {
  if (height == 0 || width == 0) return;
  // A sum's order does not depend on its share, so the shares may suit the threads. Each packs its
  // columns of the right factor, so it needs enough rows to pay for that.
  const Index team = count * height * width > 64 * element_grain ? threads() : 1;
  Index down = std::clamp<Index>(height / 24, 1, team);
  while (team % down != 0) --down;
  const Index rows = round_up(ceil_div(height, down), tile_rows);
  const Index columns = round_up(ceil_div(width, team / down), panel_width);
  const Index across = ceil_div(width, columns);
  run_tasks(ceil_div(height, rows) * across, [&](Index task) {
    const Index row = task / across * rows;
    const Index column = task % across * columns;
    add_up_share<T>({left + row, height, std::min(rows, height - row), count, right, column,
                     std::min(columns, width - column), sums + (row * width + column), width});
  });
}

template struct Packed<float>;
template struct Packed<double>;

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
