#pragma once

#include <cstdlib>
#include <string>

#include "autodiff/core/cuda.hpp"

#ifdef AUTODIFF_WITH_SIMULATOR
#include "simulator/simulator.hpp"
#endif

namespace autodiff::test {

/// `Device::parse`, which here also knows "simulated" and "simulated:N".
inline Device device_named(const std::string& name) {
  const std::string simulated = "simulated";
  if (!name.starts_with(simulated)) return Device::parse(name);
#ifdef AUTODIFF_WITH_SIMULATOR
  simulator::install();
  return Device::parse("cuda" + name.substr(simulated.size()));
#else
  throw DeviceError("the simulated device is built only together with the CUDA backend");
#endif
}

/// The device that AUTODIFF_DEVICE names in the environment, or else the one given.
inline Device device_from_environment(const char* otherwise) {
  const char* name = std::getenv("AUTODIFF_DEVICE");
  return device_named(name != nullptr ? name : otherwise);
}

}  // namespace autodiff::test
