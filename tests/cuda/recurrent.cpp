// Recurrent layers on a device, through the library's own kernels and through cuDNN.

#include "cuda/cudnn.hpp"
#include "cuda/like_host.hpp"
#include "support/cells.hpp"

namespace autodiff::test {
namespace {

struct Options {
  Options() = default;
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() { set_cuda_options({}); }
};

#ifdef AUTODIFF_WITH_CUDNN
const std::vector<int> with_cudnn_or_not{0, 1};
#else
const std::vector<int> with_cudnn_or_not{0};
#endif

enum class Start { absent, shared, own };

struct Problem {
  /// The outputs, and the gradients of every input. `between` runs before each backward pass.
  [[nodiscard]] std::vector<Tensor> solve(
      Device device, int backward_passes = 1, const std::function<void()>& between = [] {}) const {
    Draw draw;
    Tape tape(Mode::train, Rng(1));
    std::vector<Var> inputs;
    const auto variable = [&](const Tensor& value) {
      return inputs.emplace_back(tape.variable(value.to(dtype).to(device)));
    };
    const Index stack = sizes.depth * sizes.directions;
    const auto state = [&](bool used) {
      if (!used || start == Start::absent) return Var();
      return variable(draw(start == Start::shared ? Shape{stack, sizes.hidden}
                                                  : Shape{stack, layout.count(), sizes.hidden}));
    };
    const Var x = variable(draw({layout.rows(), sizes.input})).with_layout(layout);
    const RecurrentState initial{state(true), state(cell == Cell::lstm)};
    std::vector<Var> weights = draw_weights(draw, cell, sizes);
    for (Var& weight : weights) weight = variable(weight.value());

    const auto [y, last] = recurrent(cell, x, in_sets(weights), initial,
                                     {.bidirectional = sizes.directions == 2, .dropout = 0.2});
    std::vector<Tensor> results;
    std::vector<Seed> seeds;
    for (const Var& output : {y, last.h, last.c}) {
      if (!output.defined()) continue;
      results.push_back(output.value());
      seeds.push_back({output, draw(output.shape()).to(dtype).to(device)});
    }
    for (int pass = 0; pass < backward_passes; ++pass) {
      between();
      tape.backward(seeds, {.retain = true});
      for (const Var& input : inputs) results.push_back(tape.grad(input).clone());
    }
    return results;
  }

  Cell cell;
  Layout layout;
  StackSizes sizes;
  Start start = Start::own;
  DType dtype = DType::f64;
};

double largest_distance(const std::vector<Tensor>& got, const std::vector<Tensor>& want) {
  REQUIRE(got.size() == want.size());
  double largest = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    largest = std::max(largest, distance(got[i], want[i]));
  }
  return largest;
}

}  // namespace

TEST_CASE_METHOD(Options, "recurrent stacks match the host's, in two backward passes") {
  const Cell cell = GENERATE(from_range(all_cells));
  const bool cudnn = GENERATE(from_range(with_cudnn_or_not)) != 0;
  set_cuda_options({.cudnn = cudnn});
  const Layout ragged{0, 5, 1, 0, 9, 5, 2, 0};
  const std::vector<Problem> problems{
      {cell, ragged, {3, 5, 3, 2}},
      {cell, ragged, {7, 37, 2, 2}, Start::shared, DType::f32},
      {cell, ragged, {4, 3, 2, 1}, Start::absent},
      {cell, Layout(std::vector<Index>(600, 1)), {2, 2, 1, 2}, Start::shared},
      {cell, {0, 0}, {2, 3, 2, 2}, Start::shared},
      {cell, {2, 0, 1}, {0, 3, 1, 2}},
  };
  for (std::size_t i = 0; i < problems.size(); ++i) {
    CAPTURE(cell_name(cell), cudnn, i);
    const Problem& problem = problems[i];
    CHECK(largest_distance(problem.solve(tested_device(), 2), problem.solve(Device::cpu(), 2)) <
          (problem.dtype == DType::f32 ? 1e-4 : 1e-11));
  }
}

TEST_CASE_METHOD(Options, "recurrent gradients match the host's on each of 50 repeats") {
  const Cell cell = GENERATE(from_range(all_cells));
  const bool cudnn = GENERATE(from_range(with_cudnn_or_not)) != 0;
  const Layout layout = GENERATE(Layout{4}, Layout{4, 4, 4, 4, 4});
  CAPTURE(cell_name(cell), cudnn, layout.count());
  set_cuda_options({.cudnn = cudnn});
  const Problem problem{cell, layout, {10, 5}, Start::own, DType::f32};
  const std::vector<Tensor> expected = problem.solve(Device::cpu());
  const std::vector<Tensor> first = problem.solve(tested_device());
  for (int repeat = 0; repeat < 50; ++repeat) {
    const std::vector<Tensor> results = problem.solve(tested_device());
    CHECK(largest_distance(results, expected) < 1e-4);
    if (!cudnn) CHECK(largest_distance(results, first) == 0);  // cuDNN does not promise it
  }
}

#ifdef AUTODIFF_WITH_CUDNN

TEST_CASE_METHOD(Options, "a recurrent layer's backward pass survives a change of options") {
  const std::array<CudaOptions, 3> all{{{}, {.cudnn = true}, {.tf32 = true, .cudnn = true}}};
  const Problem problem{Cell::lstm, {3, 0, 4}, {3, 4, 2, 2}, Start::own, DType::f32};
  const std::vector<Tensor> expected = problem.solve(Device::cpu());
  for (const CudaOptions& before : all) {
    for (const CudaOptions& after : all) {
      set_cuda_options(before);
      const auto results = problem.solve(tested_device(), 1, [&] { set_cuda_options(after); });
      CHECK(largest_distance(results, expected) < (before.tf32 || after.tf32 ? 2e-2 : 1e-5));
    }
  }
}

TEST_CASE_METHOD(Options, "a recurrent layer takes a sequence that is too long for cuDNN") {
  set_cuda_options({.cudnn = true});
  const auto run = [](Device device) {
    const Tensor one = ones({1, 1}, DType::f32, device);
    const Tensor x = ones({65536, 1}, DType::f32, device);
    return Ops::recurrent({Cell::rnn_relu, x, {65536}, {{one, one}}}).state.h.item();
  };
  CHECK(run(tested_device()) == 65536);
}

TEST_CASE("the real cuDNN has every function that recurrent layers call") {
  CHECK_NOTHROW(gpu::load_cudnn());
}

#else

TEST_CASE_METHOD(Options, "a build without cuDNN says so when a recurrent layer asks for it") {
  set_cuda_options({.cudnn = true});
  const Problem problem{Cell::gru, {2}, {}};
  CHECK_FAILS(problem.solve(tested_device()), DeviceError, "found no cuDNN 9");
}

#endif

}  // namespace autodiff::test
