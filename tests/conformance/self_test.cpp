// Proves that the runner can fail: it spoils copies of good cases, one fault at a time, and each
// must be reported. Usage: test-conformance-runner CASES SCRATCH

#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <limits>
#include <sstream>

#include "autodiff/core/runtime.hpp"
#include "autodiff/io/safetensors.hpp"
#include "runner/check.hpp"

namespace {

using namespace autodiff;
namespace fs = std::filesystem;
using Edit = std::function<void(TensorFile&)>;

/// Changes the first element.
template <Element T>
Edit shift(const char* name, T amount) {
  return [=](TensorFile& file) { Tensor(file.at(name)).write<T>()[0] += amount; };
}

Edit set(const char* key, const char* value) {
  return [=](TensorFile& file) { file.metadata[key] = value; };
}

Edit drop(const char* prefix) {
  return [=](TensorFile& file) {
    std::erase_if(file.tensors, [&](const auto& each) { return each.name.starts_with(prefix); });
  };
}

Edit copy(const char* from, const char* to) {
  return [=](TensorFile& file) { file.tensors.push_back({to, file.at(from)}); };
}

struct Fault {
  std::string source;
  std::vector<Edit> edits;
  std::string message;
};

std::vector<Fault> faults() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::string affine = "affine.random";
  const std::string set_name = instruction_set();
  return {
      {affine, {shift("out.Y", 1e-3)}, "float32, " + set_name + ": out.Y[0, 0]: got "},
      {affine, {shift("out.Y", 1e-8)}, "float64, " + set_name + ": out.Y[0, 0]: got "},
      {affine, {shift("din.W", 1e-3)}, "float32, " + set_name + ": din.W[0, 0]: got "},
      {affine, {shift("din.b", 1e-8)}, "float64, " + set_name + ": din.b[0]: got "},
      {affine, {shift("out.Y", infinity)}, "want inf"},
      {affine, {shift("in.b", infinity)}, "got inf"},
      {"ngrams.random", {shift("out.Y", std::uint64_t{1})}, "out.Y[0]: got "},
      {"maxout.ties", {shift("out.which", 1)}, "out.which[0, 0]: got "},
      {affine, {drop("out.Y"), copy("in.b", "out.Y")}, "out.Y: got shape"},
      {affine, {copy("out.Y", "out.Z")}, "out.Z: not produced"},
      {affine, {copy("din.b", "din.c")}, "din.c: not produced"},
      {affine, {drop("din.b")}, "din.b: not expected"},
      {affine, {drop("dout.")}, "only one of dout and din"},
      {affine, {drop("out.")}, "neither outputs nor an error"},
      {affine, {copy("in.b", "in.c")}, "takes no input 'c'"},
      {affine, {set("attrs", R"({"scale": 2})")}, "takes no attribute 'scale'"},
      {affine, {set("attrs", "{")}, "'attrs' is not"},
      {affine, {set("op", "convolve")}, "unknown op 'convolve'"},
      {affine, {drop("in.b"), copy("in.X", "in.b")}, "threw: "},
      {affine, {drop("out."), drop("d"), set("error", "none")}, "succeeded, but must be refused"},
      // The runner's own complaints are not the refusal that these two expect.
      {"gemm.mismatch", {drop("in.B")}, "has no input 'B'"},
      {"gemm.mismatch", {set("attrs", "{}")}, "has no attribute 'trans1'"},
  };
}

/// Whether the folder's report has that verdict, message and last line.
bool expect(const fs::path& folder, bool passes, const std::string& message,
            const std::string& tally) {
  std::ostringstream out;
  const bool passed = conformance::check_folder(folder, {{}, {instruction_set()}}, out);
  const std::string report = out.str();
  if (passed == passes && report.find(message) != std::string::npos && report.ends_with(tally)) {
    return true;
  }
  std::cerr << "expected \"" << message << "\" and " << tally << "in this report:\n" << report;
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: test-conformance-runner CASES SCRATCH\n";
    return 2;
  }
  const fs::path cases = argv[1];
  const fs::path scratch = argv[2];
  const fs::path good = scratch / "good.safetensors";
  const fs::path spoilt = scratch / "spoilt.safetensors";
  fs::create_directories(scratch);

  bool ok = true;
  for (const Fault& fault : faults()) {
    TensorFile file = read_safetensors(cases / (fault.source + ".safetensors"));
    write_safetensors(file, good);
    fs::remove(spoilt);
    ok &= expect(scratch, true, "", "1 passed, 0 failed\n");

    for (const Edit& edit : fault.edits) edit(file);
    write_safetensors(file, spoilt);
    ok &= expect(scratch, false, fault.message, "1 passed, 1 failed\n");
  }
  std::ofstream(spoilt) << "not a safetensors file";
  ok &= expect(scratch, false, "FAIL spoilt: ", "1 passed, 1 failed\n");
  return ok ? 0 : 1;
}
