#include "kernels/logic.hpp"

#include <cmath>

#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/logic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/elementwise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

// The compiler vectorises these loops, if it sees bool as a byte and no branch.
using Byte = std::uint8_t;

template <class T>
using Plain = std::conditional_t<std::is_same_v<T, bool>, Byte, T>;

template <class T>
HWY_NOINLINE void compare_elements(Comparison op, Index count, Byte* HWY_RESTRICT y, const T* a,
                                   const T* b) {
  const auto each = [&](const auto& holds) {
    for (Index i = 0; i < count; ++i) y[i] = holds(a[i], b[i]);
  };
  switch (op) {
    case Comparison::equal: return each([](T p, T q) { return p == q; });
    case Comparison::not_equal: return each([](T p, T q) { return p != q; });
    case Comparison::less: return each([](T p, T q) { return p < q; });
    case Comparison::less_equal: return each([](T p, T q) { return p <= q; });
    case Comparison::same:
      return each([](T p, T q) { return p == q || (std::isnan(p) && std::isnan(q)); });
  }
}

template <class T>
HWY_NOINLINE void choose(Index count, Sink<T> y, const Byte* condition, const T* a, const T* b) {
  for (Index i = 0; i < count; ++i) {
    const T yes = a[i];
    const T no = b[i];
    y.data[i] = condition[i] != 0 ? yes : no;
  }
}

template <class T>
HWY_NOINLINE void keep(bool wanted, Index count, Sink<T> y, const Byte* condition, const T* x) {
  const typename Vec<T>::Tag tag;
  const hn::Rebind<Byte, decltype(tag)> bytes;
  const hn::Rebind<std::int32_t, decltype(tag)> integers;
  const Vec<T> kept = wanted ? 1 : 0;
  for_lanes<T>(count, [&]<bool Full>(Lanes<T, Full> at) {
    std::array<Byte, Vec<T>::lanes> last{};
    if (!Full) std::copy_n(condition + at.index, std::min(at.count, Vec<T>::lanes), last.begin());
    const auto flags =
        hn::PromoteTo(integers, hn::LoadU(bytes, Full ? condition + at.index : last.data()));
    if constexpr (std::is_same_v<T, float>) {
      at.store(y, select(equal(Vec<T>(hn::ConvertTo(tag, flags)), kept), at.load(x), Vec<T>()));
    } else {
      at.store(y, select(equal(Vec<T>(hn::PromoteTo(tag, flags)), kept), at.load(x), Vec<T>()));
    }
  });
}

template <class T>
void logic_step(const StepSettings& settings, Index count, void* y, const void* a, const void* b,
                const void* c) {
  if (settings.function->action == Action::compare) {
    return compare_elements(static_cast<Comparison>(settings.function->code), count,
                            static_cast<Byte*>(y), static_cast<const T*>(a),
                            static_cast<const T*>(b));
  }
  choose(count, Sink<T>(static_cast<T*>(y), Write::overwrite), static_cast<const Byte*>(a),
         static_cast<const T*>(b), static_cast<const T*>(c));
}

struct HostLogic final : LogicKernels, StepLoops {
  [[nodiscard]] StepLoop loop(const ElementFunction& function) const override {
    return with_any_type(function.from, []<class T>(T) { return &logic_step<Plain<T>>; });
  }

  void compare(Comparison op, const Tensor& a, const Tensor& b, Tensor& y) const override {
    with_any_type(a.dtype(), [&]<class Element>(Element) {
      using T = Plain<Element>;
      const auto kernel = [op](Index count, Sink<Byte> to, const T* p, const T* q) {
        compare_elements(op, count, to.data, p, q);
      };
      map_elements<Byte, T, T>(kernel, overwrite(y), a, b);
    });
  }

  void where(const Tensor& condition, const Tensor& a, const Tensor& b, Tensor& y) const override {
    with_any_type(a.dtype(), [&]<class Element>(Element) {
      using T = Plain<Element>;
      map_elements<T, Byte, T, T>(&choose<T>, overwrite(y), condition, a, b);
    });
  }

  void mask(const Tensor& condition, bool wanted, const Tensor& x, Into y) const override {
    with_real_type(x.dtype(), [&]<class T>(T) {
      const auto kernel = [wanted](Index count, Sink<T> to, const Byte* flags, const T* from) {
        keep(wanted, count, to, flags, from);
      };
      map_elements<T, Byte, T>(kernel, y, condition, x);
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(LogicKernels, HostLogic)
