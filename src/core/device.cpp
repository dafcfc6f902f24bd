#include "autodiff/core/device.hpp"

#include <charconv>
#include <limits>
#include <ostream>

#include "core/fail.hpp"

namespace autodiff {

Device Device::cuda(int index) {
  if (index < 0 || index > std::numeric_limits<std::int8_t>::max()) {
    fail<DeviceError>("there is no CUDA device {}", index);
  }
  Device device;
  device.cuda_index_ = static_cast<std::int8_t>(index);
  return device;
}

Device Device::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda();
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    int index = 0;
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + prefix.size(), last, index);
    if (error == std::errc() && end == last) return cuda(index);
  }
  fail<DeviceError>("'{}' is not a device: expected cpu, cuda or cuda:N", text);
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index());
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

}  // namespace autodiff
