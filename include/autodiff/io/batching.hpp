#pragma once

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "autodiff/core/random.hpp"
#include "autodiff/optim/schedule.hpp"

namespace autodiff {

class Checkpoint;

struct BatchOptions {
  /// If set, every pass takes the items in a new random order. The call advances the stream once,
  /// and does not keep the pointer.
  Rng* shuffle = nullptr;
};

namespace detail {

/// Positions [begin, end) of an order of the items; of their own order, if that is null.
struct Selection {
  [[nodiscard]] Index size() const { return end - begin; }
  Index operator[](Index i) const { return order ? (*order)[begin + i] : begin + i; }

  std::shared_ptr<const std::vector<Index>> order;
  Index begin = 0;
  Index end = 0;
};

/// Where the batches begin and end, how each pass orders the items, and how far the loops have
/// come.
class BatchPlan {
 public:
  struct Position {
    Index pass = 0;
    Index batch = 0;
  };

  BatchPlan(const Schedule& size, std::initializer_list<Index> counts, const BatchOptions& options);

  [[nodiscard]] Index size() const { return static_cast<Index>(offsets_.size()) - 1; }
  [[nodiscard]] Index offset(Index batch) const { return offsets_[batch]; }
  [[nodiscard]] std::shared_ptr<const std::vector<Index>> order(Index pass) const;
  [[nodiscard]] Position reached() const { return reached_; }
  void seek(Position position);

  /// Returns where a new loop starts.
  Position start_loop();

  /// Notes that a loop has come to a batch, or to its end.
  void arrive(Position position);

 private:
  friend class autodiff::Checkpoint;

  std::vector<Index> offsets_;
  bool shuffle_ = false;
  Rng rng_;
  Position next_;     // where the next loop starts
  Position reached_;  // the first batch that no loop has come to
};

/// Walks anything that has `operator[]`, through a pointer or an owning handle.
template <class Handle>
struct IndexIterator {
  using reference = decltype((*std::declval<const Handle&>())[Index{}]);
  using value_type = std::remove_cvref_t<reference>;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using iterator_category = std::input_iterator_tag;

  reference operator*() const { return (*items)[position]; }
  IndexIterator& operator++() {
    ++position;
    if constexpr (requires { items->arrive(position); }) items->arrive(position);
    return *this;
  }
  IndexIterator operator++(int) {
    IndexIterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const IndexIterator& other) const { return position == other.position; }

  Handle items{};
  Index position = 0;
};

}  // namespace detail

/// Some items of a container, by reference.
template <class Container>
class Batch {
 public:
  Batch(std::shared_ptr<const Container> items, detail::Selection selection)
      : items_(std::move(items)), selection_(std::move(selection)) {}

  [[nodiscard]] Index size() const { return selection_.size(); }
  decltype(auto) operator[](Index i) const { return (*items_)[selection_[i]]; }

  /// Where item i stands in the container.
  [[nodiscard]] Index position(Index i) const { return selection_[i]; }

  [[nodiscard]] auto begin() const { return detail::IndexIterator<const Batch*>{this, 0}; }
  [[nodiscard]] auto end() const { return detail::IndexIterator<const Batch*>{this, size()}; }

 private:
  std::shared_ptr<const Container> items_;
  detail::Selection selection_;
};

namespace detail {

Index count_items(const Tensor& items);
inline Index count_items(const Ragged& items) { return items.size(); }
template <class Container>
Index count_items(const Container& items) {
  return static_cast<Index>(std::size(items));
}

Tensor take(const std::shared_ptr<const Tensor>& items, const Selection& selection);
Ragged take(const std::shared_ptr<const Ragged>& items, const Selection& selection);
template <class Container>
Batch<Container> take(const std::shared_ptr<const Container>& items, const Selection& selection) {
  return {items, selection};
}

/// Owns a temporary or a handle, and points to any other container.
template <class Items, class Plain = std::remove_cvref_t<Items>>
std::shared_ptr<const Plain> hold(Items&& items) {
  if constexpr (std::is_lvalue_reference_v<Items> && !std::is_same_v<Plain, Tensor> &&
                !std::is_same_v<Plain, Ragged>) {
    return {std::shared_ptr<void>(), std::addressof(items)};
  } else {
    return std::make_shared<const Plain>(std::forward<Items>(items));
  }
}

}  // namespace detail

/// The result of `minibatch` and `multibatch`. Each call of `begin`, and so each loop over it,
/// starts the next pass. Copies share their place.
template <class... Collections>
class Batches {
  struct Pass {
    auto operator[](Index batch) const {
      const detail::Selection selection{order, plan->offset(batch), plan->offset(batch + 1)};
      const auto take_each = [&](const auto&... each) {
        if constexpr (sizeof...(each) == 1) {
          return detail::take(each..., selection);
        } else {
          return std::tuple(detail::take(each, selection)...);
        }
      };
      return std::apply(take_each, items);
    }

    void arrive(Index batch) const { plan->arrive({number, batch}); }

    std::shared_ptr<detail::BatchPlan> plan;
    Index number;
    std::tuple<std::shared_ptr<const Collections>...> items;
    std::shared_ptr<const std::vector<Index>> order;
  };
  using Iterator = detail::IndexIterator<std::shared_ptr<const Pass>>;

 public:
  Batches(const Schedule& size, const BatchOptions& options,
          const std::shared_ptr<const Collections>&... items)
      : plan_(std::make_shared<detail::BatchPlan>(
            size, std::initializer_list<Index>{detail::count_items(*items)...}, options)),
        items_(items...) {}

  /// The number of batches in a pass.
  [[nodiscard]] Index size() const { return plan_->size(); }

  /// The number of the current pass, from 0. It rises when a loop runs to its end.
  [[nodiscard]] Index pass() const { return plan_->reached().pass; }

  /// Makes the next loop continue a pass from one of its batches, both counted from 0.
  void seek(Index pass, Index batch = 0) { plan_->seek({pass, batch}); }

  [[nodiscard]] Iterator begin() const {
    const auto start = plan_->start_loop();
    return {std::make_shared<const Pass>(Pass{plan_, start.pass, items_, plan_->order(start.pass)}),
            start.batch};
  }
  [[nodiscard]] Iterator end() const { return {nullptr, size()}; }

 private:
  friend class Checkpoint;

  std::shared_ptr<detail::BatchPlan> plan_;
  std::tuple<std::shared_ptr<const Collections>...> items_;
};

/// Cuts items into batches, of which the last may be short. A random-access container yields a
/// `Batch`, a Tensor a Tensor of rows, and a Ragged a Ragged of sequences. Temporaries are kept
/// alive; any other container must outlive the batches, at the same size.
///
/// `size` is a number, or a schedule over the batches of a pass. It is rounded down, and a size
/// below 1 throws ValueError here.
template <class Items>
auto minibatch(const Schedule& size, Items&& items, const BatchOptions& options = {}) {
  return Batches<std::remove_cvref_t<Items>>(size, options,
                                             detail::hold(std::forward<Items>(items)));
}

/// The same over several collections in one order; each step yields a tuple with a batch of each.
/// Unequal lengths throw ShapeError.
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
