// Highway's vectors with operators, so that kernels read as their formulas, and a loop that deals
// with the last, partial vector. Included once per instruction set, hence the toggling guard.

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "autodiff/core/into.hpp"
#include "core/access.hpp"
#include "core/parallel.hpp"
#include "cpu/export.hpp"

#undef AUTODIFF_EXPORT_KERNELS
#if HWY_ONCE
#define AUTODIFF_EXPORT_KERNELS(Family, Implementation) \
  AUTODIFF_DEFINE_INSTANCE(Family, Implementation) AUTODIFF_DEFINE_DISPATCH(Family)
#else
#define AUTODIFF_EXPORT_KERNELS(Family, Implementation) \
  AUTODIFF_DEFINE_INSTANCE(Family, Implementation)
#endif

#if defined(AUTODIFF_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_SIMD_INL
#undef AUTODIFF_SIMD_INL
#else
#define AUTODIFF_SIMD_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Highway numbers its better targets lower, so this takes in AVX3_ZEN4, AVX3_SPR and the like.
inline constexpr bool has_avx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

inline constexpr int vector_registers = has_avx512 || HWY_ARCH_ARM_A64 ? 32 : 16;

/// One register of T. Numbers convert to it, so `0.5 * x + 1` works.
template <class T>
struct Vec {
  using Tag = hn::ScalableTag<T>;
  using Raw = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;
  static constexpr Index lanes = hn::MaxLanes(Tag());

#if HWY_ARCH_ARM && HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR
  Raw raw{decltype(Raw::raw){}};  // Highway's NEON vectors have a constructor that sets nothing
#else
  Raw raw{};
#endif

  Vec() = default;  // zeros
  HWY_INLINE Vec(Raw value) : raw(value) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  HWY_INLINE Vec(Number value) : raw(hn::Set(Tag(), static_cast<T>(value))) {}

  static HWY_INLINE Vec load(const T* from) { return hn::LoadU(Tag(), from); }
  HWY_INLINE void store(T* to) const { hn::StoreU(raw, Tag(), to); }

  /// The first `count` lanes only; the others load as zero. Memory past them is not touched.
  static HWY_INLINE Vec load(const T* from, Index count) {
    if constexpr (has_avx512) return hn::MaskedLoad(hn::FirstN(Tag(), count), Tag(), from);
    std::array<T, lanes> buffer{};
    for (Index i = 0; i < lanes && i < count; ++i) buffer[i] = from[i];
    return load(buffer.data());
  }
  HWY_INLINE void store(T* to, Index count) const {
    if constexpr (has_avx512) return hn::BlendedStore(raw, hn::FirstN(Tag(), count), Tag(), to);
    std::array<T, lanes> buffer;
    store(buffer.data());
    for (Index i = 0; i < lanes && i < count; ++i) to[i] = buffer[i];
  }

