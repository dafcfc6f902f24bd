#include "kernels/position.hpp"

#include <cmath>

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/position.cpp"
#include <hwy/foreach_target.h>

#include "cpu/sequences.hpp"
#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// One position follows from the last by a rotation, in float64, which spares a sine and a cosine
// per element. Each run starts afresh, so rounding does not build up.
constexpr Index run_rows = 64;

/// Fills `rows` rows of `table` with the encoding of `first` and the positions after it.
template <class T>
void encode_run(Index first, Index rows, Index width, double period, T* table) {
  const Index pairs = std::max<Index>(1, width / 2);
  Tensor scratch = empty({4, pairs}, DType::f64);
  auto* sines = output<double>(scratch);
  double* cosines = sines + pairs;
  double* step_sines = cosines + pairs;
  double* step_cosines = step_sines + pairs;
  for (Index pair = 0; pair < pairs; ++pair) {
    const double wave =
        std::pow(period, static_cast<double>(4 * pair) / static_cast<double>(width));
    sines[pair] = std::sin(static_cast<double>(first) / wave);
    cosines[pair] = std::cos(static_cast<double>(first) / wave);
    step_sines[pair] = std::sin(1 / wave);
    step_cosines[pair] = std::cos(1 / wave);
  }
  for (T* row = table; row < table + rows * width; row += width) {
    for (Index pair = 0; pair < width / 2; ++pair) {
      row[2 * pair] = static_cast<T>(sines[pair]);
      row[2 * pair + 1] = static_cast<T>(cosines[pair]);
    }
    if (width % 2 == 1) row[width - 1] = static_cast<T>(sines[pairs - 1]);
    for_lanes<double>(pairs, [&](auto at) {
      const Vec<double> sine = at.load(sines);
      const Vec<double> cosine = at.load(cosines);
      at.store(sines, sine * at.load(step_cosines) + cosine * at.load(step_sines));
      at.store(cosines, cosine * at.load(step_cosines) - sine * at.load(step_sines));
    });
  }
}

template <class T>
void add_encoding(const T* x, Index width, const PositionOptions& options, const Layout& layout,
                  T* y) {
  Tensor longest = empty({layout.max_length(), width}, dtype_of<T>);
  T* table = output<T>(longest);
  parallel_for(layout.max_length(), run_rows, [&](Index begin, Index end) {
    encode_run(options.first + begin, end - begin, width, options.period, table + begin * width);
  });
  parallel_for(layout.rows(), row_grain(width), [&](Index begin, Index end) {
    SequenceCursor cursor(layout, begin);
    for (Index row = begin; row < end; ++row) {
      const T* encoding = table + (row - cursor.sequence_of(row).begin) * width;
      for_lanes<T>(width, [&](auto at) {
        const Vec<T> base = x != nullptr ? at.load(x + row * width) : Vec<T>();
        at.store(y + row * width, base + at.load(encoding));
      });
    }
  });
}

struct HostPosition final : PositionKernels {
  void add_positions(const Tensor& x, const PositionOptions& options, const Layout& layout,
                     Tensor& y) const override {
    if (y.size() == 0) return;
    with_real_type(y.dtype(), [&]<class T>(T) {
      add_encoding(x.defined() ? input<T>(x) : nullptr, y.shape(1), options, layout, output<T>(y));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(PositionKernels, HostPosition)
