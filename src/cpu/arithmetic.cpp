#include "kernels/arithmetic.hpp"

#include "kernels/formulas/formula.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "kernels/formulas/binary-inl.hpp"

template <Arithmetic Op, class T>
void combine_reals(Index count, Sink<T> y, const T* a, const T* b) {
  for_lanes<T>(count,
               [&](auto at) { at.store(y, combined<Op>(at.load_filled(a), at.load_filled(b))); });
}

template <Partial Of, class T>
void put_gradients(Index count, Sink<T> y, const T* dy, const T* a, const T* b) {
  for_lanes<T>(count, [&](auto at) {
    at.store(y, gradient<Of>(at.load_filled(dy), at.load_filled(a), at.load_filled(b)));
  });
}

template <class T>
HWY_NOINLINE void combine_integers(Arithmetic op, Index count, T* y, const T* a, const T* b) {
  using Wrapping = std::make_unsigned_t<T>;
  const auto each = [&](const auto& formula) {
    for (Index i = 0; i < count; ++i) y[i] = static_cast<T>(formula(a[i], b[i]));
  };
  switch (op) {
    case Arithmetic::add: return each([](Wrapping p, Wrapping q) { return p + q; });
    case Arithmetic::sub: return each([](Wrapping p, Wrapping q) { return p - q; });
    case Arithmetic::mul: return each([](Wrapping p, Wrapping q) { return p * q; });
    case Arithmetic::maximum: return each([](T p, T q) { return std::max(p, q); });
    default: return each([](T p, T q) { return std::min(p, q); });
  }
}

struct HostArithmetic final : ArithmeticKernels {
  void combine(Arithmetic op, const Tensor& a, const Tensor& b, Into y) const override {
    with_any_type(a.dtype(), [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        const auto kernel =
            with_enumerator(op, []<class Op>(Op) { return &combine_reals<Op::value, T>; });
        map_elements<T, T, T>(kernel, y, a, b);
      } else if constexpr (!std::is_same_v<T, bool>) {
        strided::map({&a, &b}, overwrite(*y.tensor), [&](const strided::Tile& tile) {
          combine_integers(op, tile.count, tile.at<T>(2), tile.at<T>(0), tile.at<T>(1));
        });
      }
    });
  }

  void backprop(Partial partial, const Tensor& dy, const Tensor& a, const Tensor& b,
                Into y) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      const auto kernel =
          with_enumerator(partial, []<class Of>(Of) { return &put_gradients<Of::value, T>; });
      map_elements<T, T, T, T>(kernel, y, dy, a, b);
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(ArithmeticKernels, HostArithmetic)
