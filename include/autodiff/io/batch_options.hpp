#pragma once

// Shuffling and sharding.

#include "autodiff/core/random.hpp"

namespace autodiff {

/// One of `count` processes that share a job, counted from 0.
struct Shard {
  Index index = 0;  ///< Which process this is.
  Index count = 1;  ///< How many there are.
};

/// The order in which `minibatch` and `multibatch` take items, and which this process gets.
struct BatchOptions {
  /// If set, every pass takes the items in a new random order, which depends only on the stream's
  /// state at the call and on the number of the pass. The call advances the stream once, and does
  /// not keep the pointer.
  Rng* shuffle = nullptr;

  /// Cuts batches of `count` times the size, and yields this shard's part of each. So all shards
  /// have equally many batches, of which the last may be empty; they must be given the same items
  /// and equal streams. A Ragged's sequences are dealt so that the parts have about equal rows.
  Shard shard = {};
};

}  // namespace autodiff
