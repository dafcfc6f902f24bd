#include <CLI/CLI.hpp>
#include <iostream>

#include "autodiff/core/runtime.hpp"
#include "runner/check.hpp"

int main(int argc, char** argv) {
  using namespace autodiff;

  std::string folder;
  std::string device = "cpu";
  std::string chosen = instruction_set();
  std::vector<std::string> choices = instruction_sets();
  choices.emplace_back("all");

  CLI::App app("Runs conformance cases through the public API, in float32 and float64.",
               "autodiff-conformance");
  app.add_option("FOLDER", folder, "A folder of *.safetensors cases")->required();
  app.add_option("--device", device, "cpu, cuda or cuda:N")->capture_default_str();
  app.add_option("--instruction-set", chosen, "The host kernels to use")
      ->check(CLI::IsMember(choices))
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  try {
    const conformance::CheckOptions options{
        .device = Device::parse(device),
        .instruction_sets = chosen == "all" ? instruction_sets() : std::vector{chosen}};
    return conformance::check_folder(folder, options, std::cout) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "autodiff-conformance: " << error.what() << '\n';
    return 1;
  }
}
