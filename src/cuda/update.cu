#include "kernels/update.hpp"

#include "cuda/families.hpp"
#include "cuda/update_step.cuh"

namespace autodiff::gpu {
namespace {

template <class T>
void adam_elements(Tensor& weights, const Tensor& gradient, Tensor& first, Tensor& second,
                   AdamUpdateOptions options) {
  const T* g = input<T>(gradient);
  T* w = output<T>(weights);
  T* m = output<T>(first);
  T* v = output<T>(second);
  for_each(weights.device(), weights.size(), [=] __device__(Index i) {
    m[i] = T(options.beta1) * m[i] + T(1 - options.beta1) * g[i];
    v[i] = T(options.beta2) * v[i] + T(1 - options.beta2) * g[i] * g[i];
    w[i] -= T(options.rate) * (m[i] / (T(options.mod_rate) * sqrt(v[i]) + T(options.epsilon)));
  });
}

template <class T>
void blend_elements(Tensor& average, const Tensor& weights, double share, double dither) {
  const T* w = input<T>(weights);
  T* a = output<T>(average);
  const bool is_slight = UpdateLimits<T>::is_slight(share);
  for_each(weights.device(), weights.size(), [=] __device__(Index i) {
    a[i] = is_slight ? add_dithered<T>(a[i], T(share) * (w[i] - a[i]), T(dither))
                     : T(1 - share) * a[i] + T(share) * w[i];
  });
}

template <class T>
void perturb_elements(Tensor& gradient, double scale, double noise, std::uint64_t rng) {
  T* g = output<T>(gradient);
  for_each(gradient.device(), gradient.size(), [=] __device__(Index i) {
    g[i] = T(scale * g[i]);
    if (noise != 0) g[i] += T(noise_at(rng, i, noise));
  });
}

template <class T>
void catch_up_rows(Tensor& average, const Tensor& weights, const Tensor& row_clocks, double clock) {
  const Index width = weights.shape().with(0, 1).size();
  const auto* clocks = input<double>(row_clocks);
  const T* w = input<T>(weights);
  T* a = output<T>(average);
  for_each(weights.device(), weights.size(),
           [=] __device__(Index i) { a[i] = caught_up(a[i], w[i], clocks[i / width], clock); });
}

// A launch of its own, since the blocks that read a row's clock cannot wait for each other.
void stamp_marked_rows(UpdateJob& job) {
  const auto* marks = input<std::int32_t>(job.gradient.device_marks);
  auto* clocks = output<double>(job.row_clocks);
  const double now = job.next_clock;
  for_each(job.row_clocks.device(), job.row_clocks.size(), [=] __device__(Index row) {
    if (marks[row] != 0) clocks[row] = now;
  });
}

struct DeviceUpdate final : UpdateKernels {
  void adam(Tensor& weights, const Tensor& gradient, Tensor& m, Tensor& v,
            const AdamUpdateOptions& options) const override {
    with_real_type(weights.dtype(),
                   [&]<class T>(T) { adam_elements<T>(weights, gradient, m, v, options); });
  }

  void blend(Tensor& average, const Tensor& weights, double share, double dither) const override {
    with_real_type(weights.dtype(),
                   [&]<class T>(T) { blend_elements<T>(average, weights, share, dither); });
  }

  void scale_and_perturb(Tensor& gradient, double scale, double noise, Rng rng) const override {
    with_real_type(gradient.dtype(),
                   [&]<class T>(T) { perturb_elements<T>(gradient, scale, noise, rng.state()); });
  }

  void measure(std::span<const UpdateJob> jobs, std::span<GradientNorm> norms) const override {
    const Device device = jobs.front().gradient.sum.device();
    const auto pieces_of = [](const UpdateJob& job) {
      return ceil_div(job.gradient.sum.size(), piece_size);
    };
    Index pieces = 0;
    for (const UpdateJob& job : jobs) pieces += pieces_of(job);
    Tensor on_device = empty({pieces}, DType::f64, device);
    auto* units = output<double>(on_device);
    measure_pieces<double>(device, jobs, units + measure_pieces<float>(device, jobs, units));

    const Tensor on_host = on_device.to(Device::cpu());
    const auto* next = input<double>(on_host);
    for (const DType dtype : {DType::f32, DType::f64}) {
      for (std::size_t i = 0; i < jobs.size(); ++i) {
        if (jobs[i].gradient.sum.dtype() != dtype) continue;
        norms[i] = {};
        for (Index left = pieces_of(jobs[i]); left > 0; --left) norms[i].join({*next++});
      }
    }
  }

  void step(std::span<UpdateJob> jobs) const override {
    const Device device = jobs.front().gradient.sum.device();
    // Both tables are made first, so that running out of memory changes nothing.
    const JobTable<Update<float>> floats(device, jobs, DType::f32);
    const JobTable<Update<double>> doubles(device, jobs, DType::f64);
    update_pieces(device, floats);
    update_pieces(device, doubles);
    for (UpdateJob& job : jobs) {
      if (job.row_clocks.defined()) stamp_marked_rows(job);
    }
  }

  void catch_up(Tensor& average, const Tensor& weights, const Tensor& row_clocks,
                double clock) const override {
    with_real_type(weights.dtype(),
                   [&]<class T>(T) { catch_up_rows<T>(average, weights, row_clocks, clock); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(UpdateKernels, DeviceUpdate)

}  // namespace autodiff::gpu
