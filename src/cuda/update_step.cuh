#pragma once

// An optimizer's step, in two launches for all the parameters of one type: the norms, and then the
// update. A table tells each block which piece of which parameter is its own.

#include <vector>

#include "core/splitmix.hpp"
#include "cuda/team.cuh"
#include "kernels/formulas/formula.hpp"
#include "kernels/update.hpp"

namespace autodiff::gpu {

/// The power of two at or below |x|.
template <class T>
__device__ T binade(T x) {
  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits, exponent_bits;
  const T all_ones = infinity<T>;
  memcpy(&bits, &x, sizeof(T));
  memcpy(&exponent_bits, &all_ones, sizeof(T));
  bits &= exponent_bits;
  memcpy(&x, &bits, sizeof(T));
  return x;
}

#include "kernels/formulas/dither-inl.hpp"

inline constexpr Index piece_size = 16 * block_size;

/// Element i of the noise that `Rng::from_state(state)` gives.
__device__ inline double noise_at(std::uint64_t state, Index i, double deviation) {
  state = splitmix::forked(state, static_cast<std::uint64_t>(i));
  return splitmix::normal(state, 0, deviation);
}

/// A moving average, caught up on the steps in which its weight did not change.
template <class T>
__device__ T caught_up(T average, T weight, double row_clock, double clock) {
  if (row_clock == clock) return average;
  const double factor = exp(clock - row_clock);
  return mul_add(static_cast<T>(factor < 0x1p-64 ? 0 : factor), average - weight, weight);
}

/// `GradientTerms`, as a kernel sees them.
template <class T>
struct Terms {
  Terms(const UpdateJob& job, Index pieces_before)
      : sum(input<T>(job.gradient.sum)),
        weights(optional_input<T>(job.gradient.weights)),
        marks(job.gradient.lazy ? input<std::int32_t>(job.gradient.device_marks) : nullptr),
        l2(job.gradient.l2),
        size(job.gradient.sum.size()),
        width(job.gradient.lazy ? job.gradient.sum.shape().with(0, 1).size() : 1),
        first_piece(pieces_before) {}

  /// This thread's elements of a piece.
  [[nodiscard]] __device__ Steps elements(Index piece) const {
    const Index begin = (piece - first_piece) * piece_size;
    return {begin + threadIdx.x, at_most(begin + piece_size, size), block_size};
  }

  [[nodiscard]] __device__ bool takes_part(Index i) const {
    return marks == nullptr || marks[i / width] != 0;
  }

  [[nodiscard]] __device__ double scaled(Index i, double scale) const {
    return l2 == 0 ? scale * sum[i] : scale * sum[i] + scale * l2 * weights[i];
  }

  const T* sum;
  const T* weights;
  const std::int32_t* marks;
  double l2;
  Index size;
  Index width;
  Index first_piece;
};

/// An `UpdateJob`, which has the formulas, as a kernel sees it.
template <class T>
struct Update : Terms<T> {
  using Limits = UpdateLimits<T>;

  Update(UpdateJob& job, Index pieces_before)
      : Terms<T>(job, pieces_before),
        w(output<T>(job.gradient.weights)),
        m(optional_output<T>(job.m)),
        v(optional_output<T>(job.v)),
        average(optional_output<T>(job.average)),
        row_clocks(optional_input<double>(job.row_clocks)),
        clock(job.clock),
        wide_scale(job.scale),
        noise(job.noise),
        rng(job.rng.state()),
        scale(static_cast<T>(job.scale)),
        beta1(static_cast<T>(job.beta1)),
        gain1(static_cast<T>(job.gain)),
        beta2(static_cast<T>(job.beta2)),
        gain2(static_cast<T>(1 - job.beta2)),
        rate(static_cast<T>(job.rate)),
        epsilon(static_cast<T>(std::max(job.epsilon, Limits::smallest_epsilon))),
        shrink(static_cast<T>(job.shrink)),
        share(static_cast<T>(job.share)),
        dither(static_cast<T>(job.dither)),
        adaptive(job.adaptive),
        dithers_weights(Limits::decays_slightly(job)),
        dithers_average(Limits::is_slight(job.share)),
        plain(!Limits::needs_preparing(job)) {}

  [[nodiscard]] __device__ T gradient(Index i) const {
    T g = plain ? scale * this->sum[i] : static_cast<T>(this->scaled(i, wide_scale));
    if (!plain && noise != 0) g += static_cast<T>(noise_at(rng, i, noise));
    return at_least(at_most(g, T(Limits::largest_gradient)), -T(Limits::largest_gradient));
  }

