// A sequence's loss is log sum(all paths) - log sum(labelled paths). As in the kernels, the sums
// are taken in float64.

#include "ops/crf_reference.hpp"

#include <limits>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/pooling.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/softmax.hpp"
#include "ops/steps.hpp"

namespace autodiff {
namespace {

constexpr double forbidden_score = -std::numeric_limits<double>::infinity();

/// Rules out the tags that a label excludes. Infinity would trip `TapeOptions::check_finite`.
constexpr double excluded_score = -1e200;

/// The scores of a batch, with the start and the end added to its sequences' first and last rows.
struct ChainScores {
  /// The logarithm of the sum over all paths through `rows`, for each sequence; log K if it is
  /// empty.
  [[nodiscard]] Var all_paths(const Var& rows) const {
    const Steps steps(layout);
    const Index tags = rows.shape(1);
    const Var arriving = transpose(transitions);
    const auto advance = [&](Index step, const Var& own,
                             const Steps::State& alpha) -> Steps::State {
      if (step == 0) return {own};
      return {own + logsumexp(reshape(alpha[0], {own.shape(0), 1, tags}) + arriving)};
    };
    const Var before = zeros({layout.count(), tags}, DType::f64, rows.device());
    return logsumexp(steps.run(steps.to_steps(rows), {before}, advance)[0]);
  }

  /// The sum of each sequence's part of a column (N, 1).
  [[nodiscard]] Var per_sequence(const Var& column) const {
    return reshape(reduce_sum(column.with_layout(layout)), {layout.count()});
  }

  Layout layout;
  Var transitions;
};

/// For each row (N, 1), the row `distance` after it, or -1 if its sequence has none.
Var neighbours(const Layout& layout, Index distance, Device device) {
  std::vector<Index> rows(layout.rows());
  const auto offsets = layout.offsets();
  for (Index s = 0; s < layout.count(); ++s) {
    for (Index row = offsets[s]; row < offsets[s + 1]; ++row) {
      const Index other = row + distance;
      rows[row] = other >= offsets[s] && other < offsets[s + 1] ? other : -1;
    }
  }
  return tensor(rows, {layout.rows(), 1}).to(device);
}

Var in_float64(const Var& x) { return cast(x.with_layout({}), DType::f64); }

/// A row's common part cancels, and would round the transitions away if it were large.
Var less_largest(const Var& rows) {
  const Var largest = max(detach(rows), 1, {.keepdims = true});
  return rows - where(equal(largest, forbidden_score), 0, largest);
}

}  // namespace

Var crf_nll_reference(const Var& emissions, const Var& transitions, const Var& start,
                      const Var& end, const Var& tags) {
  const auto [size, count] = std::pair(emissions.shape(0), emissions.shape(1));
  const Device device = emissions.device();
  const ChainScores chain{emissions.layout().or_one_sequence(size), in_float64(transitions)};
  const Var previous = neighbours(chain.layout, -1, device);
  const Var rows = (count > 0 ? less_largest(in_float64(emissions)) : in_float64(emissions)) +
                   where(less(previous, 0), in_float64(start), 0) +
                   where(less(neighbours(chain.layout, 1, device), 0), in_float64(end), 0);

  const Var labels = cast(tags.with_layout({}), DType::i64);
  const Var label = reshape(labels, {size, 1});
  const Var is_unlabelled = less(label, 0);
  const Var is_label =
      equal(label, arange(0, static_cast<double>(count), 1, DType::i64).to(device));
  const Var some_paths =
      chain.all_paths(where(logical_or(is_label, is_unlabelled), rows, excluded_score));

  // A lone path is added up, so that it has a gradient even if it is forbidden.
  const Var move = where(less(previous, 0), -1, take(labels, previous) * count + label);
  const Var one_path = chain.per_sequence(sum(where(is_label, rows, 0), 1, {.keepdims = true}) +
                                          take(reshape(chain.transitions, {count * count}), move));
  const Var has_gaps = greater(chain.per_sequence(cast(is_unlabelled, DType::f64)), 0);
  const Var has_no_path = less(some_paths, excluded_score / 2);
  const Var labelled = where(has_gaps, where(has_no_path, forbidden_score, some_paths), one_path);

  const Var is_empty = equal(tensor(chain.layout.lengths()).to(device), 0);
  const Var all = where(is_empty, 0, chain.all_paths(rows));
  return cast(where(equal(all, forbidden_score), 0, all) - labelled, emissions.dtype());
}

}  // namespace autodiff
