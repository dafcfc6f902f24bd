#include "tagger/cli/device_flags.hpp"

#include <algorithm>

#include "autodiff/core/runtime.hpp"

namespace tagger {

void DeviceFlags::add_to(Flags& flags) {
  const auto set_name = [this](const std::string& text) {
    try {
      static_cast<void>(autodiff::Device::parse(name = text));
    } catch (const autodiff::DeviceError& error) {
      throw autodiff::ValueError(error.what());
    }
  };
  flags.option("--device", set_name, "cpu, cuda or cuda:N").value_name("NAME").shown_default(name);
  flags.flag("--tf32", cuda.tf32, "On a GPU, multiply faster and less exactly");
  flags.flag("--cudnn", cuda.cudnn, "On a GPU, run recurrent layers through cuDNN");
  const auto set_threads = [](const std::string& text) {
    autodiff::set_threads(static_cast<int>(parse_whole_number(text, 1, 1024)));
  };
  flags.option("--threads", set_threads, "Threads to use; results do not depend on it")
      .value_name("N")
      .shown_default("all cores");
}

autodiff::Device DeviceFlags::start(int local_rank) const {
  const auto device =
      name == "cuda"
          ? autodiff::Device::cuda(local_rank % std::max(autodiff::cuda_device_count(), 1))
          : autodiff::Device::parse(name);
  autodiff::set_cuda_options(cuda);
  autodiff::synchronize(device);
  return device;
}

}  // namespace tagger
