#pragma once

// Random streams.

#include <cstdint>
#include <string_view>
#include <utility>

#include "autodiff/core/dtype.hpp"
#include "autodiff/detail/watch.hpp"

namespace autodiff {

/// A counter-based random stream (SplitMix64). One seed gives the same numbers on every platform,
/// and a copy repeats the stream from where it stands. Give each thread its own, with `split`.
class Rng {
 public:
  /// The stream of a seed, which is 0 by default.
  Rng() : Rng(0) {}
  explicit Rng(std::uint64_t seed);

  Rng(const Rng& other) noexcept : state_(other.state_) { detail::note_reset(this); }
  Rng& operator=(Rng other) noexcept {
    state_ = other.state_;
    detail::note_reset(this);
    return *this;
  }
  ~Rng() { detail::note_change(this, detail::Change::destroyed); }

  /// 64 random bits.
  std::uint64_t next();

  /// Uniform over the integers in [0, bound).
  Index below(Index bound);

  /// Uniform over [low, high).
  double uniform(double low = 0, double high = 1);

  /// A draw from the normal distribution with that standard deviation.
  double normal(double mean = 0, double deviation = 1);

  /// A new, independent stream; advances this one.
  Rng split() { return Rng(next()); }

  /// The independent stream that belongs to a number or name; leaves this one as it is.
  [[nodiscard]] Rng fork(std::uint64_t number) const;
  [[nodiscard]] Rng fork(std::string_view name) const;

  /// Puts a random-access container into a uniformly random order.
  template <class Container>
  void shuffle(Container& items) {
    using std::swap;
    for (auto count = static_cast<Index>(items.size()); count > 1; --count) {
      swap(items[count - 1], items[below(count)]);
    }
  }

  /// The whole state, to store; `from_state` goes on from it.
  [[nodiscard]] std::uint64_t state() const { return state_; }
  static Rng from_state(std::uint64_t state);

 private:
  std::uint64_t state_;
};

}  // namespace autodiff
