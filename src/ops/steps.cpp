#include "ops/steps.hpp"

#include <algorithm>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "ops/inverse_order.hpp"

namespace autodiff {
namespace {

Var rows_in_order(const Var& x, const std::vector<Index>& order) {
  return take(x.with_layout({}), tensor(order).to(x.device()));
}

}  // namespace

Var Steps::to_steps(const Var& x) const {
  const auto rows = order_.batch_rows(reverse_);
  return rows_in_order(x, {rows.begin(), rows.end()});
}

Var Steps::to_batch(const Var& x) const {
  return rows_in_order(x, inverse_order<Index>(order_.batch_rows(reverse_)));
}

Steps::State Steps::run(const Var& x, State state,
                        FunctionRef<State(Index, const Var&, const State&)> advance) const {
  std::vector<Index> longest_first(order_.count());
  for (Index rank = 0; rank < order_.count(); ++rank) longest_first[rank] = order_.sequence(rank);
  for (Var& part : state) part = rows_in_order(part, longest_first);

  std::vector<Index> running(order_.rows() > 0 ? order_.length(0) : 0);
  for (Index step = 0; step < std::ssize(running); ++step) running[step] = order_.running(step);
  if (running.empty()) running.push_back(0);
  const std::vector<Var> rows = split(x, running);

  std::vector<std::vector<Var>> finished(state.size());  // the shortest sequences first
  for (Index step = 0; step < std::ssize(running); ++step) {
    const Index ended = state[0].shape(0) - running[step];
    for (std::size_t i = 0; ended > 0 && i < state.size(); ++i) {
      const std::vector<Var> parts = split(state[i], {running[step], ended});
      state[i] = parts[0];
      finished[i].push_back(parts[1]);
    }
    state = advance(step, rows[step], state);
  }

  const std::vector<Index> ranks = inverse_order<Index>(longest_first);
  for (std::size_t i = 0; i < state.size(); ++i) {
    finished[i].push_back(state[i]);
    std::ranges::reverse(finished[i]);
    state[i] = rows_in_order(concat(finished[i]), ranks);
  }
  return state;
}

}  // namespace autodiff
