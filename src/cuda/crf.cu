#include "kernels/crf.hpp"

#include "cuda/crf_lattice.cuh"
#include "cuda/families.hpp"

namespace autodiff::gpu {
namespace {

/// The loss is log sum over `all` paths, minus log sum over `labelled` paths.
template <class T>
struct Lattices {
  Lattice<T> all;
  Lattice<T> labelled;
  Tensor memory;
};

template <class T>
Lattices<T> walk_lattices(const CRFScores& given, const Tensor& tags, const Layout& layout,
                          bool with_marginals) {
  const Scores<T> scores(given, layout);
  const Index rows = layout.rows();
  const Index count = layout.count();
  const Index cells = rows * scores.tags;
  Tensor memory =
      empty({2, (with_marginals ? 3 : 2) * cells + rows + count}, DType::f64, tags.device());
  const auto lattice = [&](Index half, const Index* labels) {
    double* alpha = output<double>(memory) + half * memory.shape(1);
    double* steps = alpha + 2 * cells;
    double* marginals = with_marginals ? steps + rows + count : nullptr;
    return Lattice<T>{scores, labels, alpha, alpha + cells, steps, steps + rows, marginals};
  };
  const Lattice<T> all = lattice(0, nullptr);
  const Lattice<T> labelled = lattice(1, input<Index>(tags));

  const Alarm alarm(tags.device(), "crf_nll: tag {} is outside the {} tags");
  for_each(tags.device(), rows, [=] __device__(Index row) {
    if (labelled.labels[row] >= labelled.tags) alarm.raise(labelled.labels[row], labelled.tags);
  });
  for_each_team(tags.device(), scores.team(), 2 * count, [=] __device__(Team team, Index task) {
    const Lattice<T>& own = task < count ? all : labelled;
    own.forward(team, task % count);
    if (with_marginals) own.backward(team, task % count);
  });
  return {all, labelled, memory};
}

// Steps are subtracted row by row, so that large scores cancel before they are summed.
template <class T>
void put_losses(const Lattices<T>& both, const Layout& layout, Tensor& y) {
  const Lattice<T> all = both.all;
  const Lattice<T> labelled = both.labelled;
  T* losses = output<T>(y);
  for_each_axis_loop(
      y.device(), sequence_loops(y.device(), layout, 1), [=] __device__(const AxisLoop& rows) {
        const double steps =
            rows.sum([&](Index row) { return all.steps[row] - labelled.steps[row]; });
        if (!rows.leads()) return;
        const double ending = labelled.endings[rows.number];
        const double loss =
            ending == forbidden ? -ending : steps + (all.endings[rows.number] - ending);
        losses[rows.number] = static_cast<T>(at_least(loss, 0.0));
      });
}

template <class T>
void put_gradients(const Tensor& dy, const Lattices<T>& both, const Layout& layout,
                   const CRFGradients& into) {
  const Device device = dy.device();
  const Lattice<T> all = both.all;
  const Lattice<T> labelled = both.labelled;
  const Sequences sequences(device, layout);
  const Index tags = all.tags;
  const T* weights = input<T>(dy);

  const Sink<T> emissions(into.emissions);
  for_each(device, into.emissions ? layout.rows() * tags : 0, [=] __device__(Index at) {
    const double excess = all.marginals[at] - labelled.marginals[at];
    emissions.put(at, static_cast<T>(weights[sequences.of_row[at / tags]] * excess));
  });

  // Moves are summed as one matrix: a row for the moves from each tag, then the start and the end.
  const Index moves = (tags + 2) * tags;
  const Sink<T> transitions(into.transitions);
  const Sink<T> start(into.start);
  const Sink<T> end(into.end);
  sum_lines<double>(
      device, {1, layout.rows(), moves},
      [=] __device__(Index at) {
        const Index row = at / moves;
        const Index i = at % moves / tags;
        const Index j = at % tags;
        const bool is_first = row == sequences.begin(row);
        double excess = 0;
        if (i < tags) {
          if (!is_first) excess = all.flow(row, i, j) - labelled.flow(row, i, j);
        } else if (i == tags ? is_first : row == sequences.end(row) - 1) {
          excess = all.marginals[row * tags + j] - labelled.marginals[row * tags + j];
        }
        return weights[sequences.of_row[row]] * excess;
      },
      [=] __device__(Index move, double sum) {
        const Index i = move / tags;
        const Sink<T> sink = i < tags ? transitions : i == tags ? start : end;
        if (sink) sink.put(i < tags ? move : move % tags, static_cast<T>(sum));
      });
}

/// The argmax of `term(i)`, the first if several tie, computed by one thread.
template <class Term>
__device__ Extremum<double> best_of(Index count, const Term& term) {
  Extremum<double> best{term(0), 0};
  for (Index i = 1; i < count; ++i) {
    if (beats(term(i), best.value)) best = {term(i), i};
  }
  return best;
}

template <class T>
void best_paths(const CRFScores& given, const Layout& layout, BestPaths<Tensor>& paths) {
  const Device device = paths.tags.device();
  const Scores<T> scores(given, layout);
  const Index tags = scores.tags;
  const Buffer<double> best_memory(device, layout.rows() * tags);
  const Buffer<std::int32_t> predecessor_memory(device, layout.rows() * tags);
  double* best = best_memory.data();
  std::int32_t* predecessors = predecessor_memory.data();
  auto* path = output<std::int32_t>(paths.tags);
  T* totals = output<T>(paths.scores);
  for_each_team(device, scores.team(), layout.count(), [=] __device__(Team team, Index sequence) {
    const Index first = scores.offsets[sequence];
    const Index last = scores.offsets[sequence + 1] - 1;
    for (Index row = first; row <= last; ++row) {
      for (const Index j : team.share(tags)) {
        Extremum<double> way{scores.start[j], 0};
        if (row > first) {
          way = best_of(tags, [&](Index i) {
            return best[(row - 1) * tags + i] + scores.transitions[i * tags + j];
          });
        }
        best[row * tags + j] = way.value + scores.emissions[row * tags + j];
        predecessors[row * tags + j] = static_cast<std::int32_t>(way.position);
      }
      team.sync();
    }
    if (!team.leads()) return;
    Extremum<double> way{0, 0};
    if (last >= first) {
      way = best_of(tags, [&](Index j) { return best[last * tags + j] + scores.end[j]; });
    }
    totals[sequence] = static_cast<T>(way.value);
    auto tag = static_cast<std::int32_t>(way.position);
    for (Index row = last; row >= first; tag = predecessors[row-- * tags + tag]) path[row] = tag;
  });
}

struct DeviceCrf final : CrfKernels {
  void nll(const CRFScores& scores, const Tensor& tags, const Layout& layout,
           Tensor& y) const override {
    with_real_type(y.dtype(), [&]<class T>(T) {
      put_losses(walk_lattices<T>(scores, tags, layout, false), layout, y);
    });
  }

  void backprop_nll(const Tensor& dy, const CRFScores& scores, const Tensor& tags,
                    const Layout& layout, const CRFGradients& into) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      put_gradients(dy, walk_lattices<T>(scores, tags, layout, true), layout, into);
    });
  }

  void viterbi(const CRFScores& scores, const Layout& layout,
               BestPaths<Tensor>& paths) const override {
    with_real_type(paths.scores.dtype(), [&]<class T>(T) { best_paths<T>(scores, layout, paths); });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(CrfKernels, DeviceCrf)

}  // namespace autodiff::gpu
