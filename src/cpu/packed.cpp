#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "core/weight_cache.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/packed.cpp"
#include <hwy/foreach_target.h>

#include "cpu/int8-inl.hpp"
#include "cpu/packed-inl.hpp"
#include "cpu/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
template <class T>
constexpr Index square_side = 1;

template <class T>
HWY_INLINE void put_squares(const T* const* columns, Index k, T* to, Index /*width*/) {
  *to = columns[0][k];
}
#else
/// The elements in 128 bits, within which shuffles are cheap.
template <class T>
constexpr Index square_side = 16 / sizeof(T);

/// 128 bits from each of the columns 0, `square_side`, 2 * `square_side` and so on.
template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const T* const* columns, Index k) {
  constexpr Index lanes = hn::MaxLanes(Tag());
  if constexpr (lanes == square_side<T>) {
    return hn::LoadU(tag, columns[0] + k);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, columns + lanes / 2, k),
                       load_blocks(half, columns, k));
  }
}

/// `square_side` rows of one vector, from the columns' elements k and on.
template <class T>
HWY_INLINE void put_squares(const T* const* columns, Index k, T* to, Index width) {
  constexpr Index side = square_side<T>;
  const typename Vec<T>::Tag tag;
  std::array<Vec<T>, side> rows;
  HWY_UNROLL(4)
  for (Index i = 0; i < side; ++i) rows[i] = load_blocks(tag, columns + i, k);
  HWY_UNROLL(2)
  for (Index round = 1; round < side; round *= 2) {
    const auto old = rows;
    HWY_UNROLL(2)
    for (Index i = 0; i < side / 2; ++i) {
      rows[2 * i] = hn::InterleaveLower(tag, old[i].raw, old[i + side / 2].raw);
      rows[2 * i + 1] = hn::InterleaveUpper(tag, old[i].raw, old[i + side / 2].raw);
    }
  }
  HWY_UNROLL(4)
  for (Index i = 0; i < side; ++i) rows[i].store(to + i * width);
}
#endif

/// One vector's width of a panel, from that many contiguous columns.
template <class T>
HWY_NOINLINE void put_vector_of_columns(const std::array<const T*, Vec<T>::lanes> columns,
                                        Index depth, T* to, Index width) {
  constexpr Index side = square_side<T>;
  constexpr Index line = 64 / sizeof(T);
  Index k = 0;
  for (; k + line <= depth; k += line) {
    for (const T* column : columns) __builtin_prefetch(column + k + 4 * line);
    HWY_UNROLL(4)
    for (Index i = k; i < k + line; i += side)
      put_squares(columns.data(), i, to + i * width, width);
  }
  for (; k < depth; k += side) {
    const Index i = std::min(k, depth - side);  // the last may overlap the one before
    put_squares(columns.data(), i, to + i * width, width);
  }
}

/// The same from `used` columns, `step` apart along the depth, and zeros after them.
template <class T>
HWY_INLINE void put_few_columns(const auto& column, Index used, Index depth, Index step, T* to,
                                Index width) {
  for (Index k = 0; k < depth; ++k) Vec<T>().store(to + k * width);
  for (Index i = 0; i < used; ++i) {
    const T* from = column(i);
    for (Index k = 0; k < depth; ++k) to[k * width + i] = from[k * step];
  }
}

/// A panel whose column i is the contiguous `column(i)`.
template <class T>
HWY_INLINE void put_panel(const auto& column, Index used, Index depth, T* panel, Index width) {
  constexpr Index lanes = Vec<T>::lanes;
  static constexpr std::array<T, Packed<T>::block_depth + lanes> zeros{};
  for (Index first = 0; first < used; first += lanes) {
    const Index count = std::min(lanes, used - first);
    if (depth < square_side<T> || 4 * count <= lanes) {
      put_few_columns([&](Index i) { return column(first + i); }, count, depth, 1, panel + first,
                      width);
      continue;
    }
    for (Index k = 0, length = 0; k < depth; k += length) {
      length = depth - k <= std::ssize(zeros) ? depth - k : Packed<T>::block_depth;
      std::array<const T*, lanes> columns;
      for (Index i = 0; i < lanes; ++i) {
        columns[i] = i < count ? column(first + i) + k : zeros.data();
      }
      put_vector_of_columns<T>(columns, length, panel + k * width + first, width);
    }
  }
}

// A few rows at a time, so that each is read in order and each panel gets whole cache lines.
template <class T>
HWY_INLINE void put_rows(const T* from, Index stride, Index depth, Index columns, T* to,
                         Index width) {
  constexpr Index lanes = Vec<T>::lanes;
  constexpr Index group = 8;
  for (Index first = 0; first < depth; first += group) {
    const Index rows = std::min(group, depth - first);
    for (Index column = 0; column < columns; column += width) {
      const T* source = from + first * stride + column;
      T* panel = to + column * depth + first * width;
      for_lanes<T>(std::min(width, columns - column), [&](auto at) {
        if (!has_avx512 && at.count < lanes) {
          return put_few_columns([&](Index i) { return source + at.index + i; }, at.count, rows,
                                 stride, panel + at.index, width);
        }
        for (Index k = 0; k < rows; ++k) {
          __builtin_prefetch(source + (k + group) * stride + at.index, 0, 2);
          at.load(source + k * stride).store(panel + k * width + at.index);
        }
      });
    }
  }
}

/// A weight, or its transpose, as a right factor.
template <class T>
Packed<T> pack_weight(const Tensor& weight, bool transposed) {
  const Strided<const T> view{input<T>(weight), weight.shape(1), 1};
  return transposed ? Packed<T>::now(view.transposed(), weight.shape(1), weight.shape(0))
                    : Packed<T>::now(view, weight.shape(0), weight.shape(1));
}

