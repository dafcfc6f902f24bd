// The second pass of a step, which reads and writes each array once. UpdateJob has the formulas.

#include <cmath>
#include <limits>

#include "cpu/simd-inl.hpp"
#include "cpu/update_pieces.hpp"
#include "kernels/formulas/formula.hpp"

#if defined(AUTODIFF_UPDATE_STEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_UPDATE_STEP_INL
#undef AUTODIFF_UPDATE_STEP_INL
#else
#define AUTODIFF_UPDATE_STEP_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// The power of two at or below |x|.
template <class T>
HWY_INLINE Vec<T> binade(Vec<T> x) {
  return hn::And(x.raw, Vec<T>(std::numeric_limits<T>::infinity()).raw);
}

#include "kernels/formulas/dither-inl.hpp"

template <class T>
void catch_up_row(T* average, const T* weights, Index width, double row_clock, double clock) {
  if (row_clock == clock) return;
  const double factor = std::exp(clock - row_clock);
  const Vec<T> kept = factor < 0x1p-64 ? 0 : factor;  // or the product could be subnormal
  for_lanes<T>(width, [&](auto at) {
    const Vec<T> w = at.load(weights);
    at.store(average, mul_add(kept, at.load(average) - w, w));
  });
}

/// The arrays that a job writes, null where it has none.
struct UpdateOutputs {
  explicit UpdateOutputs(UpdateJob& job)
      : weights(open(job.gradient.weights)),
        m(open(job.m)),
        v(open(job.v)),
        average(open(job.average)),
        row_clocks(static_cast<double*>(open(job.row_clocks))) {}

  static void* open(Tensor& tensor) { return tensor.defined() ? output<void>(tensor) : nullptr; }

  void *weights, *m, *v, *average;
  double* row_clocks;
};

template <class T>
class Stepper {
 public:
  Stepper(const UpdateJob& job, const UpdateOutputs& outputs)
      : job_(job), outputs_(outputs), sum_(input<T>(job.gradient.sum)) {}

  void run(const UpdatePiece& piece) const {
    const GradientTerms& gradient = job_.gradient;
    const Index width = row_width(gradient);
    if (piece.listed) {
      for (Index i = piece.begin; i < piece.end; ++i) step_lazy_row(gradient.rows[i], width);
    } else if (!gradient.sparse || Limits::needs_preparing(job_)) {
      step_span(piece.begin * width, piece.end * width);
    } else {
      for (Index row = piece.begin, next = row; row < piece.end; row = next) {
        const std::uint8_t touched = gradient.row_marks[row];
        while (next < piece.end && gradient.row_marks[next] == touched) ++next;
        update(row * width, next * width, touched != 0 ? sum_ + row * width : nullptr, job_.scale);
      }
    }
  }

 private:
  using Limits = UpdateLimits<T>;

  void step_lazy_row(Index row, Index width) const {
    const Index begin = row * width;
    if (outputs_.row_clocks != nullptr) {
      catch_up_row(array(outputs_.average, begin), array(outputs_.weights, begin), width,
                   outputs_.row_clocks[row], job_.clock);
      outputs_.row_clocks[row] = job_.next_clock;
    }
    step_span(begin, begin + width);
  }

  void step_span(Index begin, Index end) const {
    if (!Limits::needs_preparing(job_)) return update(begin, end, sum_ + begin, job_.scale);
    constexpr Index block = 512;
    std::array<T, block> prepared;
    for (; begin < end; begin += block) {
      const Index count = std::min(block, end - begin);
      const T* w = array(outputs_.weights, begin);
      for (Index i = 0; i < count; ++i) {
        prepared[i] = static_cast<T>(job_.scale * (sum_[begin + i] + job_.gradient.l2 * w[i]));
      }
      for (Index i = 0; job_.noise != 0 && i < count; ++i) {
        prepared[i] += static_cast<T>(job_.rng.fork(begin + i).normal(0, job_.noise));
      }
      update(begin, begin + count, prepared.data(), 1);
    }
  }

  /// Elements [begin, end), whose gradient is `scale` times `gradient`, or zero if that is null.
  void update(Index begin, Index end, const T* gradient, double gradient_scale) const {
    dithers_weights_ || dithers_average_ ? update_as<true>(begin, end, gradient, gradient_scale)
                                         : update_as<false>(begin, end, gradient, gradient_scale);
  }

  template <bool Dithers>
  HWY_NOINLINE void update_as(Index begin, Index end, const T* gradient,
                              double gradient_scale) const {
    using V = Vec<T>;
    T* const weights = array(outputs_.weights, begin);
    T* const first = array(outputs_.m, begin);
    T* const second = array(outputs_.v, begin);
    T* const average = array(outputs_.average, begin);
    const bool adaptive = job_.adaptive;
    const V scale = gradient_scale, limit = Limits::largest_gradient;
    const V beta1 = job_.beta1, gain1 = job_.gain, beta2 = job_.beta2, gain2 = 1 - job_.beta2;
    const V descent = -job_.rate, shrink = -job_.shrink, share = job_.share;
    const V epsilon = std::max(job_.epsilon, Limits::smallest_epsilon);
    const V dither = job_.dither;
    const bool dithers_weights = Dithers && dithers_weights_;
    const bool dithers_average = Dithers && dithers_average_;

    for_lanes<T>(end - begin, [&](auto at) {
      V g;
      if (gradient != nullptr) g = at_least(at_most(scale * at.load(gradient), limit), -limit);
      V direction = g;
      if (first != nullptr) {
        const V m = mul_add(gain1, g, beta1 * at.load(first));
        direction = select(abs(m) < Limits::smallest_m, 0, m);
        at.store(first, direction);
      }
      if (second != nullptr) {
        V v = mul_add(gain2 * g, g, beta2 * at.load(second));
        v = select(v < Limits::smallest_v, 0, v);
        at.store(second, v);
        if (adaptive) direction = direction / (sqrt(v) + epsilon);
      }
      const V before = at.load(weights);
      V w = mul_add(descent, direction, before);
      w = dithers_weights ? add_dithered<T>(before, mul_add(shrink, w, descent * direction), dither)
                          : mul_add(shrink, w, w);
      at.store(weights, w);
      if (average != nullptr) {
        const V old = at.load(average);
        at.store(average, dithers_average ? add_dithered<T>(old, share * (w - old), dither)
                                          : mul_add(share, w - old, old));
      }
    });
  }

  static T* array(void* data, Index offset) {
    return data == nullptr ? nullptr : static_cast<T*>(data) + offset;
  }

  const UpdateJob& job_;
  const UpdateOutputs& outputs_;
  const T* sum_;
  bool dithers_weights_ = Limits::decays_slightly(job_);
  bool dithers_average_ = Limits::is_slight(job_.share);
};

inline void step_jobs(std::span<UpdateJob> jobs) {
  const UpdatePieces pieces(jobs, [](const GradientTerms& gradient) { return gradient.lazy; });
  const std::vector<UpdateOutputs> outputs(jobs.begin(), jobs.end());
  pieces.run([&](Index position) {
    const UpdatePiece& piece = pieces[position];
    with_real_type(jobs[piece.job].gradient.sum.dtype(),
                   [&]<class T>(T) { Stepper<T>(jobs[piece.job], outputs[piece.job]).run(piece); });
  });
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
