#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "autodiff/core/device.hpp"

namespace autodiff::conformance {

struct CheckOptions {
  Device device;
  std::vector<std::string> instruction_sets;

  /// If set, writes lines of its own before the last one.
  std::function<void(std::ostream&)> remarks;
};

/// Runs every *.safetensors file of the folder, writes a line for each fault and then
/// "N passed, N failed", and returns whether all passed. Throws if the folder has no cases, or if
/// the device or an instruction set is not available.
bool check_folder(const std::string& folder, const CheckOptions& options, std::ostream& report);

}  // namespace autodiff::conformance
