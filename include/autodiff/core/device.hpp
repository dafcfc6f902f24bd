#pragma once

// Where tensors live: the host, or a GPU.

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace autodiff {

/// Where a tensor's elements live. Nothing moves between devices implicitly.
class Device {
 public:
  /// The host.
  constexpr Device() = default;

  /// The host, by name.
  static constexpr Device cpu() { return {}; }

  /// A GPU by its number. Whether it exists is found out when a tensor is first put on it.
  static Device cuda(int index = 0);

  /// Reads "cpu", "cuda" or "cuda:N"; throws DeviceError on anything else.
  static Device parse(std::string_view text);

  /// Whether this is the host.
  [[nodiscard]] constexpr bool is_cpu() const { return cuda_index_ < 0; }

  /// The CUDA device's number; 0 for the host.
  [[nodiscard]] constexpr int index() const { return is_cpu() ? 0 : cuda_index_; }

  /// Whether both are the host, or the same GPU.
  friend constexpr bool operator==(Device, Device) = default;

 private:
  std::int8_t cuda_index_ = -1;
};

/// "cpu" or "cuda:N". `operator<<` prints the same.
std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace autodiff
