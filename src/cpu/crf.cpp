#include "kernels/crf.hpp"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/crf.cpp"
#include <hwy/foreach_target.h>

#include "core/fail.hpp"
#include "cpu/crf_lattice-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

void check_range(const Tensor& labels, Index tags) {
  for (const Index label : labels.values<Index>()) {
    if (label >= tags) fail<ValueError>("tag {} is outside the {} tags", label, tags);
  }
}

/// Sequences per task. There are at most 64 tasks, since each may need its own gradient buffers.
Index sequence_grain(const Layout& layout, Index tags) {
  const Index average = layout.rows() / std::max<Index>(1, layout.count()) + 1;
  return std::max(row_grain(4 * average * tags), ceil_div(layout.count(), 64));
}

Index longest(const Layout& layout, Index begin, Index end) {
  Index length = 0;
  for (Index s = begin; s < end; ++s) length = std::max(length, layout.length(s));
  return length;
}

/// Writes rows of float64 to a float32 or float64 gradient, if that gradient is wanted.
class RowWriter {
 public:
  explicit RowWriter(Into into) : floats_(if_type<float>(into)), doubles_(if_type<double>(into)) {}

  void put(Index row, Index width, const double* values) const {
    for (Index j = 0; floats_ && j < width; ++j) {
      floats_.put(row * width + j, static_cast<float>(values[j]));
    }
    if (doubles_) put_row(doubles_ + row * width, values, width);
  }

 private:
  template <class T>
  static Into if_type(Into into) {
    return into && into.tensor->dtype() == dtype_of<T> ? into : Into();
  }

  Sink<float> floats_;
  Sink<double> doubles_;
};

/// Computes a sequence's loss, log sum(all paths) - log sum(labelled paths), reusing its buffers.
class SequenceLoss {
 public:
  SequenceLoss(const ScaledMoves& moves, Index max_length)
      : moves_(moves),
        emissions_(max_length, moves.tags, forbidden),
        all_(moves, max_length),
        labelled_(moves, max_length) {}

  double forward(const Tensor& emissions, const Tensor& labels, Index first, Index length) {
    labels_ = input<Index>(labels) + first;
    length_ = length;
    if (length == 0) return 0;
    for (Index t = 0; t < length; ++t) {
      // An offset common to a row cancels, and a large one would round the transitions away.
      double* row = emissions_[t];
      read_row(emissions, first + t, moves_.tags, row);
      const Doubles top = emissions_.peak(t);
      emissions_.for_vectors([&](auto at) { at.store(row, at.load(row) - top); });
    }
    one_path_ = std::all_of(labels_, labels_ + length, [](Index label) { return label >= 0; });
    all_.forward(emissions_, length, nullptr);
    if (!one_path_) labelled_.forward(emissions_, length, labels_);
    if (all_.step(length) == forbidden) return infinity<double>;
    // Subtract per step: the two totals grow with the length, and would cancel badly.
    double loss = 0;
    for (Index t = 0; t <= length; ++t) {
      loss += all_.step(t) - (one_path_ ? path_step(t) : labelled_.step(t));
    }
    return loss < 0 ? 0 : loss;
  }

  /// Sets the first rows of `demissions`, and adds to `dmoves`.
  void backward(double weight, const TagRows& demissions, const TagRows& dmoves) {
    if (length_ == 0) return;
    std::fill(demissions[0], demissions[length_], 0);
    all_.backward(weight, demissions, dmoves);
    if (!one_path_) return labelled_.backward(-weight, demissions, dmoves);
    for (Index t = 0; t < length_; ++t) {
      demissions[t][labels_[t]] -= weight;
      dmoves[source(t)][labels_[t]] -= weight;
    }
    dmoves[moves_.end][labels_[length_ - 1]] -= weight;
  }

 private:
  [[nodiscard]] Index source(Index t) const { return t == 0 ? moves_.start : labels_[t - 1]; }

  [[nodiscard]] double path_step(Index t) const {
    if (t == length_) return moves_.scores[moves_.end][labels_[t - 1]];
    return moves_.scores[source(t)][labels_[t]] + emissions_[t][labels_[t]];
  }

  const ScaledMoves& moves_;
  TagRows emissions_;
  Lattice all_;
  Lattice labelled_;
  const Index* labels_ = nullptr;
  Index length_ = 0;
  bool one_path_ = true;
};

