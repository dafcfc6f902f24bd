#pragma once

#include <string>

#include "autodiff/core/cuda.hpp"
#include "autodiff/core/device.hpp"
#include "tagger/cli/flags.hpp"

namespace tagger {

/// Where the work is done: --device, its options, and --threads.
struct DeviceFlags {
  void add_to(Flags& flags);

  /// Throws if the device is missing, so that this shows before any file is read. A bare "cuda"
  /// gives the ranks of one machine its GPUs in turn.
  [[nodiscard]] autodiff::Device start(int local_rank = 0) const;

  std::string name = "cpu";
  autodiff::CudaOptions cuda;
};

}  // namespace tagger
