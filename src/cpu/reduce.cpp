#include "kernels/reduce.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>

#include "cpu/chunks-inl.hpp"
#include "cpu/strided.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// Real extremes are found first and then their places, as neither pass has a branch to mispredict.
// A line that has a NaN has it for its extreme, so any NaN is a match.

template <class V>
HWY_INLINE auto matches(V value, V extreme) {
  return hn::Or(hn::Eq(value, extreme), hn::IsNaN(value));
}

template <class Tag, class T>
HWY_NOINLINE void locate_in_rows(const T* x, Index rows, Index width, const T* extremes,
                                 Index* places) {
  const Tag tag;
  constexpr Index chunk = hn::MaxLanes(Tag());
  for (Index row = 0; row < rows; ++row, x += width) {
    const auto extreme = hn::Set(tag, extremes[row]);
    const auto bits_at = [&](Index i) HWY_ATTR {
      std::array<std::uint8_t, 8> bytes{};
      hn::StoreMaskBits(tag, matches(hn::LoadU(tag, x + i), extreme), bytes.data());
      return std::uint64_t{bytes[0]} | std::uint64_t{bytes[1]} << 8;
    };
    std::uint64_t bits = 0;  // of the matches among up to 64 elements from `first` on
    Index first = 0;
    for (; bits == 0 && first < width; first += 64) {
      const Index last = std::min(first + 64, width) - chunk;
      first = std::min(first, last);
      for (Index i = first; i < last; i += chunk) bits |= bits_at(i) << (i - first);
      bits |= bits_at(last) << (last - first);
    }
    places[row] = bits != 0 ? first - 64 + std::countr_zero(bits) : 0;
  }
}

/// For `width` neighbouring columns, whose rows are `stride` apart. The last match to be noted is
/// the first, since the rows are read backwards.
template <class Tag, class T>
HWY_NOINLINE void locate_in_columns(const T* x, Index rows, Index stride, Index width,
                                    const T* extremes, Index* places) {
  const Tag tag;
  const hn::RebindToSigned<Tag> counter;
  using Place = hn::TFromD<decltype(counter)>;
  constexpr Index chunk = hn::MaxLanes(Tag());
  constexpr Index band = 16;  // rows that are searched in registers
  std::fill_n(places, width, 0);
  for (Index end = rows; end > 0; end -= band) {
    const Index begin = std::max<Index>(0, end - band);
    for (Index next = 0; next < width; next += chunk) {
      const Index i = std::min(next, width - chunk);
      const auto extreme = hn::LoadU(tag, extremes + i);
      auto found = hn::Set(counter, -1);
      for (Index row = end - 1; row >= begin; --row) {
        const auto match = matches(hn::LoadU(tag, x + row * stride + i), extreme);
        found = hn::IfThenElse(hn::RebindMask(counter, match),
                               hn::Set(counter, static_cast<Place>(row - begin)), found);
      }
      std::array<Place, chunk> lanes;
      hn::StoreU(found, counter, lanes.data());
      for (Index k = 0; k < chunk; ++k) {
        places[i + k] = lanes[k] < 0 ? places[i + k] : begin + lanes[k];
      }
    }
  }
}

template <class T>
void locate(const T* x, Around sizes, const T* extremes, Index* places) {
  if (sizes.inner == 1) {
    return parallel_for(sizes.outer, row_grain(sizes.size), [&](Index begin, Index end) {
      with_chunk<T>(sizes.size, [&]<class Tag>(Tag) {
        locate_in_rows<Tag>(x + begin * sizes.size, end - begin, sizes.size, extremes + begin,
                            places + begin);
      });
    });
  }
  constexpr Index strip = 1024;
  const Index strips = ceil_div(sizes.inner, strip);
  const Index grain = row_grain(sizes.size * std::min(strip, sizes.inner));
  parallel_for(sizes.outer * strips, grain, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Index outer = strips == 1 ? task : task / strips;
      const Index column = (task - outer * strips) * strip;
      const Index width = std::min(strip, sizes.inner - column);
      const Index result = outer * sizes.inner + column;
      with_chunk<T>(width, [&]<class Tag>(Tag) {
        locate_in_columns<Tag>(x + outer * sizes.size * sizes.inner + column, sizes.size,
                               sizes.inner, width, extremes + result, places + result);
      });
    }
  });
}

template <class T>
void find_whole_extremes(Extreme which, const T* x, Around sizes, T* extremes, Index* places) {
  parallel_for(sizes.outer * sizes.inner, row_grain(sizes.size), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const T* line = x + i / sizes.inner * sizes.size * sizes.inner + i % sizes.inner;
      Index place = 0;
      T best = line[0];
      for (Index k = 1; k < sizes.size; ++k) {
        const T value = line[k * sizes.inner];
        if (which == Extreme::max ? value <= best : value >= best) continue;
        best = value;
        place = k;
      }
      extremes[i] = best;
      if (places != nullptr) places[i] = place;
    }
  });
}

struct HostReduce final : ReduceKernels {
  void sum(const Tensor& x, double divisor, Into y) const override {
    if (x.size() == 0) return clear_unless_adding(y);
    strided::reduce(x, x.shape(), y, y.tensor->shape(), {strided::Fold::sum, divisor});
  }

  void extreme(Extreme which, const Tensor& x, Around sizes, Tensor& values,
               Tensor& positions) const override {
    if (x.size() == 0) return;
    Index* places = positions.defined() ? output<Index>(positions) : nullptr;
    with_any_type(x.dtype(), [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        strided::reduce(x, {sizes.outer, sizes.size, sizes.inner}, overwrite(values),
                        {sizes.outer, 1, sizes.inner},
                        {which == Extreme::max ? strided::Fold::max : strided::Fold::min});
        if (places != nullptr) locate(input<T>(x), sizes, input<T>(values), places);
      } else {
        find_whole_extremes(which, input<T>(x), sizes, output<T>(values), places);
      }
    });
  }

  void add_at(const Tensor& dy, const Tensor& positions, Around sizes, Tensor& dx) const override {
    const auto* places = input<Index>(positions);
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const T* from = input<T>(dy);
      T* to = output<T>(dx);
      for (Index outer = 0; outer < sizes.outer; ++outer, to += sizes.size * sizes.inner) {
        for (Index i = 0; i < sizes.inner; ++i) to[*places++ * sizes.inner + i] += *from++;
      }
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ReduceKernels, HostReduce)
