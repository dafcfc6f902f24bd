#pragma once

// The sums over the paths of a linear chain, as logarithms in float64. A team walks one sequence,
// with a thread for each tag:
//
//   arrival[t, j] = log sum_i exp(alpha[t - 1, i] + transition[i, j])
//   alpha[t, j] = arrival[t, j] + emission[t, j] - step[t],  where step[t] makes the largest 0.

#include "cuda/sequences.cuh"
#include "kernels/crf.hpp"

namespace autodiff::gpu {

inline constexpr double forbidden = -infinity<double>;

template <class T>
struct Scores {
  Scores(const CRFScores& given, const Layout& layout)
      : emissions(input<T>(given.emissions)),
        transitions(input<T>(given.transitions)),
        start(input<T>(given.start)),
        end(input<T>(given.end)),
        offsets(offsets_on(given.start.device(), layout)),
        tags(given.start.size()) {}

  [[nodiscard]] Team::Kind team() const {
    return tags > warp_size ? Team::Kind::block : Team::Kind::warp;
  }

  const T* emissions;
  const T* transitions;
  const T* start;
  const T* end;
  const Index* offsets;
  Index tags;
};

/// log sum_i exp(term(i)), by one thread.
template <class Term>
__device__ double log_sum(Index count, const Term& term) {
  double top = std::numeric_limits<double>::lowest();
  for (Index i = 0; i < count; ++i) top = at_least(top, term(i));
  double sum = 0;
  for (Index i = 0; i < count; ++i) {
    if (term(i) != forbidden) sum += exp(term(i) - top);
  }
  return top + log(sum);
}

/// Every path of every sequence, or only those that agree with the labels.
template <class T>
struct Lattice : Scores<T> {
  using Scores<T>::tags;

  /// The row's only tag, or -1 if any will do.
  [[nodiscard]] __device__ Index label(Index row) const {
    return labels != nullptr && labels[row] >= 0 && labels[row] < tags ? labels[row] : -1;
  }

  [[nodiscard]] __device__ double leaving(Index row, Index i, double move) const {
    return alpha[row * tags + i] + move;
  }

  /// The fraction of `total`, a log_sum of `leaving`, that comes from tag i at this row.
  [[nodiscard]] __device__ double share(Index row, Index i, double move, double total) const {
    if (label(row) >= 0) return i == label(row) ? 1 : 0;
    return total == forbidden ? 0 : exp(leaving(row, i, move) - total);
  }

  /// How often the paths move from tag i to tag j at a row that is not the first.
  [[nodiscard]] __device__ double flow(Index row, Index i, Index j) const {
    const double marginal = marginals[row * tags + j];
    if (marginal == 0) return 0;
    return marginal * share(row - 1, i, this->transitions[i * tags + j], arrival[row * tags + j]);
  }

  __device__ void forward(Team team, Index sequence) const {
    const Index first = this->offsets[sequence];
    const Index last = this->offsets[sequence + 1] - 1;
    for (Index row = first; row <= last; ++row) {
      double top = forbidden;
      for (const Index j : team.share(tags)) {
        const Index at = row * tags + j;
        alpha[at] = forbidden;
        if (label(row) >= 0 && j != label(row)) continue;
        arrival[at] = row == first ? this->start[j] : log_sum(tags, [&](Index i) {
          return leaving(row - 1, i, this->transitions[i * tags + j]);
        });
        alpha[at] = arrival[at] + this->emissions[at];
        top = at_least(top, alpha[at]);
      }
      top = exp_shift(team.max(top));
      for (const Index j : team.share(tags)) alpha[row * tags + j] -= top;
      if (team.leads()) steps[row] = top;
      team.sync();
    }
    if (!team.leads()) return;
    const auto ending = [&](Index i) { return leaving(last, i, this->end[i]); };
    endings[sequence] = last < first ? 0 : log_sum(tags, ending);
  }

  // The marginal of tag j flows back to each tag i by i's share of the sum that reached j.
  __device__ void backward(Team team, Index sequence) const {
    const Index last = this->offsets[sequence + 1] - 1;
    for (Index row = last; row >= this->offsets[sequence]; --row) {
      team.sync();
      for (const Index i : team.share(tags)) {
        double marginal = row == last ? share(row, i, this->end[i], endings[sequence]) : 0;
        for (Index j = 0; row < last && j < tags; ++j) marginal += flow(row + 1, i, j);
        marginals[row * tags + i] = marginal;
      }
    }
  }

  const Index* labels;  // null for every path
  double* alpha;
  double* arrival;
  double* steps;
  double* endings;    // the step after each sequence's last row; no other step can be forbidden
  double* marginals;  // null if there is no backward pass
};

}  // namespace autodiff::gpu
