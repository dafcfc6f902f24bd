#include "autodiff/io/batching.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/batch_progress.hpp"
#include "ops/check.hpp"

namespace autodiff::detail {

BatchPlan::BatchPlan(const Schedule& size, std::initializer_list<Extent> extents,
                     const BatchOptions& options)
    : offsets_{0},
      shard_(options.shard),
      shuffle_(options.shuffle != nullptr),
      progress_(std::make_shared<BatchProgress>()) {
  const Check check(extents.size() == 1 ? "minibatch" : "multibatch");
  const Index count = extents.begin()->count;
  for (const auto& [other, lengths] : extents) {
    if (!lengths_.defined()) lengths_ = lengths;
    if (other == count) continue;
    check.fail<ShapeError>("one collection has {} items but the first has {}", other, count);
  }
  if (shard_.index < 0 || shard_.index >= shard_.count) {
    check.fail<ValueError>("there is no shard {} of {}", shard_.index, shard_.count);
  }
  // The first size is checked even if there are no items, so that a mistake shows on any data.
  for (Index batch = 0; batch == 0 || offsets_.back() < count; ++batch) {
    const double wanted = size(batch);
    if (!(wanted >= 1)) {
      check.fail<ValueError>("the size of batch {} must be at least 1, not {}", batch, wanted);
    }
    if (count == 0) break;
    const double whole = std::floor(wanted) * static_cast<double>(shard_.count);
    const bool is_last = whole >= static_cast<double>(count - offsets_.back());
    offsets_.push_back(is_last ? count : offsets_.back() + static_cast<Index>(whole));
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

// A step takes as long as its slowest shard. So the items are dealt longest first, back and forth.
Selection BatchPlan::select(std::shared_ptr<const std::vector<Index>> order, Index batch) const {
  Selection whole{std::move(order), offsets_[batch], offsets_[batch + 1]};
  if (shard_.count == 1) return whole;
  std::vector<Index> items(whole.size());
  for (Index i = 0; i < whole.size(); ++i) items[i] = whole[i];
  if (lengths_.defined()) {
    std::ranges::stable_sort(items, std::greater(), [&](Index i) { return lengths_.length(i); });
  }
  auto own = std::make_shared<std::vector<Index>>();
  for (Index i = 0; i < whole.size(); ++i) {
    const Index turn = i % shard_.count;
    const bool backwards = i / shard_.count % 2 == 1;
    if ((backwards ? shard_.count - 1 - turn : turn) == shard_.index) own->push_back(items[i]);
  }
  return {own, 0, std::ssize(*own)};
}

Index BatchPlan::pass() const { return progress_->resume_point().pass; }

void BatchPlan::seek(Index pass, Index batch) {
  const Check check("seek");
  check.at_least("the pass", pass, 0);
  check.at_least("the batch", batch, 0);
  if (batch > size()) check.fail<ValueError>("a pass has {} batches, not {}", size(), batch);
  progress_->seek({pass, batch});
}

BatchLoop::BatchLoop(std::shared_ptr<BatchPlan> plan) : plan_(std::move(plan)) {
  const auto [pass, batch] = plan_->progress_->start_loop();
  pass_ = pass;
  first_batch_ = batch;
  order_ = plan_->order(pass);
  arrive(batch);
}

BatchLoop::~BatchLoop() {
  plan_->progress_->leave(pass_, std::uncaught_exceptions() > exceptions_);
}

void BatchLoop::arrive(Index batch) const {
  plan_->progress_->arrive({pass_, batch});
  if (batch >= plan_->size()) plan_->progress_->finish();
}

Selection BatchLoop::select(Index batch) const {
  plan_->progress_->take({pass_, batch});
  return plan_->select(order_, batch);
}

void require_same_count(const BatchPlan& plan, Index count) {
  if (count == plan.items()) return;
  fail<StateError>("minibatch: the container had {} items but now has {}; make the batches again",
                   plan.items(), count);
}

Extent extent_of(const Tensor& items) {
  if (items.rank() == 0) fail<ShapeError>("minibatch: a tensor of rank 0 has no rows");
  return {items.shape(0), {}};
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
  if (selection.order && selection.size() > 0) {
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
