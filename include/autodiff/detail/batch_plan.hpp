#pragma once

// What `minibatch` and `multibatch` are made of.

#include <cstddef>
#include <exception>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/core/ragged.hpp"
#include "autodiff/io/batch_options.hpp"
#include "autodiff/optim/schedule.hpp"

namespace autodiff {

class Checkpoint;
template <class Container>
class Batch;

namespace detail {

class BatchProgress;

/// Positions [begin, end) of an order of the items; of their own order, if that is null.
struct Selection {
  [[nodiscard]] Index size() const { return end - begin; }
  Index operator[](Index i) const { return order ? (*order)[begin + i] : begin + i; }

  std::shared_ptr<const std::vector<Index>> order;
  Index begin = 0;
  Index end = 0;
};

/// How many items a collection has; and their lengths, if it is a Ragged.
struct Extent {
  Index count = 0;
  Layout lengths;
};

Extent extent_of(const Tensor& items);
inline Extent extent_of(const Ragged& items) { return {items.size(), items.layout()}; }
template <class Container>
Extent extent_of(const Container& items) {
  return {static_cast<Index>(std::size(items)), {}};
}

/// Where the batches begin and end, and how each pass orders the items.
class BatchPlan {
 public:
  BatchPlan(const Schedule& size, std::initializer_list<Extent> extents,
            const BatchOptions& options);

  [[nodiscard]] Index size() const { return static_cast<Index>(offsets_.size()) - 1; }
  [[nodiscard]] Index items() const { return offsets_.back(); }
  [[nodiscard]] std::shared_ptr<const std::vector<Index>> order(Index pass) const;

  /// This shard's items of one batch of a pass that has that order.
  [[nodiscard]] Selection select(std::shared_ptr<const std::vector<Index>> order,
                                 Index batch) const;

  [[nodiscard]] Index pass() const;
  void seek(Index pass, Index batch);

 private:
  friend class autodiff::Checkpoint;
  friend class BatchLoop;

  std::vector<Index> offsets_;
  Layout lengths_;  // of the first collection that has any
  Shard shard_;
  bool shuffle_ = false;
  Rng rng_;
  std::shared_ptr<BatchProgress> progress_;
};

/// One loop over the batches. It tells their plan how far it has come, and how it was left.
class BatchLoop {
 public:
  explicit BatchLoop(std::shared_ptr<BatchPlan> plan);
  BatchLoop(const BatchLoop&) = delete;
  BatchLoop& operator=(const BatchLoop&) = delete;
  ~BatchLoop();

  [[nodiscard]] Index first_batch() const { return first_batch_; }
  void arrive(Index batch) const;
  [[nodiscard]] Selection select(Index batch) const;

 private:
  std::shared_ptr<BatchPlan> plan_;
  std::shared_ptr<const std::vector<Index>> order_;
  Index pass_ = 0;
  Index first_batch_ = 0;
  int exceptions_ = std::uncaught_exceptions();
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

/// Throws StateError unless a container still has the items that the plan was made for.
void require_same_count(const BatchPlan& plan, Index count);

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
}  // namespace autodiff
