#include "kernels/dropout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/dropout.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// DropoutMask::bits for the positions of one vector, as factors.
template <class T>
HWY_INLINE Vec<T> mask_factors(const DropoutMask& mask, std::uint64_t key, Index position) {
  const typename Vec<T>::Tag reals;
  const hn::Rebind<std::uint32_t, decltype(reals)> words;
  const hn::Rebind<std::int32_t, decltype(reals)> integers;
  const auto word = [&](auto value) { return hn::Set(words, static_cast<std::uint32_t>(value)); };
  auto z = hn::Xor(hn::Add(hn::Iota(words, 0), word(position)), word(key));
  z = hn::Mul(hn::Xor(z, hn::ShiftRight<16>(z)), word(DropoutMask::first_multiplier));
  z = hn::Xor(hn::Xor(z, hn::ShiftRight<15>(z)), word(key >> 32));
  z = hn::Mul(z, word(DropoutMask::second_multiplier));
  z = hn::Xor(z, hn::ShiftRight<16>(z));
  const auto margin =
      hn::Sub(hn::BitCast(integers, hn::ShiftRight<1>(z)), hn::Set(integers, mask.threshold));
  Vec<T> real_margin;
  if constexpr (std::is_same_v<T, float>) {
    real_margin = hn::ConvertTo(reals, margin);
  } else {
    real_margin = hn::PromoteTo(reals, margin);
  }
  return select(real_margin >= 0, Vec<T>(mask.scale), Vec<T>());
}

template <class T>
void mask_piece(const T* x, DropoutMask mask, Index begin, Index end, Sink<T> y) {
  static_assert((Index{1} << 32) % element_grain == 0, "a piece must have one key");
  const std::uint64_t key = mask.key_at(begin);
  for_lanes<T>(end - begin, [&](auto at) {
    at.store(y + begin, at.load(x + begin) * mask_factors<T>(mask, key, begin + at.index));
  });
}

struct HostDropout final : DropoutKernels {
  void apply_mask(const Tensor& x, const DropoutMask& mask, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const Sink<T> sink(y);
      parallel_for(x.size(), element_grain, [&](Index begin, Index end) {
        mask_piece(input<T>(x), mask, begin, end, sink);
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(DropoutKernels, HostDropout)