/// Writes the best path through the rows from `first`, and returns its score. Rows 0 and 1 of
/// `best` take turns to hold the best score of each tag.
double best_path(const Moves& moves, const Tensor& emissions, Index first, Index length,
                 const TagRows& best, const TagRows& predecessors, std::int32_t* path) {
  if (length == 0) return 0;
  double* scores = best[0];
  double* next = best[1];
  read_row(emissions, first, moves.tags, scores);
  best.for_vectors(
      [&](auto at) { at.store(scores, at.load(moves.scores[moves.start]) + at.load(scores)); });
  for (Index t = 1; t < length; ++t, std::swap(scores, next)) {
    read_row(emissions, first + t, moves.tags, next);
    best.for_vectors([&](auto at) {
      Doubles top = scores[0] + at.load(moves.scores[0]);
      Doubles winner;
      Doubles tag = 1;
      for (Index i = 1; i < moves.tags; ++i, tag += 1) {
        const Doubles candidate = scores[i] + at.load(moves.scores[i]);
        const auto wins = beats(candidate, top);
        top = select(wins, candidate, top);
        winner = select(wins, tag, winner);
      }
      at.store(next, top + at.load(next));
      at.store(predecessors[t], winner);
    });
  }
  Index tag = 0;
  for (Index j = 0; j < moves.tags; ++j) {
    scores[j] += moves.scores[moves.end][j];
    if (!(scores[j] <= scores[tag]) && !std::isnan(scores[tag])) tag = j;
  }
  const double score = scores[tag];
  for (Index t = length - 1; t >= 0; --t) {
    path[t] = static_cast<std::int32_t>(tag);
    if (t > 0) tag = static_cast<Index>(predecessors[t][tag]);
  }
  return score;
}

struct HostCrf final : CrfKernels {
  void nll(const CRFScores& scores, const Tensor& tags, const Layout& layout,
           Tensor& y) const override {
    const ScaledMoves moves(scores);
    check_range(tags, moves.tags);
    const RowWriter losses(overwrite(y));
    parallel_for(layout.count(), sequence_grain(layout, moves.tags), [&](Index begin, Index end) {
      SequenceLoss loss(moves, longest(layout, begin, end));
      for (Index s = begin; s < end; ++s) {
        const double value =
            loss.forward(scores.emissions, tags, layout.offsets()[s], layout.length(s));
        losses.put(s, 1, &value);
      }
    });
  }

  void backprop_nll(const Tensor& dy, const CRFScores& scores, const Tensor& tags,
                    const Layout& layout, const CRFGradients& into) const override {
    const ScaledMoves moves(scores);
    const Index width = moves.tags;
    check_range(tags, width);
    const Index grain = sequence_grain(layout, width);
    const RowWriter demissions(into.emissions);
    std::vector<TagRows> dmoves;
    for (Index s = 0; s == 0 || s < layout.count(); s += grain)
      dmoves.emplace_back(width + 2, width, 0);
    parallel_for(layout.count(), grain, [&](Index begin, Index end) {
      const Index max_length = longest(layout, begin, end);
      SequenceLoss loss(moves, max_length);
      const TagRows rows(max_length, width);
      for (Index s = begin; s < end; ++s) {
        const Index first = layout.offsets()[s];
        const Index length = layout.length(s);
        double weight = 0;
        read_row(dy, s, 1, &weight);
        loss.forward(scores.emissions, tags, first, length);
        loss.backward(weight, rows, dmoves[begin / grain]);
        for (Index t = 0; t < length; ++t) demissions.put(first + t, width, rows[t]);
      }
    });
    const TagRows& total = dmoves[0];
    for (std::size_t task = 1; task < dmoves.size(); ++task) {
      put_row<double>({total[0], Write::add}, dmoves[task][0], total[width + 2] - total[0]);
    }
    const RowWriter dtransitions(into.transitions);
    for (Index i = 0; i < width; ++i) dtransitions.put(i, width, total[i]);
    RowWriter(into.start).put(0, width, total[moves.start]);
    RowWriter(into.end).put(0, width, total[moves.end]);
  }

  void viterbi(const CRFScores& scores, const Layout& layout,
               BestPaths<Tensor>& paths) const override {
    const Moves moves(scores);
    const RowWriter path_scores(overwrite(paths.scores));
    auto* tags = output<std::int32_t>(paths.tags);
    parallel_for(layout.count(), sequence_grain(layout, moves.tags), [&](Index begin, Index end) {
      const TagRows best(2, moves.tags, forbidden);
      const TagRows predecessors(longest(layout, begin, end), moves.tags);
      for (Index s = begin; s < end; ++s) {
        const Index first = layout.offsets()[s];
        const double score = best_path(moves, scores.emissions, first, layout.length(s), best,
                                       predecessors, tags + first);
        path_scores.put(s, 1, &score);
      }
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(CrfKernels, HostCrf)
