#pragma once

#include "autodiff/core/random.hpp"

namespace autodiff {

/// One of `count` processes that share a job, counted from 0.
struct Shard {
  Index index = 0;
  Index count = 1;
};

struct BatchOptions {
  /// If set, every pass takes the items in a new random order. The call advances the stream once,
  /// and does not keep the pointer.
  Rng* shuffle = nullptr;

  /// Cuts batches of `count` times the size, and yields this shard's part of each. So all shards
  /// have equally many batches, of which the last may be empty; they must be given the same items
  /// and equal streams. A Ragged's sequences are dealt so that the parts have about equal rows.
  Shard shard = {};
};

}  // namespace autodiff
