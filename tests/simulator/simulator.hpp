#pragma once

// A stand-in for two GPUs, on which tests run the CUDA backend's own sources. docs/cuda.md says
// what it catches. A fault prints "simulated device: ..." and aborts.

#include <cstddef>
#include <cstdint>
#include <functional>

#include "autodiff/core/tensor.hpp"

namespace autodiff::simulator {

/// From here on `Device::cuda(0)` and `cuda(1)` are simulated. The first runs up to 12 blocks in a
/// launch, and the second just one.
void install();

struct Settings {
  std::uint64_t seed = 0;  ///< Of the order in which blocks, warps and lanes run.
  std::size_t memory_bytes = std::size_t{4} << 30;
  bool has_driver = true;
  bool has_gpus = true;
  bool has_libraries = true;  ///< cuBLAS, cuDNN and NCCL.

  /// How the stand-in for NCCL reaches other processes. Each works in place, on a host tensor.
  std::function<void(Tensor)> sum_over_ranks, broadcast_over_ranks;
};

Settings& settings();

/// Since the program started.
struct Counters {
  std::int64_t launches = 0;       ///< Of the backend's own kernels.
  std::int64_t library_calls = 0;  ///< Work given to the stand-ins for those and for Thrust.
  std::int64_t waits = 0;
  std::int64_t bytes_in_use = 0;
};

Counters& counters();

}  // namespace autodiff::simulator
