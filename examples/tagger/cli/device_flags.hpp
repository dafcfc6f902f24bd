#pragma once

#include <string>

#include "autodiff/core/cuda.hpp"
#include "autodiff/core/device.hpp"
#include "tagger/cli/flags.hpp"

namespace tagger {

/// Where the work is done: --device, its options, and --threads.
struct DeviceFlags {
  void add_to(Flags& flags);

  /// Throws if the device is missing, so that this shows before any file is read.
  [[nodiscard]] autodiff::Device start() const;

  std::string name = "cpu";
  autodiff::CudaOptions cuda;
};

}  // namespace tagger
