#include "kernels/loss.hpp"

#include "cuda/axis_loops.cuh"
#include "cuda/families.hpp"

namespace autodiff::gpu {

#include "kernels/formulas/losses-inl.hpp"

namespace {

/// A tensor for the unreduced losses: `loss` itself if there is no reduction.
Tensor room_for_losses(const Tensor& loss, Reduction reduction, Index count) {
  return reduction == Reduction::none ? loss : empty({count}, loss.dtype(), loss.device());
}

template <class T>
void reduce_losses(const Tensor& each, Reduction reduction, Tensor& loss) {
  if (reduction == Reduction::none) return;
  const T* losses = input<T>(each);
  const double scale = reduction_scale(reduction, each.size());
  T* total = output<T>(loss);
  sum_lines<double>(
      each.device(), {1, each.size(), 1}, [=] __device__(Index i) { return losses[i]; },
      [=] __device__(Index, double sum) { *total = static_cast<T>(scale * sum); });
}

/// The gradient that arrives at each loss: its own, or a share of a reduced one.
template <class T>
struct Arriving {
  Arriving(const Tensor& dy, Reduction reduction, Index count)
      : data(input<T>(dy)),
        step(reduction == Reduction::none ? 1 : 0),
        scale(static_cast<T>(reduction_scale(reduction, count))) {}

  __device__ T operator[](Index position) const { return data[position * step] * scale; }

  const T* data;
  Index step;
  T scale;
};

template <class T, class Formula>
void element_losses(Formula formula, const Tensor& a, const Tensor& b, Reduction reduction,
                    Tensor& loss) {
  Tensor each = room_for_losses(loss, reduction, a.size());
  const T* u = input<T>(a);
  const T* v = input<T>(b);
  T* losses = output<T>(each);
  for_each(a.device(), a.size(),
           [=] __device__(Index i) { losses[i] = formula.value(u[i], v[i]); });
  reduce_losses<T>(each, reduction, loss);
}

template <class T, class Formula>
void element_gradients(Formula formula, Arriving<T> dy, const Tensor& a, const Tensor& b, Into da,
                       Into db) {
  const T* u = input<T>(a);
  const T* v = input<T>(b);
  const Sink<T> du(da);
  const Sink<T> dv(db);
  for_each(a.device(), a.size(), [=] __device__(Index i) {
    if (du) du.put(i, dy[i] * formula.slope_a(u[i], v[i]));
    if (dv) dv.put(i, dy[i] * formula.slope_b(u[i], v[i]));
  });
}

/// A row as a unit vector: x scale inverse_norm. The scale, which brings its largest element to 1,
/// keeps the squares from overflowing or vanishing. A row of zeros stays zeros.
template <class T>
struct Direction {
  __device__ Direction(const AxisLoop& row, const T* values) : x(values) {
    const T largest = row.max([&](Index at) { return abs(x[at]); });
    scale = 1 / at_least(largest, std::numeric_limits<T>::min());
    const T squares = row.sum([&](Index at) { return pow(x[at] * scale, 2); });
    inverse_norm = squares == 0 ? T(0) : 1 / sqrt(squares);
  }

  [[nodiscard]] __device__ T unit(Index at) const { return x[at] * scale * inverse_norm; }

  [[nodiscard]] __device__ T cosine(const AxisLoop& row, const Direction& other) const {
    const T dot = row.sum([&](Index at) { return unit(at) * other.unit(at); });
    return at_most(at_least(dot, T(-1)), T(1));
  }

  /// dy times d cos / dx = (unit(other) - cos unit(x)) / |x|.
  [[nodiscard]] __device__ T gradient(Index at, const Direction& other, T cos, T dy) const {
    return (other.unit(at) - cos * unit(at)) * (dy * inverse_norm) * scale;
  }

  const T* x;
  T scale;
  T inverse_norm;
};

template <class T>
void row_cosines(const Tensor& a, const Tensor& b, CosineForm form, Tensor& y) {
  Tensor each = room_for_losses(y, form.reduction, a.shape(0));
  const T* u = input<T>(a);
  const T* v = input<T>(b);
  T* values = output<T>(each);
  for_each_axis_loop(a.device(), AxisLoops::rows(a.shape(0), a.shape(1)),
                     [=] __device__(const AxisLoop& row) {
                       const Direction<T> left(row, u);
                       const T cosine = left.cosine(row, {row, v});
                       if (row.leads()) values[row.number] = form.distance ? 1 - cosine : cosine;
                     });
  reduce_losses<T>(each, form.reduction, y);
}

template <class T>
void cosine_gradients(const Tensor& dy, const Tensor& a, const Tensor& b, CosineForm form, Into da,
                      Into db) {
  const Arriving<T> arriving(dy, form.reduction, a.shape(0));
  const T* u = input<T>(a);
  const T* v = input<T>(b);
  const Sink<T> du(da);
  const Sink<T> dv(db);
  for_each_axis_loop(
      a.device(), AxisLoops::rows(a.shape(0), a.shape(1)), [=] __device__(const AxisLoop& row) {
        const Direction<T> left(row, u);
        const Direction<T> right(row, v);
        const T cosine = left.cosine(row, right);
        const T dcosine = form.distance ? -arriving[row.number] : arriving[row.number];
        for (const Index at : row.places()) {
          if (du) du.put(at, left.gradient(at, right, cosine, dcosine));
          if (dv) dv.put(at, right.gradient(at, left, cosine, dcosine));
        }
      });
}

struct DeviceLoss final : LossKernels {
  void element_loss(const FormulaCall& call, const Tensor& a, const Tensor& b, Reduction reduction,
                    Tensor& loss) const override {
    call.visit(ElementLosses(), [&](auto formula) {
      with_real_type(a.dtype(),
                     [&]<class T>(T) { element_losses<T>(formula, a, b, reduction, loss); });
    });
  }

  void backprop_element_loss(const FormulaCall& call, const Tensor& dy, const Tensor& a,
                             const Tensor& b, Reduction reduction, Into da,
                             Into db) const override {
    call.visit(ElementLosses(), [&](auto formula) {
      with_real_type(a.dtype(), [&]<class T>(T) {
        element_gradients<T>(formula, {dy, reduction, a.size()}, a, b, da, db);
      });
    });
  }

  void cosine(const Tensor& a, const Tensor& b, CosineForm form, Tensor& y) const override {
    with_real_type(a.dtype(), [&]<class T>(T) { row_cosines<T>(a, b, form, y); });
  }

  void backprop_cosine(const Tensor& dy, const Tensor& a, const Tensor& b, CosineForm form, Into da,
                       Into db) const override {
    with_real_type(a.dtype(), [&]<class T>(T) { cosine_gradients<T>(dy, a, b, form, da, db); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(LossKernels, DeviceLoss)

}  // namespace autodiff::gpu
