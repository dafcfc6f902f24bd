// The register kernel of the 8-bit product. It is for x86 only, as Highway 1.0 has no such product.

#include <cstring>

#include "cpu/tiles-inl.hpp"

#if defined(AUTODIFF_INT8_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_INT8_TILES_INL
#undef AUTODIFF_INT8_TILES_INL
#else
#define AUTODIFF_INT8_TILES_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

inline constexpr bool has_int8_product = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4;

inline constexpr Index int8_tile_rows = vector_registers == 32 ? 6 : 3;
inline constexpr Index int8_panel_width = tile_vectors * Vec<float>::lanes;

/// A row of the left factor: x = scale (byte - zero).
struct ByteRow {
  float scale;
  std::int32_t zero;
};

/// A panel is words of four weights: for each 4 of the depth, a word for every column. Two more
/// rows of words follow, with each column's scale and the sum of its integers.
struct Int8Tile {
  const std::uint8_t* a;
  Index a_stride;
  const ByteRow* a_rows;
  const std::int32_t* panel;
  Index steps;  // of 8 along the depth
  Index columns;
  const float* bias;
  Sink<float> c;
  Index c_stride;
  const char* fetch;  // moves through the next panel meanwhile
  Index fetch_step;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
using Words = hn::Vec<hn::ScalableTag<std::int32_t>>;

#if HWY_TARGET <= HWY_AVX3
#define AUTODIFF_X86(name) _mm512_##name
#elif HWY_TARGET == HWY_AVX2
#define AUTODIFF_X86(name) _mm256_##name
#else
#define AUTODIFF_X86(name) _mm_##name
#endif

/// Not Words, whose raw type has 64-bit lanes: GCC would copy each sum at every step to convert it.
using Sums = std::int32_t __attribute__((vector_size(sizeof(Words))));

/// Each word of `sums` plus the 8 products of that word's bytes in the a, unsigned, and the w.
/// By value, as GCC keeps an array in memory if asm writes to its elements.
template <bool Vnni>
HWY_INLINE Sums add_dots(Sums sums, Words a0, Words a1, Words w0, Words w1) {
  if constexpr (Vnni) {
    // In assembly, as Highway 1.0 has no target with just these instructions added.
#if HWY_TARGET <= HWY_AVX3
    asm("vpdpbusd %3, %1, %0\n\tvpdpbusd %4, %2, %0"
        : "+&v"(sums)
        : "v"(a0.raw), "v"(a1.raw), "v"(w0.raw), "v"(w1.raw));
#elif HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %3, %1, %0\n\t%{vex%} vpdpbusd %4, %2, %0"
        : "+&x"(sums)
        : "x"(a0.raw), "x"(a1.raw), "x"(w0.raw), "x"(w1.raw));
#endif
  } else {
    // A group's sum fits in 16 bits (core/int8_weights.hpp), so it is widened only once.
    const auto groups = AUTODIFF_X86(add_epi16)(AUTODIFF_X86(maddubs_epi16)(a0.raw, w0.raw),
                                                AUTODIFF_X86(maddubs_epi16)(a1.raw, w1.raw));
    sums += reinterpret_cast<Sums>(AUTODIFF_X86(madd_epi16)(groups, AUTODIFF_X86(set1_epi16)(1)));
    asm("" : "+v"(sums));  // or GCC reorders the additions, and runs out of registers
  }
  return sums;
}
#undef AUTODIFF_X86

/// `count` tiles, one below the other, from that row on.
template <bool Vnni, int Rows>
HWY_NOINLINE void multiply_int8_tiles(Int8Tile& HWY_RESTRICT tile, Index first, Index count) {
  constexpr Index lanes = Vec<float>::lanes, width = int8_panel_width;
  const hn::ScalableTag<std::int32_t> tag;
  const auto bytes_at = [&](const std::uint8_t* from) HWY_ATTR {
    std::int32_t word = 0;
    std::memcpy(&word, from, sizeof word);
    return hn::Set(tag, word);
  };
  for (Index top = first; top < first + count * Rows; top += Rows) {
    std::array<std::array<Sums, tile_vectors>, Rows> sums{};
    const std::uint8_t* a = tile.a + top * tile.a_stride;
    const std::int32_t* w = tile.panel;
    const char* fetch = tile.fetch;
    for (Index step = tile.steps; step > 0; --step, a += 8, w += 2 * width) {
      __builtin_prefetch(fetch, 0, 2);
      fetch += tile.fetch_step;
      HWY_UNROLL(6)
      for (Index row = 0; row < Rows; ++row) {
        const Words a0 = bytes_at(a + row * tile.a_stride);
        const Words a1 = bytes_at(a + row * tile.a_stride + 4);
        HWY_UNROLL(3)
        for (Index v = 0; v < tile_vectors; ++v) {
          sums[row][v] = add_dots<Vnni>(sums[row][v], a0, a1, hn::LoadU(tag, w + v * lanes),
                                        hn::LoadU(tag, w + width + v * lanes));
        }
      }
    }
    tile.fetch = fetch;

    // A whole panel's results go straight to c, and those of the last through a buffer.
    const bool is_direct = tile.columns == width && !tile.c.add;
    std::array<float, Rows * width> buffer;
    HWY_UNROLL(6)
    for (Index row = 0; row < Rows; ++row) {
      const ByteRow of_row = tile.a_rows[top + row];
      float* to = is_direct ? tile.c.data + (top + row) * tile.c_stride : &buffer[row * width];
      HWY_UNROLL(3)
      for (Index v = 0; v < tile_vectors; ++v) {
        const Vec<float> scales = hn::BitCast(Vec<float>::Tag(), hn::LoadU(tag, w + v * lanes));
        const Words offsets =
            hn::Mul(hn::LoadU(tag, w + width + v * lanes), hn::Set(tag, of_row.zero));
        const Words dots{reinterpret_cast<decltype(Words::raw)>(sums[row][v])};
        const Vec<float> exact = hn::ConvertTo(Vec<float>::Tag(), hn::Sub(dots, offsets));
        mul_add(exact * of_row.scale, scales, Vec<float>::load(tile.bias + v * lanes))
            .store(to + v * lanes);
      }
    }
    for (Index row = 0; !is_direct && row < Rows; ++row) {
      put_row(tile.c + (top + row) * tile.c_stride, &buffer[row * width], tile.columns);
    }
  }
}

/// One panel, for any number of rows. Its bias is a whole panel wide.
template <bool Vnni>
void multiply_int8_panel(Int8Tile tile, Index rows) {
  const Index whole = rows / int8_tile_rows, left = rows % int8_tile_rows;
  if (whole > 0) multiply_int8_tiles<Vnni, int8_tile_rows>(tile, 0, whole);
  if (left == 0) return;
  with_constant<int8_tile_rows - 1>(left, [&](auto height) {
    multiply_int8_tiles<Vnni, decltype(height)::value>(tile, rows - left, 1);
  });
}
#else
template <bool Vnni>
void multiply_int8_panel(Int8Tile /*tile*/, Index /*rows*/) {}  // no weight is packed for it
#endif

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
