// Each row of the left factor is rounded to 256 steps between its least and greatest values, with
// one step exactly at zero. Its products with the weights' integers are then exact.

#include "kernels/int8.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "autodiff/core/create.hpp"
#include "autodiff/core/runtime.hpp"
#include "core/int8_weights.hpp"
#include "core/weight_cache.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/int8.cpp"
#include <hwy/foreach_target.h>

#include "cpu/int8-inl.hpp"
#include "cpu/int8_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

constexpr Index width = int8_panel_width;

/// Rows whose bytes stay in cache while every panel passes over them.
constexpr Index block_rows = 96;

/// A sum of 255 times 64 for each of the depth must fit in 32 bits.
constexpr Index max_depth = 1 << 17;

Index words_in_panel(Index depth) { return (2 * ceil_div(depth, 8) + 2) * width; }

bool is_quicker_in_int8(const Tensor& weight) {
  return has_int8_product && int8::scales_of(weight).defined() && weight.device().is_cpu() &&
         weight.shape(-1) >= 32 && weight.shape(-1) <= max_depth &&
         weight.size() / weight.shape(-1) >= 16;
}

/// Writes one column of a panel that starts as zeros.
void put_column(std::span<const std::int8_t> integers, float scale, std::int32_t* column) {
  std::int32_t sum = 0;
  for (const std::int8_t integer : integers) sum += integer;
  for (std::size_t k = 0; k < integers.size(); k += 4, column += width) {
    std::memcpy(column, &integers[k], sizeof *column);
  }
  column[0] = std::bit_cast<std::int32_t>(scale);
  column[width] = sum;
}

Tensor pack_int8(const Tensor& weight, Index pieces) {
  const Tensor scales = int8::scales_of(weight);
  const Index depth = weight.shape(-1), columns = scales.size(), outputs = columns / pieces;
  Tensor packed = zeros({ceil_div(columns, width), words_in_panel(depth)}, DType::i32);
  auto* panels = output<std::int32_t>(packed);
  parallel_for(columns, width, [&](Index begin, Index end) {
    std::vector<std::int8_t> integers(round_up(depth, 8));
    for (Index column = begin; column < end; ++column) {
      const Index row = column % outputs * pieces + column / outputs;
      const float scale = input<float>(scales)[row];
      int8::integers_of({input<float>(weight) + row * depth, static_cast<std::size_t>(depth)},
                        scale, integers.data());
      put_column(integers, scale, panels + begin / width * packed.shape(1) + column - begin);
    }
  });
  return packed;
}

/// Writes whole vectors. A row that is not finite gets NaN for its scale.
ByteRow round_row(const float* x, Index depth, std::uint8_t* bytes) {
  using Floats = Vec<float>;
  const Floats::Tag tag;
  Floats least, greatest;
  auto has_nan = hn::FirstN(tag, 0);
  for_lanes<float>(depth, [&](auto at) {
    const Floats value = at.load(x);
    least = hn::Min(value.raw, least.raw);
    greatest = hn::Max(value.raw, greatest.raw);
    has_nan = hn::Or(has_nan, is_nan(value));
  });
  const float below = (-least).max(), scale = below / 255 + greatest.max() / 255;
  if (!hn::AllFalse(tag, has_nan) || std::isinf(scale))
    return {std::numeric_limits<float>::quiet_NaN(), 0};
  if (scale < std::numeric_limits<float>::min()) return {0, 0};
  const float inverse = 1 / scale, zero = std::nearbyint(below * inverse);
  const hn::Rebind<std::uint8_t, Floats::Tag> narrow;
  for_lanes<float>(depth, [&](auto at) {
    const auto steps = hn::NearestInt(mul_add(at.load(x), inverse, zero).raw);
    hn::StoreU(hn::DemoteTo(narrow, steps), narrow, bytes + at.index);
  });
  return {scale, static_cast<std::int32_t>(zero)};
}

bool processor_has_vnni() {
#if defined(__x86_64__)
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (has_avx512) return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (c >> 11 & 1) != 0;
  if (HWY_TARGET == HWY_AVX2)
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) != 0 && (a >> 4 & 1) != 0;
#endif
  return false;
}

using PanelKernel = void (*)(Int8Tile, Index);

