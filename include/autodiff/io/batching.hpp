#pragma once

// Cutting collections into batches.

#include <initializer_list>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/detail/batch_plan.hpp"
#include "autodiff/io/batch_options.hpp"
#include "autodiff/optim/schedule.hpp"

namespace autodiff {

/// Some items of a container, by reference.
template <class Container>
class Batch {
 public:
  /// Made by a loop over Batches.
  Batch(std::shared_ptr<const Container> items, detail::Selection selection)
      : items_(std::move(items)), selection_(std::move(selection)) {}

  /// The number of items.
  [[nodiscard]] Index size() const { return selection_.size(); }
  /// Item i of the batch.
  decltype(auto) operator[](Index i) const { return (*items_)[selection_[i]]; }

  /// Where item i stands in the container.
  [[nodiscard]] Index position(Index i) const { return selection_[i]; }

  /// `begin` and `end` iterate over the items.
  [[nodiscard]] auto begin() const { return detail::IndexIterator<const Batch*>{this, 0}; }
  [[nodiscard]] auto end() const { return detail::IndexIterator<const Batch*>{this, size()}; }

 private:
  std::shared_ptr<const Container> items_;
  detail::Selection selection_;
};

/// The result of `minibatch` and `multibatch`. Each call of `begin`, and so each loop over it,
/// starts the next pass, unless it continues one that a Checkpoint keeps. Copies share their place.
template <class... Collections>
class Batches {
  struct Pass;
  using Iterator = detail::IndexIterator<std::shared_ptr<const Pass>>;

 public:
  /// Use `minibatch` or `multibatch` to make one.
  Batches(const Schedule& size, const BatchOptions& options,
          const std::shared_ptr<const Collections>&... items)
      : plan_(std::make_shared<detail::BatchPlan>(
            size, std::initializer_list<detail::Extent>{detail::extent_of(*items)...}, options)),
        items_(items...) {}

  /// The number of batches in a pass.
  [[nodiscard]] Index size() const { return plan_->size(); }

  /// The number of the current pass, from 0. It rises when a loop runs to its end.
  [[nodiscard]] Index pass() const { return plan_->pass(); }

  /// Makes the next loop continue a pass from one of its batches, both counted from 0.
  void seek(Index pass, Index batch = 0) { plan_->seek(pass, batch); }

  /// `begin` and `end` iterate over the batches of one pass.
  [[nodiscard]] Iterator begin() const {
    const auto pass = std::make_shared<const Pass>(*this);
    return {pass, pass->first_batch()};
  }
  [[nodiscard]] Iterator end() const { return {nullptr, size()}; }

 private:
  friend class Checkpoint;

  std::shared_ptr<detail::BatchPlan> plan_;
  std::tuple<std::shared_ptr<const Collections>...> items_;
};

template <class... Collections>
struct Batches<Collections...>::Pass : detail::BatchLoop {
  explicit Pass(const Batches& batches) : BatchLoop(batches.plan_), source(batches) {}

  auto operator[](Index batch) const {
    const auto take_each = [&](const auto&... each) {
      (detail::require_same_count(*source.plan_, detail::extent_of(*each).count), ...);
      const detail::Selection selection = select(batch);
      if constexpr (sizeof...(each) == 1) {
        return detail::take(each..., selection);
      } else {
        return std::tuple(detail::take(each, selection)...);
      }
    };
    return std::apply(take_each, source.items_);
  }

  Batches source;
};

/// Cuts items into batches, of which the last may be short. A random-access container yields a
/// `Batch`, a Tensor a Tensor of rows, and a Ragged a Ragged of sequences. Temporaries are kept
/// alive; any other container must outlive the batches, and a change of its size throws StateError.
///
/// `size` is a number, or a schedule over the batches of a pass. It is rounded down, and a size
/// below 1 throws ValueError here.
template <class Items>
auto minibatch(const Schedule& size, Items&& items, const BatchOptions& options = {}) {
  return Batches<std::remove_cvref_t<Items>>(size, options,
                                             detail::hold(std::forward<Items>(items)));
}

/// As `minibatch`, over several collections in one order. Each step yields a tuple with a batch of
/// each. Unequal lengths throw ShapeError.
template <class... Items>
requires(sizeof...(Items) >= 2) auto multibatch(const Schedule& size, const BatchOptions& options,
                                                Items&&... items) {
  return Batches<std::remove_cvref_t<Items>...>(size, options,
                                                detail::hold(std::forward<Items>(items))...);
}

template <class First, class... Rest>
requires(!std::is_same_v<std::remove_cvref_t<First>, BatchOptions>) auto multibatch(
    const Schedule& size, First&& first, Rest&&... rest) {
  return multibatch(size, BatchOptions{}, std::forward<First>(first), std::forward<Rest>(rest)...);
}

}  // namespace autodiff
