#include "check.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <ostream>

#include "autodiff/core/create.hpp"
#include "autodiff/core/cuda.hpp"
#include "autodiff/core/runtime.hpp"
#include "compare.hpp"
#include "ops.hpp"

namespace autodiff::conformance {
namespace {

namespace fs = std::filesystem;
using Faults = std::vector<std::string>;

constexpr double float32_tolerance = 2e-5;
constexpr double float64_tolerance = 1e-10;

Implementations implementations_of(const std::string& op) {
  static const std::vector<Implementations> tables{array_ops(),   indexing_ops(),  math_ops(),
                                                   linalg_ops(),  recurrent_ops(), sequence_ops(),
                                                   training_ops()};
  Implementations found;
  for (const Implementations& table : tables) {
    for (const Implementation& implementation : table) {
      if (implementation.op == op) found.push_back(implementation);
    }
  }
  if (found.empty()) throw BadCase("unknown op '" + op + "'");
  return found;
}

Faults expect_refusal(const Implementation& implementation, Run& run, Device device,
                      const std::string& cause) {
  try {
    implementation.compute(run);
    synchronize(device);
  } catch (const DeviceError&) {
    throw;  // a missing kernel says nothing about the inputs
  } catch (const Error&) {
    return {};
  }
  return {"succeeded, but must be refused: " + cause};
}

Faults evaluate(const Case& source, const Implementation& implementation, DType dtype,
                Device device, Mode mode) {
  try {
    Run run(source, dtype, device, mode);
    if (source.error) return expect_refusal(implementation, run, device, *source.error);

    implementation.compute(run);
    run.require_all_read();
    const double usual = dtype == DType::f32 ? float32_tolerance : float64_tolerance;
    const Precision precision{dtype, source.tolerance.value_or(usual)};
    Faults faults = compare("out.", run.outputs(), source.outputs, precision);
    if (!faults.empty() || mode == Mode::infer) return faults;
    faults = compare("din.", run.backward(), source.input_gradients, precision);
    if (!faults.empty() || source.direction.empty()) return faults;

    const Run::Slopes slopes = run.along_direction(implementation.compute);
    faults = compare("tout.", slopes.outputs, source.output_tangents, precision);
    for (const Tensors& found : {slopes.forward_of_reverse, slopes.reverse_of_reverse}) {
      if (faults.empty()) faults = compare("tdin.", found, source.gradient_tangents, precision);
    }
    return faults;
  } catch (const Error& error) {
    return {std::string("threw: ") + error.what()};
  }
}

/// Adds the faults of one implementation, on the current instruction set. Inference may take other
/// kernels than training, so a differentiable case is evaluated in both modes.
void check_implementation(const Case& source, const Implementation& implementation, Device device,
                          Faults& faults) {
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const Mode mode : {Mode::train, Mode::infer}) {
      if (mode == Mode::train && !source.differentiable()) continue;
      std::string setting = fmt::format("{}, {}", to_string(dtype), instruction_set());
      if (!implementation.variant.empty()) setting += ", " + implementation.variant;
      if (mode == Mode::infer && source.differentiable()) setting += ", inference";
      for (const std::string& fault : evaluate(source, implementation, dtype, device, mode)) {
        faults.push_back(fmt::format("{}: {}", setting, fault));
      }
    }
  }
}

bool device_refuses(const Case& source, const Implementation& implementation, Device device) {
  try {
    Run run(source, DType::f32, device, Mode::infer);
    implementation.compute(run);
  } catch (const DeviceError& error) {
    return std::string_view(error.what()).find("host only") != std::string_view::npos;
  }
  return false;
}

/// Gives nothing for a host-only case that a device has rightly refused.
std::optional<Faults> check_file(const fs::path& path, const CheckOptions& options) {
  Faults faults;
  try {
    const Case source(read_safetensors(path.string()));
    for (const Implementation& implementation : implementations_of(source.op)) {
      if (implementation.host_only && !options.device.is_cpu()) {
        if (device_refuses(source, implementation, options.device)) return std::nullopt;
        return Faults{"it runs on the host only, and a device must say so"};
      }
      for (const std::string& name : options.instruction_sets) {
        set_instruction_set(name);
        check_implementation(source, implementation, options.device, faults);
      }
    }
  } catch (const std::exception& error) {
    faults.emplace_back(error.what());
  }
  return faults;
}

std::set<fs::path> list_cases(const std::string& folder) {
  if (!fs::is_directory(folder)) throw FileError(folder + " is not a folder");
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".safetensors") paths.insert(entry.path());
  }
  if (paths.empty()) throw FileError(folder + " has no *.safetensors cases");
  return paths;
}

/// Reports a bad option once, instead of as a fault of every case.
void require_available(const CheckOptions& options) {
  if (options.instruction_sets.empty()) throw ValueError("no instruction set was chosen");
  for (const std::string& name : options.instruction_sets) set_instruction_set(name);
  zeros({1}, DType::f32, options.device);
}

}  // namespace

bool check_folder(const std::string& folder, const CheckOptions& options, std::ostream& report) {
  const std::set<fs::path> paths = list_cases(folder);
  require_available(options);

  std::size_t failed = 0, host_only = 0;
  for (const fs::path& path : paths) {
    const std::optional<Faults> outcome = check_file(path, options);
    if (!outcome) ++host_only;
    const Faults faults = outcome.value_or(Faults());
    for (const std::string& fault : faults) {
      report << "FAIL " << path.stem().string() << ": " << fault << '\n' << std::flush;
    }
    if (!faults.empty()) ++failed;
  }
  if (options.remarks) options.remarks(report);
  if (host_only > 0) report << host_only << " cases run on the host only, and were refused\n";
  report << paths.size() - failed - host_only << " passed, " << failed << " failed\n";
  return failed == 0;
}

}  // namespace autodiff::conformance
