#pragma once

// The other ranks, as the stand-in for NCCL sees them.

#include <atomic>

namespace autodiff::simulator {

struct NcclPeers {
  /// How many more connections they take part in. A communicator makes one when it starts, and one
  /// in its first collective of each kind. Beyond that it waits for ever.
  int connections_left = 1 << 30;

  /// While this is set, they have not aborted, and so neither does this rank's abort return.
  std::atomic<bool> hold_up_abort = false;

  std::atomic<int> open_communicators = 0;  ///< Of this rank.
};

NcclPeers& nccl_peers();

}  // namespace autodiff::simulator
