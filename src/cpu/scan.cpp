#include "kernels/scan.hpp"

#include <array>
#include <utility>

#include "core/access.hpp"
#include "cpu/line_pieces.hpp"
#include "kernels/wrapping.hpp"

namespace autodiff {
namespace {

/// `next(carry, at)` takes in an element. Its result is the carry after that if `Inclusive`, and
/// otherwise the one before.
template <bool Inclusive, class T, class Next>
void scan_lines(Around sizes, bool reverse, Carry<T> start, T* y, Next next) {
  const auto advance = [=](Carry<T>& carry, Index at) {
    const Carry<T> before = std::exchange(carry, next(carry, at));
    y[at] = static_cast<T>(Inclusive ? carry : before);
  };
  const Index size = sizes.size;
  const Index inner = sizes.inner;
  const Index step = reverse ? -inner : inner;
  const Index first = reverse ? (size - 1) * inner : 0;
  // Each step of a line waits for the last, so several lines take their steps together.
  const auto scan_together = [=](auto lines, Index at, Index apart) {
    std::array<Carry<T>, lines> carries;
    carries.fill(start);
    for (Index k = 0; k < size; ++k, at += step) {
      for (Index n = 0; n < lines; ++n) advance(carries[n], at + n * apart);
    }
  };
  if (inner < 8) {
    return parallel_for(sizes.outer, 2 * row_grain(size * inner), [=](Index begin, Index end) {
      const Index apart = size * inner;
      for (Index i = first; i < first + inner; ++i) {
        Index o = begin;
        for (; o + 2 <= end; o += 2) {
          scan_together(std::integral_constant<Index, 2>(), o * apart + i, apart);
        }
        if (o < end) scan_together(std::integral_constant<Index, 1>(), o * apart + i, 0);
      }
    });
  }
  constexpr Index width = 1024;
  for_line_pieces(sizes.outer, inner, width, size, [=](Positions outer, Positions columns) {
    const Index count = columns.end - columns.begin;
    std::array<Carry<T>, width> carries;
    for (Index o = outer.begin; o < outer.end; ++o) {
      std::fill_n(carries.begin(), count, start);
      for (Index k = 0, at = o * size * inner + first + columns.begin; k < size; ++k, at += step) {
        for (Index i = 0; i < count; ++i) advance(carries[i], at + i);
      }
    }
  });
}

template <class T>
void scan_as(const Tensor& factors, const Tensor& terms, Around sizes, bool reverse, Tensor& y) {
  const T* a = factors.defined() ? input<T>(factors) : nullptr;
  const T* b = terms.defined() ? input<T>(terms) : nullptr;
  T* out = output<T>(y);
  if (!factors.defined()) {
    scan_lines<true>(sizes, reverse, 0, out,
                     [=](Carry<T> carry, Index at) { return carry + b[at]; });
  } else if (!terms.defined()) {
    scan_lines<false>(sizes, reverse, 1, out,
                      [=](Carry<T> carry, Index at) { return carry * a[at]; });
  } else {
    scan_lines<false>(sizes, reverse, 0, out,
                      [=](Carry<T> carry, Index at) { return carry * a[at] + b[at]; });
  }
}

struct HostScan final : ScanKernels {
  void scan(const Tensor& factors, const Tensor& terms, Around sizes, bool reverse,
            Tensor& y) const override {
    if (!is_real(y.dtype())) return scan_as<std::uint64_t>(factors, terms, sizes, reverse, y);
    with_real_type(y.dtype(), [&]<class T>(T) { scan_as<T>(factors, terms, sizes, reverse, y); });
  }
};

}  // namespace

const ScanKernels& ScanKernels::host() {
  static const HostScan implementation;
  return implementation;
}

}  // namespace autodiff
