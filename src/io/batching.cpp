#include "autodiff/io/batching.hpp"

#include <numeric>

#include "ops/interval.hpp"

namespace autodiff::detail {

BatchPlan::BatchPlan(const Schedule& size, std::initializer_list<Index> counts,
                     const BatchOptions& options)
    : offsets_{0}, shuffle_(options.shuffle != nullptr) {
  const Check check(counts.size() == 1 ? "minibatch" : "multibatch");
  const Index count = *counts.begin();
  for (const Index other : counts) {
    if (other == count) continue;
    check.fail<ShapeError>("one collection has {} items but the first has {}", other, count);
  }
  // The first size is checked even if there are no items, so that a mistake shows on any data.
  for (Index batch = 0; batch == 0 || offsets_.back() < count; ++batch) {
    const double wanted = size(batch);
    if (!(wanted >= 1)) {
      check.fail<ValueError>("the size of batch {} must be at least 1, not {}", batch, wanted);
    }
    if (count == 0) break;
    const bool is_last = wanted >= static_cast<double>(count - offsets_.back());
    offsets_.push_back(is_last ? count : offsets_.back() + static_cast<Index>(wanted));
  }
  if (shuffle_) rng_ = options.shuffle->split();
}

std::shared_ptr<const std::vector<Index>> BatchPlan::order(Index pass) const {
  if (!shuffle_) return nullptr;
  auto order = std::make_shared<std::vector<Index>>(offsets_.back());
  std::iota(order->begin(), order->end(), 0);
  rng_.fork(pass).shuffle(*order);
  return order;
}

void BatchPlan::seek(Position position) {
  const Check check("seek");
  check.at_least("the pass", position.pass, 0);
  check.at_least("the batch", position.batch, 0);
  if (position.batch > size()) {
    check.fail<ValueError>("a pass has {} batches, not {}", size(), position.batch);
  }
  next_ = reached_ = position;
}

BatchPlan::Position BatchPlan::start_loop() {
  const Position start = std::exchange(next_, {next_.pass + 1, 0});
  arrive(start);
  return start;
}

void BatchPlan::arrive(Position position) {
  reached_ = position.batch < size() ? Position{position.pass, position.batch + 1}
                                     : Position{position.pass + 1, 0};
}

Index count_items(const Tensor& items) {
  if (items.rank() == 0) fail<ShapeError>("minibatch: a tensor of rank 0 has no rows");
  return items.shape(0);
}

Tensor take(const std::shared_ptr<const Tensor>& items, const Selection& selection) {
  if (!selection.order) return items->rows(selection.begin, selection.end);
  Tensor batch = empty_like(*items, items->shape().with(0, selection.size()));
  for (Index i = 0; i < selection.size(); ++i) {
    batch.rows(i, i + 1).copy_from(items->rows(selection[i], selection[i] + 1));
  }
  return batch;
}

Ragged take(const std::shared_ptr<const Ragged>& items, const Selection& selection) {
  if (selection.order) {
    std::vector<Tensor> sequences(selection.size());
    for (Index i = 0; i < selection.size(); ++i) sequences[i] = (*items)[selection[i]];
    return Ragged(sequences);
  }
  std::vector<Index> lengths(selection.size());
  for (Index i = 0; i < selection.size(); ++i) lengths[i] = items->layout().length(selection[i]);
  const auto offsets = items->layout().offsets();
  return {items->data().rows(offsets[selection.begin], offsets[selection.end]), Layout(lengths)};
}

}  // namespace autodiff::detail