/// Whether a kernel gives what a plain loop does, for every height of tile.
bool is_right(PanelKernel kernel) {
  constexpr Index most_rows = 2 * int8_tile_rows, depth = 24;
  std::vector<std::uint8_t> a(most_rows * depth);
  std::vector<std::int8_t> w(width * depth);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<std::uint8_t>(255 - i * 37);
  for (std::size_t i = 0; i < w.size(); ++i)
    w[i] = static_cast<std::int8_t>(static_cast<int>(i * 29 % 65) - 32);
  std::vector<std::int32_t> panel(words_in_panel(depth));
  for (Index j = 0; j < width; ++j)
    put_column(std::span(w).subspan(j * depth, depth), 1, &panel[j]);
  const std::vector<ByteRow> unscaled(most_rows, {1, 0});
  const std::vector<float> bias(width);
  for (Index rows = 1; rows <= most_rows; ++rows) {
    std::vector<float> c(rows * width);
    kernel({a.data(),
            depth,
            unscaled.data(),
            panel.data(),
            depth / 8,
            width,
            bias.data(),
            {c.data(), Write::overwrite},
            width,
            nullptr,
            0},
           rows);
    for (Index i = 0; i < rows * width; ++i) {
      int sum = 0;
      for (Index k = 0; k < depth; ++k) sum += a[i / width * depth + k] * w[i % width * depth + k];
      if (c[i] != static_cast<float>(sum)) return false;
    }
  }
  return true;
}

// Not every machine that tests this library has VNNI, so that kernel must first prove itself.
PanelKernel best_kernel() {
  constexpr PanelKernel with_vnni = multiply_int8_panel < HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 > ;
  static const PanelKernel kernel =
      processor_has_vnni() && is_right(with_vnni) ? with_vnni : multiply_int8_panel<false>;
  return kernel;
}

struct HostInt8 final : Int8Kernels {
  [[nodiscard]] bool takes(const Tensor& weight) const override {
    return is_quicker_in_int8(weight);
  }

  void affine(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& y) const override {
    const Tensor panels = int8_panels(weight);
    const Index depth = x.shape(1), columns = y.shape(1);
    multiply_all_int8({input<float>(x), depth, x.shape(0), depth, columns,
                       input<std::int32_t>(panels), bias.defined() ? input<float>(bias) : nullptr,
                       Sink<float>(overwrite(y)), columns});
  }
};

}  // namespace

Tensor int8_panels(const Tensor& weight, Index pieces) {
  if (!is_quicker_in_int8(weight)) return {};
  static char key;  // the weight's shape, which is part of the key, tells the pieces
  return cached(weight, &key, [&] { return pack_int8(weight, pieces); });
}

void multiply_int8(const Int8Product& p) {
  const PanelKernel kernel = best_kernel();
  const Index stride = round_up(p.depth, 16), panel_words = words_in_panel(p.depth);
  const Index steps = ceil_div(p.depth, 8);
  Tensor scratch = empty({std::min(p.rows, block_rows), stride / 4}, DType::i32);
  auto* bytes = output<std::uint8_t>(scratch);
  std::array<ByteRow, block_rows> of_rows;
  std::array<float, width> padded_bias{};
  for (Index first = 0; first < p.rows; first += block_rows) {
    const Index rows = std::min(block_rows, p.rows - first);
    for (Index row = 0; row < rows; ++row) {
      of_rows[row] = round_row(p.a + (first + row) * p.a_stride, p.depth, bytes + row * stride);
    }
    const Index fetch_step = std::min<Index>(64, 8 * width / ceil_div(rows, int8_tile_rows));
    const std::int32_t* panel = p.panels;
    for (Index column = 0; column < p.columns; column += width, panel += panel_words) {
      const Index used = std::min(width, p.columns - column);
      const bool has_whole_bias = p.bias != nullptr && used == width;
      if (p.bias != nullptr && used < width)
        std::copy_n(p.bias + column, used, padded_bias.begin());
      const bool is_last = column + width >= p.columns;
      kernel({bytes, stride, of_rows.data(), panel, steps, used,
              has_whole_bias ? p.bias + column : padded_bias.data(),
              p.c + (first * p.c_stride + column), p.c_stride,
              reinterpret_cast<const char*>(is_last ? panel : panel + panel_words),
              is_last ? 0 : fetch_step},
             rows);
    }
  }
}

// Many rows are shared out, and for a few rows the columns are.
void multiply_all_int8(const Int8Product& product) {
  const Index work = (product.rows + 8) * product.columns * product.depth;
  const Index team = std::min<Index>(threads(), work / (128 * element_grain));
  if (team <= 1 || product.rows == 0) return multiply_int8(product);
  const Index down =
      product.rows < 24 * team ? 1 : round_up(ceil_div(product.rows, block_rows), team);
  const Index height = round_up(ceil_div(product.rows, down), int8_tile_rows);
  const Index wide = round_up(ceil_div(product.columns, down == 1 ? team : 1), width);
  const Index across = ceil_div(product.columns, wide);
  run_tasks(ceil_div(product.rows, height) * across, [&](Index task) {
    const Index row = task / across * height, column = task % across * wide;
    Int8Product part = product;
    part.a += row * part.a_stride;
    part.rows = std::min(height, part.rows - row);
    part.columns = std::min(wide, part.columns - column);
    part.panels += column / width * words_in_panel(part.depth);
    if (part.bias != nullptr) part.bias += column;
    part.c = part.c + (row * part.c_stride + column);
    multiply_int8(part);
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(Int8Kernels, HostInt8)
