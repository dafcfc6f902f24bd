#include "kernels/loss.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loss.cpp"
#include <hwy/foreach_target.h>

#include "cpu/row_totals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

#include "kernels/formulas/losses-inl.hpp"

/// Returns the sum of the losses, and stores each one unless `each` is null.
template <class T, class Formula>
HWY_NOINLINE double element_losses(Formula formula, const T* a, const T* b, Index begin, Index end,
                                   T* each) {
  return sum_terms<T>(end - begin, [&](auto at) {
    const Vec<T> loss = formula.value(at.load(a + begin), at.load(b + begin));
    if (each != nullptr) at.store(each + begin, loss);
    return loss;
  });
}

/// The gradient that arrives at each loss: its own, or a share of a reduced one.
template <class T>
struct Arriving {
  Arriving(const Tensor& dy, Reduction reduction, Index count) {
    if (reduction == Reduction::none) {
      each = input<T>(dy);
    } else {
      shared = static_cast<T>(*input<T>(dy) * reduction_scale(reduction, count));
    }
  }

  T operator[](Index position) const { return each != nullptr ? each[position] : shared; }
  HWY_INLINE Vec<T> load(auto at) const { return each != nullptr ? at.load(each) : Vec<T>(shared); }

  const T* each = nullptr;
  T shared = 0;
};

template <class T, class Slope>
HWY_NOINLINE void element_gradients(Slope slope, Arriving<T> dy, const T* a, const T* b,
                                    Index begin, Index end, Sink<T> sink) {
  for_lanes<T>(end - begin, [&](auto step) {
    const auto at = moved(step, begin);
    at.store(sink, dy.load(at) * slope(at.load(a), at.load(b)));
  });
}

/// A row as a unit vector: x * scale * inverse_norm. The scale, which brings its largest element to
/// 1, keeps the squares from overflowing or vanishing. A row of zeros stays zeros.
template <class T>
struct Direction {
  HWY_INLINE Direction(const T* row, Index width) : x(row) {
    Vec<T> largest = std::numeric_limits<T>::min();
    for_lanes<T>(width, [&](auto at) { largest = at_least(largest, abs(at.load(x))); });
    scale = 1 / largest.max();
    const double squares = sum_terms<T>(width, [&](auto at) { return scaled(at) * scaled(at); });
    inverse_norm = squares == 0 ? 0 : static_cast<T>(1 / std::sqrt(squares));
  }

  HWY_INLINE Vec<T> scaled(auto at) const { return at.load(x) * scale; }
  HWY_INLINE Vec<T> unit(auto at) const { return scaled(at) * inverse_norm; }

  const T* x;
  T scale;
  T inverse_norm;
};

template <class T>
HWY_INLINE T cosine_of(const Direction<T>& a, const Direction<T>& b, Index width) {
  const double dot = sum_terms<T>(width, [&](auto at) { return a.unit(at) * b.unit(at); });
  return static_cast<T>(std::clamp(dot, -1.0, 1.0));
}

/// d cos / da = (unit(b) - cos unit(a)) / |a|.
template <class T>
HWY_INLINE void put_cosine_gradient(const Direction<T>& a, const Direction<T>& b, Index width,
                                    T cosine, T dy, Sink<T> da) {
  const T factor = dy * a.inverse_norm;
  for_lanes<T>(
      width, [&](auto at) { at.store(da, (b.unit(at) - cosine * a.unit(at)) * factor * a.scale); });
}

struct HostLoss final : LossKernels {
  void element_loss(const FormulaCall& call, const Tensor& a, const Tensor& b, Reduction reduction,
                    Tensor& loss) const override {
    with_real_type(a.dtype(), [&]<class T>(T) {
      T* out = output<T>(loss);
      T* each = reduction == Reduction::none ? out : nullptr;
      call.visit(ElementLosses(), [&](auto formula) {
        const double sum = parallel_sum(a.size(), element_grain, [&](Index begin, Index end) {
          return element_losses(formula, input<T>(a), input<T>(b), begin, end, each);
        });
        if (reduction != Reduction::none)
          *out = static_cast<T>(sum * reduction_scale(reduction, a.size()));
      });
    });
  }

  void backprop_element_loss(const FormulaCall& call, const Tensor& dy, const Tensor& a,
                             const Tensor& b, Reduction reduction, Into da,
                             Into db) const override {
    with_real_type(a.dtype(), [&]<class T>(T) {
      const Arriving<T> arriving(dy, reduction, a.size());
      const auto put = [&](Sink<T> sink, auto slope) {
        if (!sink) return;
        parallel_for(a.size(), element_grain, [&](Index begin, Index end) {
          element_gradients(slope, arriving, input<T>(a), input<T>(b), begin, end, sink);
        });
      };
      call.visit(ElementLosses(), [&](auto formula) {
        put(Sink<T>(da), [=](auto u, auto v) { return formula.slope_a(u, v); });
        put(Sink<T>(db), [=](auto u, auto v) { return formula.slope_b(u, v); });
      });
    });
  }

  void cosine(const Tensor& a, const Tensor& b, CosineForm form, Tensor& y) const override {
    with_real_type(a.dtype(), [&]<class T>(T) {
      const Index rows = a.shape(0);
      const Index width = a.shape(1);
      const bool reduced = form.reduction != Reduction::none;
      T* out = output<T>(y);
      const double total = parallel_sum(rows, row_grain(width), [&](Index begin, Index end) {
        double sum = 0;
        for (Index row = begin; row < end; ++row) {
          const T cosine = cosine_of<T>({input<T>(a) + row * width, width},
                                        {input<T>(b) + row * width, width}, width);
          const T value = form.distance ? 1 - cosine : cosine;
          if (!reduced) out[row] = value;
          sum += value;
        }
        return sum;
      });
      if (reduced) *out = static_cast<T>(total * reduction_scale(form.reduction, rows));
    });
  }

  void backprop_cosine(const Tensor& dy, const Tensor& a, const Tensor& b, CosineForm form, Into da,
                       Into db) const override {
    with_real_type(a.dtype(), [&]<class T>(T) {
      const Index width = a.shape(1);
      const Arriving<T> arriving(dy, form.reduction, a.shape(0));
      const Sink<T> sink_a(da);
      const Sink<T> sink_b(db);
      parallel_for(a.shape(0), row_grain(width), [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          const Direction<T> u(input<T>(a) + row * width, width);
          const Direction<T> v(input<T>(b) + row * width, width);
          const T cosine = cosine_of(u, v, width);
          const T dcosine = form.distance ? -arriving[row] : arriving[row];
          if (sink_a) put_cosine_gradient(u, v, width, cosine, dcosine, sink_a + row * width);
          if (sink_b) put_cosine_gradient(v, u, width, cosine, dcosine, sink_b + row * width);
        }
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(LossKernels, HostLoss)
