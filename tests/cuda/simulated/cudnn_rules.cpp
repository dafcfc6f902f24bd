// Calls that break one of cuDNN's rules each, which its stand-in must catch.

#ifdef AUTODIFF_WITH_CUDNN

#include "autodiff/autodiff.hpp"
#include "core/access.hpp"
#include "cuda/cudnn.hpp"
#include "cuda/simulated/faults.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Tensor filled(const Shape& shape, double value = 0.3) {
  return full(shape, value, DType::f32, device_named("simulated"));
}

/// A GRU's forward pass, and the means to go on from it.
struct AfterForward {
  AfterForward() { cudnn.forward(operands, state); }

  void data(const gpu::CudnnLayer& with) {
    with.backprop_data(operands, filled({3, 2}), {}, dx, state);
  }
  void weights() { cudnn.add_weight_gradients(operands, dweights); }

  std::array<CellWeights<Tensor>, 1> sets{{{filled({6, 4}), filled({6, 2})}}};
  CellLayer layer{Cell::gru, filled({3, 4}), {2, 1}, sets};
  gpu::StepOrder order{layer};
  gpu::CudnnLayer cudnn{layer, order, {.training = true, .tf32 = false}};
  gpu::CudnnOperands operands{layer.x,
                              {filled({1, 2, 2})},
                              filled({cudnn.weights_size()}),
                              filled({3, 2}),
                              filled({2 * cudnn.reserve_size()})};
  CellState<Tensor> state{filled({1, 2, 2})};
  Tensor dx = filled({3, 4});
  Tensor dweights = filled({cudnn.weights_size()}, 0);
};

}  // namespace

TEST_CASE_METHOD(AfterForward, "cuDNN's reserve serves one backward pass, data first") {
  check_fault("before the data's", [&] { weights(); });
  data(cudnn);
  check_fault("no fault", [&] { weights(); });
  check_fault("not fresh from a forward pass", [&] { data(cudnn); });
}

TEST_CASE_METHOD(AfterForward, "cuDNN's backward pass needs the forward one's operands and maths") {
  for (Tensor* operand : {&operands.x, &operands.y, &operands.initial.h, &operands.weights}) {
    check_fault("not given what its forward pass had", [&] {
      operand->fill(1);
      data(cudnn);
      weights();
    });
  }
  Tensor larger = filled({10 * cudnn.reserve_size()});
  larger.rows(0, operands.reserve.size()).copy_from(operands.reserve);
  operands.reserve = larger;
  check_fault("not given what its forward pass had", [&] {
    data({layer, order, {.training = true, .tf32 = true}});
  });
}

TEST_CASE_METHOD(AfterForward, "cuDNN adds to weight gradients, at the addresses that it gives") {
  const auto* start = input<float>(dweights);
  const Index bias = static_cast<float*>(cudnn.locate(dweights, 0, 2).bias) - start;
  CHECK(cudnn.locate(dweights, 0, 1).matrix < cudnn.locate(dweights, 0, 0).matrix);
  data(cudnn);
  weights();
  const double once = values(dweights)[bias];
  weights();
  CHECK(once > 0);
  CHECK(values(dweights)[bias] == Catch::Approx(2 * once));
}

TEST_CASE_METHOD(AfterForward, "cuDNN refuses sizes and lengths that it was not told of") {
  operands.reserve = filled({cudnn.reserve_size() - 1});
  CHECK_FAILS(cudnn.forward(operands, state), DeviceError, "an array is too small");
  CHECK_FAILS(cudnn.locate(dweights, 1, 0), DeviceError, "no such pseudo-layer");

  layer.layout = {65536};
  const gpu::StepOrder too_long(layer);
  CHECK_FAILS(gpu::CudnnLayer(layer, too_long, {}), DeviceError,
              "cudnnSetRNNDataDescriptor failed");
}

TEST_CASE_METHOD(AfterForward, "the option chooses cuDNN, which uses TF32 only on request") {
  const auto run = [&](const CudaOptions& options) {
    const Tensor x = filled({9, 1}, 1 + 0x1p-12);
    const auto before = simulator::counters();
    set_cuda_options(options);
    const Tensor y =
        Ops::recurrent({Cell::rnn_relu, x, {9}, {{filled({1, 1}, 1), filled({1, 1})}}}).y;
    set_cuda_options({});
    CHECK(simulator::counters().library_calls - before.library_calls == (options.cudnn ? 1 : 9));
    CHECK(simulator::counters().waits == before.waits);
    return values(y).front();
  };
  CHECK(run({}) == 1 + 0x1p-12);
  CHECK(run({.cudnn = true}) == 1 + 0x1p-12);
  CHECK(run({.tf32 = true, .cudnn = true}) == 1);
}

}  // namespace autodiff::test

#endif
