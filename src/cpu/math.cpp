#include "kernels/math.hpp"

#include "cpu/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/math.cpp"
#include <hwy/foreach_target.h>

#include "cpu/calculator-inl.hpp"
#include "cpu/elementwise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "kernels/formulas/math-inl.hpp"

// For whole vectors only, so that each formula is compiled just once for each type.
template <class T, class Formula, class... Operands>
HWY_NOINLINE void put_vectors(Formula formula, Index count, T* y, const Operands*... x) {
  for (Index i = 0; i < count; i += Vec<T>::lanes)
    formula.value(Vec<T>::load(x + i)...).store(y + i);
}

template <class List, class T, class... Operands>
HWY_NOINLINE void put_results(const FormulaCall& call, Index count, T* y, const Operands*... x) {
  const auto put = [&](Index size, T* to, const Operands*... from) {
    call.visit(List(), [&](auto formula) { put_vectors(formula, size, to, from...); });
  };
  const Lanes<T, false> last{count - count % Vec<T>::lanes, count % Vec<T>::lanes};
  if (last.index > 0) put(last.index, y, x...);
  if (last.count == 0) return;
  std::array<T, Vec<T>::lanes> results;
  put(Vec<T>::lanes, results.data(), lanes_of(last.load_filled(x)).data()...);
  last.store(y, Vec<T>::load(results.data()));
}

template <class T>
void math_step(const StepSettings& settings, Index count, void* y, const void* a, const void* b,
               const void* /*c*/) {
  const FormulaCall& call = settings.function->formula;
  const auto* first = static_cast<const T*>(a);
  if (settings.function->action == Action::math) {
    return put_results<MathFunctions>(call, count, static_cast<T*>(y), first);
  }
  put_results<PairFunctions>(call, count, static_cast<T*>(y), first, static_cast<const T*>(b));
}

struct HostMath final : MathKernels, StepLoops {
  [[nodiscard]] StepLoop loop(const ElementFunction& function) const override {
    return by_real_type<StepLoop>(function.to, math_step<float>, math_step<double>);
  }

  void evaluate(const FormulaCall& call, const Tensor& x, Tensor& y) const override {
    with_real_type(y.dtype(), [&]<class T>(T) {
      const auto kernel = [&](Index count, Sink<T> to, const T* from) {
        put_results<MathFunctions>(call, count, to.data, from);
      };
      map_elements<T, T>(kernel, overwrite(y), x);
    });
  }

  void evaluate_pairs(const FormulaCall& call, const Tensor& a, const Tensor& b,
                      Tensor& y) const override {
    with_real_type(y.dtype(), [&]<class T>(T) {
      const auto kernel = [&](Index count, Sink<T> to, const T* left, const T* right) {
        put_results<PairFunctions>(call, count, to.data, left, right);
      };
      map_elements<T, T, T>(kernel, overwrite(y), a, b);
    });
  }

  void evaluate_integers(IntegerFunction function, const Tensor& a, const Tensor& b,
                         Tensor& y) const override {
    with_any_type(y.dtype(), [&]<class T>(T) {
      if constexpr (is_integer(dtype_of<T>)) {
        const auto kernel = [&](Index count, Sink<T> to, const T* left, const T* right) {
          for (Index i = 0; i < count; ++i) to.data[i] = of_integers(function, left[i], right[i]);
        };
        map_elements<T, T, T>(kernel, overwrite(y), a, b);
      }
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(MathKernels, HostMath)