  friend HWY_ATTR HWY_INLINE Vec operator+(Vec a, Vec b) { return hn::Add(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Vec operator-(Vec a, Vec b) { return hn::Sub(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Vec operator*(Vec a, Vec b) { return hn::Mul(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Vec operator/(Vec a, Vec b) {
#if HWY_TARGET == HWY_EMU128  // where newer Highways make x / 0 be 0
    for (Index i = 0; i < lanes; ++i) a.raw.raw[i] /= b.raw.raw[i];
    return a;
#else
    return hn::Div(a.raw, b.raw);
#endif
  }
  friend HWY_ATTR HWY_INLINE Vec operator-(Vec a) { return hn::Neg(a.raw); }
  HWY_INLINE Vec& operator+=(Vec other) { return *this = *this + other; }

  friend HWY_ATTR HWY_INLINE Mask operator<(Vec a, Vec b) { return hn::Lt(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Mask operator>(Vec a, Vec b) { return hn::Gt(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Mask operator<=(Vec a, Vec b) { return hn::Le(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Mask operator>=(Vec a, Vec b) { return hn::Ge(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Mask equal(Vec a, Vec b) { return hn::Eq(a.raw, b.raw); }
  friend HWY_ATTR HWY_INLINE Mask is_nan(Vec a) { return hn::IsNaN(a.raw); }

  friend HWY_ATTR HWY_INLINE Vec select(Mask condition, Vec yes, Vec no) {
    return hn::IfThenElse(condition, yes.raw, no.raw);
  }

  /// a * b + c.
  friend HWY_ATTR HWY_INLINE Vec mul_add(Vec a, Vec b, Vec c) {
    return hn::MulAdd(a.raw, b.raw, c.raw);
  }

  /// Bounds that let a NaN in `x` through.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
  // These instructions give their second operand if either is NaN.
  friend HWY_ATTR HWY_INLINE Vec at_most(Vec x, Vec bound) { return hn::Min(bound.raw, x.raw); }
  friend HWY_ATTR HWY_INLINE Vec at_least(Vec x, Vec bound) { return hn::Max(bound.raw, x.raw); }
#else
  friend HWY_ATTR HWY_INLINE Vec at_most(Vec x, Vec bound) { return select(x > bound, bound, x); }
  friend HWY_ATTR HWY_INLINE Vec at_least(Vec x, Vec bound) { return select(x < bound, bound, x); }
#endif

  /// Whether `candidate` displaces `best` as a maximum: ties stay, and the first NaN wins.
  friend HWY_ATTR HWY_INLINE Mask beats(Vec candidate, Vec best) {
    return hn::AndNot(candidate <= best, equal(best, best));
  }

  friend HWY_ATTR HWY_INLINE Vec abs(Vec a) { return hn::Abs(a.raw); }
  friend HWY_ATTR HWY_INLINE Vec sqrt(Vec a) { return hn::Sqrt(a.raw); }

  [[nodiscard]] HWY_INLINE T sum() const { return hn::GetLane(hn::SumOfLanes(Tag(), raw)); }

  /// The largest lane; unspecified if one is NaN.
  [[nodiscard]] HWY_INLINE T max() const {
#if HWY_TARGET == HWY_EMU128  // where Highway 1.0's MaxOfLanes turns -inf into a finite number
    return *std::max_element(raw.raw, raw.raw + hn::Lanes(Tag()));
#else
    return hn::GetLane(hn::MaxOfLanes(Tag(), raw));
#endif
  }
};

/// A kernel's view of an `Into`: null if the gradient is not wanted.
template <class T>
struct Sink {
  Sink(T* destination, Write mode) : data(destination), add(mode == Write::add) {}
  explicit Sink(Into into) : Sink(into ? output<T>(*into.tensor) : nullptr, into.write) {}

  explicit operator bool() const { return data != nullptr; }
  Sink operator+(Index offset) const {
    return {data + offset, add ? Write::add : Write::overwrite};
  }
  void put(Index position, T value) const { data[position] = add ? data[position] + value : value; }

  T* data;
  bool add;
};

/// One step of `for_lanes`: the elements [index, index + count) of whatever array it is given.
template <class T, bool Full>
struct Lanes {
  Index index;
  Index count;

  HWY_INLINE Vec<T> load(const T* array) const {
    return Full ? Vec<T>::load(array + index) : Vec<T>::load(array + index, count);
  }

  /// With the first element in the lanes past the end. For a formula that may be undefined at 0:
  /// those lanes then raise no floating-point flag of their own.
  HWY_INLINE Vec<T> load_filled(const T* array) const { return pad(load(array), array[index]); }

  HWY_INLINE void store(T* array, Vec<T> value) const {
    Full ? value.store(array + index) : value.store(array + index, count);
  }

  HWY_INLINE void store(Sink<T> sink, Vec<T> value) const {
    store(sink.data, sink.add ? load(sink.data) + value : value);
  }

  /// Stores whole numbers, such as positions that were counted in a Vec<T>.
  HWY_INLINE void store_integers(std::int32_t* array, Vec<T> value) const {
    const hn::Rebind<std::int32_t, typename Vec<T>::Tag> tag;
    std::array<std::int32_t, Vec<T>::lanes> buffer;
    std::int32_t* destination = Full ? array + index : buffer.data();
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::ConvertTo(tag, value.raw), tag, destination);
    } else {
      hn::StoreU(hn::DemoteTo(tag, value.raw), tag, destination);
    }
    for (Index i = 0; !Full && i < Vec<T>::lanes && i < count; ++i) array[index + i] = buffer[i];
  }

  /// `value`, with `filler` in the lanes past the end: for sums and maxima.
  [[nodiscard]] HWY_INLINE Vec<T> pad(Vec<T> value, Vec<T> filler = {}) const {
    return Full ? value : select(hn::FirstN(typename Vec<T>::Tag(), count), value, filler);
  }
};

/// The same lanes, `distance` elements further on.
template <class T, bool Full>
HWY_INLINE Lanes<T, Full> moved(Lanes<T, Full> at, Index distance) {
  return {at.index + distance, at.count};
}

/// Covers [0, size) in vectors: `for_lanes<T>(n, [&](auto at) { at.store(y, 2 * at.load(x)); })`.
template <class T, class Body>
HWY_INLINE HWY_FLATTEN void for_lanes(Index size, const Body& body) {
  constexpr Index lanes = Vec<T>::lanes;
  Index index = 0;
  for (; index + lanes <= size; index += lanes) body(Lanes<T, true>{index, lanes});
  if constexpr (lanes > 1) {
    if (index < size) body(Lanes<T, false>{index, size - index});
  }
}

/// Covers [0, size) in strips of four whole vectors, and what is left vector by vector.
/// `body(at, vectors)` gets a strip's first vector and, as a constant, how many it has. So a loop
/// down the rows of a matrix can keep a strip's sums in registers, and read whole cache lines.
template <class T, class Body>
HWY_INLINE HWY_FLATTEN void for_strips(Index size, const Body& body) {
  constexpr int vectors = 4;
  constexpr Index lanes = Vec<T>::lanes;
  Index index = 0;
  for (; index + vectors * lanes <= size; index += vectors * lanes) {
    body(Lanes<T, true>{index, lanes}, std::integral_constant<int, vectors>());
  }
  for_lanes<T>(size - index,
               [&](auto at) { body(moved(at, index), std::integral_constant<int, 1>()); });
}

/// Asks for `count` elements ahead of their use.
template <class T>
HWY_INLINE void prefetch(const T* first, Index count) {
  for (Index i = 0; i < count; i += Index{64 / sizeof(T)}) __builtin_prefetch(first + i);
}

/// Calls `body(std::integral_constant<int, value>())`, for a value from 1 to Max.
template <int Max, class Body>
HWY_INLINE void with_constant(Index value, const Body& body) {
  if constexpr (Max > 1) {
    if (value < Max) return with_constant<Max - 1>(value, body);
  }
  body(std::integral_constant<int, Max>());
}

/// Copies or adds one row.
template <class T>
HWY_INLINE void put_row(Sink<T> destination, const T* source, Index width) {
  for_lanes<T>(width, [&](auto at) { at.store(destination, at.load(source)); });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
