#include "cpu/steps.hpp"

#include "core/convert.hpp"
#include "kernels/activation.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/logic.hpp"
#include "kernels/math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/steps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "kernels/formulas/binary-inl.hpp"

/// An operand that moves along with the loop.
template <class T>
struct Run {
  [[nodiscard]] HWY_INLINE Vec<T> vector(Index i) const { return Vec<T>::load(data + i); }
  [[nodiscard]] HWY_INLINE Vec<T> element(Index i) const { return data[i]; }

  const T* data;
};

/// One that stands still.
template <class T>
struct Repeated {
  [[nodiscard]] HWY_INLINE Vec<T> vector(Index /*i*/) const { return value; }
  [[nodiscard]] HWY_INLINE Vec<T> element(Index /*i*/) const { return value; }

  Vec<T> value;
};

// The last vector overlaps the one before, and is computed first, as y may be an operand.
template <class Formula, class T, class... Operands>
HWY_INLINE void put_all(Index count, T* y, Operands... x) {
  constexpr Index lanes = Vec<T>::lanes;
  if (count < lanes) {
#pragma GCC unroll 1
    for (Index i = 0; i < count; ++i) {
      y[i] = hn::GetLane(Formula::of(x.element(i)...).raw);
    }
    return;
  }
  const Index last = count - lanes;
  const Vec<T> tail = Formula::of(x.vector(last)...);
  Index i = 0;
  // The narrow vectors of older processors are not worth the code.
  for (; HWY_TARGET <= HWY_AVX2 && i + 3 * lanes < last; i += 4 * lanes) {
    const std::array values{Formula::of(x.vector(i)...), Formula::of(x.vector(i + lanes)...),
                            Formula::of(x.vector(i + 2 * lanes)...),
                            Formula::of(x.vector(i + 3 * lanes)...)};
    for (Index k = 0; k < 4; ++k) values[k].store(y + i + k * lanes);
  }
#pragma GCC unroll 1
  for (; i < last; i += lanes) Formula::of(x.vector(i)...).store(y + i);
  tail.store(y + last);
}

/// Makes a Run or a Repeated of each operand in turn.
template <class Formula, class T, class... Made>
HWY_INLINE void choose_operands(std::uint32_t repeated, Index count, T* y,
                                const std::array<const T*, 3>& x, Made... made) {
  constexpr std::size_t next = sizeof...(Made);
  if constexpr (next == Formula::operands) {
    put_all<Formula>(count, y, made...);
  } else if ((repeated >> next & 1U) != 0) {
    choose_operands<Formula>(repeated, count, y, x, made..., Repeated<T>{*x[next]});
  } else {
    choose_operands<Formula>(repeated, count, y, x, made..., Run<T>{x[next]});
  }
}

template <class Formula, class T>
void formula_loop(const StepSettings& settings, Index count, void* y, const void* a, const void* b,
                  const void* c) {
  choose_operands<Formula, T>(
      settings.repeated, count, static_cast<T*>(y),
      {static_cast<const T*>(a), static_cast<const T*>(b), static_cast<const T*>(c)});
}

struct Copy {
  static constexpr std::size_t operands = 1;
  static HWY_INLINE auto of(auto a) { return a; }
};

template <Arithmetic Op>
struct Combined {
  static constexpr std::size_t operands = 2;
  static HWY_INLINE auto of(auto a, auto b) { return combined<Op>(a, b); }
};

template <Arithmetic First, Arithmetic Then, bool Swapped>
struct Chained {
  static constexpr std::size_t operands = 3;
  static HWY_INLINE auto of(auto a, auto b, auto c) {
    const auto first = combined<First>(a, b);
    return Swapped ? combined<Then>(c, first) : combined<Then>(first, c);
  }
};

template <Partial Of>
struct Gradient {
  static constexpr std::size_t operands = Of == Partial::square ? 2 : 3;
  static HWY_INLINE auto of(auto dy, auto a) { return gradient<Of>(dy, a, a); }
  static HWY_INLINE auto of(auto dy, auto a, auto b) { return gradient<Of>(dy, a, b); }
};

