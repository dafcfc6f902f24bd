#include "kernels/update.hpp"

#include "cpu/update_pieces.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/update.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"
#include "cpu/update_norm-inl.hpp"
#include "cpu/update_step-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

struct HostUpdate final : UpdateKernels {
  void adam(Tensor& weights, const Tensor& gradient, Tensor& first, Tensor& second,
            const AdamUpdateOptions& options) const override {
    with_real_type(weights.dtype(), [&]<class T>(T) {
      const T* gs = input<T>(gradient);
      T* ws = output<T>(weights);
      T* ms = output<T>(first);
      T* vs = output<T>(second);
      parallel_for(weights.size(), element_grain, [=](Index begin, Index end) {
        for_lanes<T>(end - begin, [&](auto at) {
          const Vec<T> g = at.load(gs + begin);
          const Vec<T> m = options.beta1 * at.load(ms + begin) + (1 - options.beta1) * g;
          const Vec<T> v = options.beta2 * at.load(vs + begin) + (1 - options.beta2) * g * g;
          const Vec<T> direction = m / (options.mod_rate * sqrt(v) + options.epsilon);
          at.store(ms + begin, m);
          at.store(vs + begin, v);
          at.store(ws + begin, at.load(ws + begin) - options.rate * direction);
        });
      });
    });
  }

  void blend(Tensor& average, const Tensor& weights, double share, double dither) const override {
    with_real_type(weights.dtype(), [&]<class T>(T) {
      const T* w = input<T>(weights);
      T* a = output<T>(average);
      parallel_for(weights.size(), element_grain, [=](Index begin, Index end) {
        for_lanes<T>(end - begin, [&](auto at) {
          const Vec<T> old = at.load(a + begin);
          const Vec<T> target = at.load(w + begin);
          at.store(a + begin, UpdateLimits<T>::is_slight(share)
                                  ? add_dithered<T, Vec<T>>(old, share * (target - old), dither)
                                  : (1 - share) * old + share * target);
        });
      });
    });
  }

  void scale_and_perturb(Tensor& gradient, double scale, double noise, Rng rng) const override {
    with_real_type(gradient.dtype(), [&]<class T>(T) {
      T* g = output<T>(gradient);
      parallel_for(gradient.size(), element_grain, [=](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) g[i] = static_cast<T>(scale * g[i]);
        for (Index i = begin; noise != 0 && i < end; ++i) {
          g[i] += static_cast<T>(rng.fork(i).normal(0, noise));
        }
      });
    });
  }

  void measure(std::span<const UpdateJob> jobs, std::span<GradientNorm> norms) const override {
    measure_gradients(jobs, norms);
  }

  void step(std::span<UpdateJob> jobs) const override { step_jobs(jobs); }

  void catch_up(Tensor& average, const Tensor& weights, const Tensor& row_clocks,
                double clock) const override {
    if (weights.size() == 0) return;
    with_real_type(weights.dtype(), [&]<class T>(T) {
      const Index width = weights.size() / row_clocks.size();
      const auto* clocks = input<double>(row_clocks);
      const T* w = input<T>(weights);
      T* a = output<T>(average);
      parallel_for(row_clocks.size(), row_grain(width), [=](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          catch_up_row(a + row * width, w + row * width, width, clocks[row], clock);
        }
      });
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(UpdateKernels, HostUpdate)