  // All loads come before the first store, so that they are in flight together.
  __device__ void apply(Index i) const {
    const T old_w = w[i];
    const T old_m = m != nullptr ? m[i] : T(0);
    const T old_v = v != nullptr ? v[i] : T(0);
    T old_average = average != nullptr ? average[i] : T(0);
    if (row_clocks != nullptr) {
      old_average = caught_up(old_average, old_w, row_clocks[i / this->width], clock);
    }
    const T g = gradient(i);
    T direction = g;
    if (m != nullptr) {
      const T moment = mul_add(gain1, g, beta1 * old_m);
      m[i] = direction = abs(moment) < T(Limits::smallest_m) ? T(0) : moment;
    }
    if (v != nullptr) {
      T moment = mul_add(gain2 * g, g, beta2 * old_v);
      v[i] = moment = moment < T(Limits::smallest_v) ? T(0) : moment;
      if (adaptive) direction /= sqrt(moment) + epsilon;
    }
    T weight = mul_add(-rate, direction, old_w);
    w[i] = weight =
        dithers_weights
            ? add_dithered<T>(old_w, mul_add(-shrink, weight, -rate * direction), dither)
            : mul_add(-shrink, weight, weight);
    if (average == nullptr) return;
    average[i] = dithers_average
                     ? add_dithered<T>(old_average, share * (weight - old_average), dither)
                     : mul_add(share, weight - old_average, old_average);
  }

  T *w, *m, *v, *average;
  const double* row_clocks;
  double clock, wide_scale, noise;
  std::uint64_t rng;
  T scale, beta1, gain1, beta2, gain2, rate, epsilon, shrink, share, dither;
  bool adaptive, dithers_weights, dithers_average;
  bool plain;  // the gradient is just the sum, times a scale that T can hold
};

/// Entries in the order of their pieces, in device memory.
template <class Entry>
struct Table {
  [[nodiscard]] __device__ Entry entry_of(Index piece) const {
    Index first = 0;
    for (Index left = count; left > 1; left -= left / 2) {
      if (entries[first + left / 2].first_piece <= piece) first += left / 2;
    }
    return entries[first];
  }

  const Entry* entries;
  Index count;
};

/// The jobs of one type, uploaded.
template <class Entry>
class JobTable {
 public:
  template <class Job>
  JobTable(Device device, std::span<Job> jobs, DType dtype)
      : memory_(device, entries_for(jobs, dtype)) {}

  [[nodiscard]] Table<Entry> table() const { return {memory_.data(), count_}; }
  [[nodiscard]] Index pieces() const { return pieces_; }

 private:
  template <class Job>
  std::vector<Entry> entries_for(std::span<Job> jobs, DType dtype) {
    std::vector<Entry> entries;
    for (Job& job : jobs) {
      if (job.gradient.sum.dtype() != dtype) continue;
      entries.emplace_back(job, pieces_);
      pieces_ += ceil_div(job.gradient.sum.size(), piece_size);
    }
    count_ = std::ssize(entries);
    return entries;
  }

  Index count_ = 0;
  Index pieces_ = 0;
  Buffer<Entry> memory_;
};

/// Writes the norm of each piece, in the units of `GradientNorm`, and returns their number.
template <class T>
Index measure_pieces(Device device, std::span<const UpdateJob> jobs, double* norms) {
  const JobTable<Terms<T>> made(device, jobs, dtype_of<T>);
  const Table<Terms<T>> table = made.table();
  for_each_team(device, Team::Kind::block, made.pieces(), [=] __device__(Team team, Index piece) {
    const Terms<T> terms = table.entry_of(piece);
    const auto norm = [&](double scale) {
      double squares = 0;
      for (const Index i : terms.elements(piece)) {
        if (terms.takes_part(i)) squares += pow(terms.scaled(i, scale), 2);
      }
      return sqrt(team.sum(squares)) / (scale * GradientNorm::unit);
    };
    double units = norm(1);
    // Either an element is not finite, or float64 squares overflowed, which smaller ones will not.
    if (!is_finite(units)) units = norm(0x1p-600);
    if (team.leads()) norms[piece] = units;
  });
  return made.pieces();
}

template <class T>
void update_pieces(Device device, const JobTable<Update<T>>& made) {
  const Table<Update<T>> table = made.table();
  for_each_team(device, Team::Kind::block, made.pieces(), [=] __device__(Team, Index piece) {
    const Update<T> update = table.entry_of(piece);
    for (const Index i : update.elements(piece)) {
      if (update.takes_part(i)) update.apply(i);
    }
  });
}

}  // namespace autodiff::gpu
