#pragma once

#include <functional>
#include <vector>

#include "autodiff/autodiff.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

inline Device tested_device() {
  static const Device device = device_from_environment("simulated");
  return device;
}

/// Whatever a computation yields on a device.
using Computation = std::function<std::vector<Tensor>(Device)>;

/// Checks that the device's results lie near the host's, and that they repeat bit for bit.
inline void check_like_host(const Computation& compute, double tolerance) {
  const std::vector<Tensor> expected = compute(Device::cpu());
  const std::vector<Tensor> first = compute(tested_device());
  const std::vector<Tensor> second = compute(tested_device());
  REQUIRE_FALSE(expected.empty());
  REQUIRE(first.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    INFO("result " << i);
    CHECK(first[i].device() == tested_device());
    CHECK(distance(first[i], expected[i]) <= tolerance);
    CHECK(same_bits(first[i], second[i]));
  }
}

}  // namespace autodiff::test
