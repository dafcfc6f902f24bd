// What the backend does on machines that a test cannot otherwise have.

#include "autodiff/autodiff.hpp"
#include "cuda/library.hpp"
#include "cuda/status.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

struct Machine {
  Machine() { simulator::install(); }
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() {
    simulator::settings() = {};
    set_cuda_options({});
  }
};

}  // namespace

TEST_CASE_METHOD(Machine, "a missing driver, GPU or library is named") {
  const auto use_gpu = [] { return zeros({1}, DType::f32, Device::cuda(2)); };
  CHECK(cuda_device_count() == 2);
  CHECK_FAILS(use_gpu(), DeviceError, "cuda:2 is not available: the driver finds 2 GPUs");
  simulator::settings().has_gpus = false;
  CHECK_FAILS(use_gpu(), DeviceError, "the NVIDIA driver finds no GPU");
  simulator::settings().has_driver = false;
  CHECK_FAILS(use_gpu(), DeviceError, "no NVIDIA driver is installed");
  CHECK(cuda_device_count() == 0);
  simulator::settings().has_libraries = false;
  CHECK_FAILS(gpu::Library("cublas", 13), DeviceError, "cannot load libcublas.so.13; install it");
}

TEST_CASE_METHOD(Machine, "a GPU that the build has no code for is named, with the remedy") {
  CHECK_FAILS(gpu::check(cudaErrorNoKernelImageForDevice, "a launch"), DeviceError,
              "compute capability 7.5; build with -DCMAKE_CUDA_ARCHITECTURES=75");
  CHECK_FAILS(gpu::check(cudaErrorUnsupportedPtxVersion, "a launch"), DeviceError,
              "update the driver, or build with -DCMAKE_CUDA_ARCHITECTURES=75");
}

TEST_CASE_METHOD(Machine, "two devices keep apart, and tensors pass between them") {
  const Tensor first = tensor({{1.0, 2.0}, {3.0, 4.0}}).to(Device::cuda(0));
  const Tensor second = first.to(Device::cuda(1));
  const Var product = matmul(first, first);
  CHECK(same_bits(matmul(second, second).value(), product.value()));
  CHECK_FAILS(first * second, DeviceError, "cuda:1");
}

TEST_CASE_METHOD(Machine, "products use TF32 only on request") {
  const Tensor x = full({1, 1}, 1 + 0x1p-12, DType::f32, Device::cuda());
  const auto product = [&] { return matmul(x, ones_like(x)).item(); };
  CHECK(product() == 1 + 0x1p-12);
  set_cuda_options({.tf32 = true});
  CHECK(product() == 1);
  set_cuda_options({});
  CHECK(product() == 1 + 0x1p-12);
}

TEST_CASE_METHOD(Machine, "wherever memory runs out in a step, nothing leaks or changes") {
  const Device device = Device::cuda();
  synchronize(device);
  const auto& in_use = simulator::counters().bytes_in_use;
  const auto at_start = in_use;
  {
    const Model model =
        chain(Embed({.rows = 9, .out = 4}), Seq2Col(), Maxout({.out = 4}), LayerNorm());
    model.initialize();
    simulator::settings().memory_bytes = in_use + 200;
    CHECK_THROWS_AS(model.to(device), OutOfMemoryError);
    for (const Parameter& each : model.parameters()) CHECK(each.value().device().is_cpu());
    simulator::settings() = {};
    model.to(device);

    Adam adam(model.parameters(), {.average = true});
    const Parameter table = model.parameters().front();
    const Tensor before = table.value().to(Device::cpu());
    int failures = 0;
    for (std::size_t limit = in_use; adam.steps() == 0; limit += 64) {
      CHECK(same_bits(table.value(), before));
      simulator::settings().memory_bytes = limit;
      try {
        Tape tape(Mode::train);
        const Ragged words(tensor({1, 2, 8}), Layout{1, 2});
        tape.backward(sum(pow(model(tape.input(words.to(device))), 3)));
        adam.step();
      } catch (const OutOfMemoryError&) {
        ++failures;
        adam.zero_grad();
      }
    }
    CHECK(failures > 20);
    CHECK_FALSE(same_bits(table.value(), before));
  }
  CHECK(in_use == at_start);
}

}  // namespace autodiff::test
