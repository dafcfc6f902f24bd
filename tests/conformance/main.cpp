#include <CLI/CLI.hpp>
#include <iostream>

#include "autodiff/core/runtime.hpp"
#include "runner/check.hpp"
#include "support/device.hpp"

int main(int argc, char** argv) {
  using namespace autodiff;

  std::string folder;
  std::string device = "cpu";
  CudaOptions cuda;
  std::string chosen = instruction_set();
  std::vector<std::string> choices = instruction_sets();
  choices.emplace_back("all");

  CLI::App app("Runs conformance cases through the public API, in float32 and float64.",
               "autodiff-conformance");
  app.add_option("FOLDER", folder, "A folder of *.safetensors cases")->required();
  app.add_option("--device", device, "cpu, cuda, cuda:N or simulated")->capture_default_str();
  app.add_flag("--cudnn", cuda.cudnn, "Run recurrent layers through cuDNN");
  app.add_option("--instruction-set", chosen, "The host kernels to use")
      ->check(CLI::IsMember(choices))
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  try {
    set_cuda_options(cuda);
    conformance::CheckOptions options{
        .device = test::device_named(device),
        .instruction_sets = chosen == "all" ? instruction_sets() : std::vector{chosen}};
#ifdef AUTODIFF_WITH_SIMULATOR
    if (device.starts_with("simulated")) {
      options.remarks = [](std::ostream& out) {
        out << simulator::counters().launches << " kernels launched on the simulated device, and "
            << simulator::counters().library_calls << " library calls\n";
      };
    }
#endif
    return conformance::check_folder(folder, options, std::cout) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "autodiff-conformance: " << error.what() << '\n';
    return 1;
  }
}
