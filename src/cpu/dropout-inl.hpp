// A dropout mask, a vector at a time.

#include "cpu/simd-inl.hpp"
#include "kernels/dropout.hpp"

#if defined(AUTODIFF_DROPOUT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_DROPOUT_INL
#undef AUTODIFF_DROPOUT_INL
#else
#define AUTODIFF_DROPOUT_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// DropoutMask::bits for the positions of one vector, as factors.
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

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