template <Arithmetic First, class T>
StepLoop chained_loop(const ElementFunction& function) {
  using enum Arithmetic;
  const auto then = static_cast<Arithmetic>(function.then);
  if (then == add) return formula_loop<Chained<First, add, false>, T>;
  if (then == mul) return formula_loop<Chained<First, mul, false>, T>;
  return function.swapped ? formula_loop<Chained<First, sub, true>, T>
                          : formula_loop<Chained<First, sub, false>, T>;
}

/// In float64, as every sum is.
template <class T>
void sum_loop(const StepSettings& settings, Index count, void* y, const void* a, const void* /*b*/,
              const void* /*c*/) {
  using Wide = Vec<double>;
  const auto* x = static_cast<const T*>(a);
  const auto wide = [x](Index i) HWY_ATTR -> Wide {
    if constexpr (std::is_same_v<T, double>) {
      return Wide::load(x + i);
    } else {
      return hn::PromoteTo(Wide::Tag(), hn::LoadU(hn::Rebind<T, Wide::Tag>(), x + i));
    }
  };
  std::array<Wide, 4> sums{};
  Index i = 0;
  for (; i + 4 * Wide::lanes <= count; i += 4 * Wide::lanes) {
    for (Index k = 0; k < 4; ++k) sums[k] += wide(i + k * Wide::lanes);
  }
  for (; i + Wide::lanes <= count; i += Wide::lanes) sums[0] += wide(i);
  double total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum();
  for (; i < count; ++i) total += x[i];
  const ElementFunction& function = *settings.function;
  if (function.divisor != 1) total /= function.divisor;
  Sink<T>(static_cast<T*>(y), static_cast<Write>(function.code)).put(0, static_cast<T>(total));
}

// Bool is read and written as a byte, so that these loops are vectorised.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class From, class To>
void convert_loop(const StepSettings& settings, Index count, void* y, const void* a,
                  const void* /*b*/, const void* /*c*/) {
  const auto* x = static_cast<const Stored<From>*>(a);
  auto* to = static_cast<Stored<To>*>(y);
  if (settings.repeated != 0)
    return static_cast<void>(std::fill_n(to, count, convert_element<To>(*x)));
  for (Index i = 0; i < count; ++i) to[i] = convert_element<To>(x[i]);
}

struct HostStepLoops final : StepLoops {
  [[nodiscard]] StepLoop loop(const ElementFunction& function) const override {
    if (function.action == Action::convert || !is_real(function.to)) {
      return with_any_type(function.from, [&]<class From>(From) {
        if (function.to == function.from) return StepLoop{convert_loop<From, From>};
        return by_real_type<StepLoop>(function.to, convert_loop<From, float>,
                                      convert_loop<From, double>);
      });
    }
    return function.to == DType::f32 ? real_loop<float>(function) : real_loop<double>(function);
  }

  template <class T>
  static StepLoop real_loop(const ElementFunction& function) {
    const auto op = static_cast<Arithmetic>(function.code);
    switch (function.action) {
      case Action::arithmetic:
        return with_enumerator(op,
                               []<class Op>(Op) { return &formula_loop<Combined<Op::value>, T>; });
      case Action::partial:
        return with_enumerator(static_cast<Partial>(function.code),
                               []<class Of>(Of) { return &formula_loop<Gradient<Of::value>, T>; });
      case Action::chained:
        return op == Arithmetic::add   ? chained_loop<Arithmetic::add, T>(function)
               : op == Arithmetic::sub ? chained_loop<Arithmetic::sub, T>(function)
                                       : chained_loop<Arithmetic::mul, T>(function);
      case Action::sum: return sum_loop<T>;
      default: return formula_loop<Copy, T>;
    }
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(StepLoops, HostStepLoops)

#if HWY_ONCE
namespace autodiff {

StepLoop step_loop(const ElementFunction& function) {
  const auto from = [&](const auto& family) {
    return dynamic_cast<const StepLoops&>(family).loop(function);
  };
  switch (function.action) {
    case Action::activation:
    case Action::slope: return from(ActivationKernels::host());
    case Action::math:
    case Action::math_of_pairs: return from(MathKernels::host());
    case Action::compare:
    case Action::where: return from(LogicKernels::host());
    default: return StepLoops::host().loop(function);
  }
}

}  // namespace autodiff
#endif