template <class T>
Packed<T> kept(const Tensor& weight, bool transposed, bool at_once) {
  static std::array<char, 2> keys;
  const auto make = [&] { return pack_weight<T>(weight, transposed).panels; };
  const void* key = &keys[transposed ? 1 : 0];
  return {at_once ? cached(weight, key, make) : cached_if_reused(weight, key, make),
          weight.shape(transposed ? 1 : 0), weight.shape(transposed ? 0 : 1)};
}

/// `put(number, panel)` writes one panel.
template <class T>
Tensor make_panels(Index depth, Index columns, FunctionRef<void(Index, T*)> put) {
  constexpr Index width = Packed<T>::panel_width;
  Tensor packed = empty({ceil_div(columns, width), depth, width}, dtype_of<T>);
  T* panels = output<T>(packed);
  parallel_for(packed.shape(0), row_grain(depth * width), [&](Index begin, Index end) {
    for (Index number = begin; number < end; ++number) put(number, panels + number * depth * width);
  });
  return packed;
}

}  // namespace

template <class T>
void Packed<T>::pack(Strided<const T> from, Index depth, Index columns, T* to, Index width,
                     Index count, Index next) {
  const Index size = depth * round_up(columns, width);
  if (count > 1 && depth * columns <= 16 && columns <= width) {  // the longest loop goes inside
    for (Index i = 0; i < count * size; i += Vec<T>::lanes) Vec<T>().store(to + i);
    for (Index k = 0; k < depth; ++k) {
      for (Index column = 0; column < columns; ++column) {
        const T* source = from.at(k, column).data;
        for (Index i = 0; i < count; ++i) to[i * size + k * width + column] = source[i * next];
      }
    }
    return;
  }
  for (; count > 0; --count, from.data += next, to += size) {
    if (from.column_step == 1 && (columns > 1 || from.row_step != 1)) {
      put_rows(from.data, from.row_step, depth, columns, to, width);
      continue;
    }
    for (Index first = 0; first < columns; first += width) {
      put_panel([&](Index i) { return from.at(0, first + i).data; },
                std::min(width, columns - first), depth, to + first * depth, width);
    }
  }
}

template <class T>
Packed<T> Packed<T>::now(Strided<const T> view, Index depth, Index columns) {
  const auto put = [&](Index number, T* panel) {
    const Index first = number * panel_width;
    pack(view.at(0, first), depth, std::min(panel_width, columns - first), panel, panel_width);
  };
  return {make_panels<T>(depth, columns, put), depth, columns};
}

template <class T>
Packed<T> Packed<T>::of(const Tensor& weight) {
  return kept<T>(weight, false, true);
}

template <class T>
Packed<T> Packed<T>::transpose_of(const Tensor& weight) {
  return kept<T>(weight, true, true);
}

template <class T>
Packed<T> Packed<T>::in_int8(const Tensor& weight, Index pieces) {
  return {int8_panels(weight, pieces), weight.shape(-1), weight.shape().with(-1, 1).size()};
}

template <class T>
Packed<T> Packed<T>::transpose_of(const Tensor& weight, bool may_round) {
  Packed rounded = may_round ? in_int8(weight) : Packed{};
  return rounded.panels.defined() ? rounded : transpose_of(weight);
}

template <class T>
Packed<T> Packed<T>::if_reused(const Tensor& source, bool transposed) {
  const Index padded =
      source.shape(transposed ? 1 : 0) * round_up(source.shape(transposed ? 0 : 1), panel_width);
  const bool is_mostly_padding = padded > std::max<Index>(2 * source.size(), 1 << 16);
  return source.size() < 256 || is_mostly_padding ? Packed{} : kept<T>(source, transposed, false);
}

template <class T>
void Packed<T>::fill_panel(Fill fill, Index number, Index depth, Index columns, T* panel) {
  const Index first = number * panel_width;
  if (columns - first < panel_width) std::fill_n(panel, depth * panel_width, T{0});
  fill(first, std::min(panel_width, columns - first), panel);
}

template <class T>
Packed<T> Packed<T>::from_panels(const Tensor& source, const void* key, Index depth, Index columns,
                                 Fill fill) {
  const auto put = [&](Index number, T* panel) { fill_panel(fill, number, depth, columns, panel); };
  return {cached(source, key, [&] { return make_panels<T>(depth, columns, put); }), depth, columns};
}

template <class T>
void Packed<T>::put_columns(FunctionRef<const T*(Index)> column, Index used, Index depth,
                            T* panel) {
  put_panel(column, used, depth, panel, panel_width);
}

template <class T>
void Packed<T>::multiply(const T* a, Index a_stride, Index rows, const T* bias, Sink<T> c,
                         Index c_stride) const {
  if constexpr (std::is_same_v<T, float>) {
    if (panels.dtype() == DType::i32) {
      return multiply_int8(
          {a, a_stride, rows, depth, columns, input<std::int32_t>(panels), bias, c, c_stride});
    }
  }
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
  if constexpr (std::is_same_v<T, float>) {
    if (panels.dtype() == DType::i32) {
      return multiply_all_int8(
          {a, depth, rows, depth, columns, input<std::int32_t>(panels), bias, c, columns});
    }
  }
  HWY_NAMESPACE::multiply<T>({.size = {rows, columns, depth},
                              .a = {a, depth, 1},
                              .c = {c.data, columns, 1},
                              .write = c.add ? Write::add : Write::overwrite,
                              .bias = bias,
                              .panels = input<T>(panels)});
}

template struct Packed<float>;
template struct Packed<double>;

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
