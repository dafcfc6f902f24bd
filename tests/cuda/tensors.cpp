// Tensors on a device: moving, converting, and what goes wrong.

#include <thread>

#include "cuda/blas.hpp"
#include "cuda/like_host.hpp"
#include "cuda/nccl.hpp"

namespace autodiff::test {

TEST_CASE("tensors of every type go to the device and back, and convert there as on the host") {
  const Device device = tested_device();
  const Tensor extremes = tensor({0.0, -0.0, 1.5, -2.5, 3e9, -3e9, 1e19, 1e30, inf, -inf, nan});
  const std::array types{DType::f32, DType::f64, DType::i32,    DType::i64,
                         DType::u32, DType::u64, DType::boolean};
  for (const DType from : types) {
    const Tensor x = extremes.to(from);
    CHECK(same_bits(x.to(device), x));
    CHECK(same_bits(full({3}, 7.5, from, device), full({3}, 7.5, from)));
    for (const DType to : types) CHECK(distance(x.to(device).to(to), x.to(to)) == 0);
  }
  CHECK(empty({0, 3}, DType::f32, device).clone().to_vector<float>().empty());
}

TEST_CASE("views share device memory, outlive their parent, and may overlap in a copy") {
  Tensor all = arange(0, 6).to(tested_device());
  Tensor tail = all.rows(1, 6);
  tail.copy_from(all.rows(0, 5));
  all = {};
  CHECK(values(tail) == Values{0, 1, 2, 3, 4});
  CHECK_FAILS(tail.bytes(), DeviceError, "not on the host");
}

TEST_CASE("an upload takes its bytes at once, however many are on their way") {
  const Device device = tested_device();
  Tensor source = empty({(Index{9} << 20) / 4 + 3}, DType::i32);
  std::vector<Tensor> uploaded;
  for (int round = 0; round < 9; ++round) {  // more than the pinned memory holds
    source.fill(round);
    uploaded.push_back(source.to(device));
  }
  for (int round = 0; round < 9; ++round) {
    source.fill(round);
    CHECK(same_bits(uploaded[round], source));
  }
}

TEST_CASE("operands on different devices are refused") {
  const Device device = tested_device();
  const Tensor here = ones({2, 2});
  const Tensor there = here.to(device);
  CHECK_FAILS(here + there, DeviceError, "cuda:");
  CHECK_FAILS(matmul(there, here), DeviceError, "is on cpu");
  CHECK_FAILS(concat({there, here}), DeviceError, "is on cpu");
  CHECK_FAILS(where(here > 0, there, there), DeviceError, "cuda:");
  CHECK_FAILS(cross_entropy(there, tensor({0, 1})), DeviceError, "labels is on cpu");
  CHECK_FAILS(gather_add(here, tensor({0, 1}).to(device)), DeviceError, "are on cpu");
  CHECK_FAILS(here.to(Device::cuda(99)), DeviceError, "cuda:99 is not available");
}

TEST_CASE("a device that is full says so, and goes on working") {
  const Device device = tested_device();
  CHECK_FAILS(empty({Index{1} << 40}, DType::f32, device), OutOfMemoryError,
              "out of memory: a tensor needs 4194304.0 MiB");
  release_cached_memory();
  const Tensor indices = tensor({1, 0, 1}).to(device);
  const Tensor table = zeros({2, 1}, DType::f32, device);
  CHECK(values(scatter_add(table, indices, ones({3, 1}, DType::f32, device)).value()) ==
        Values{1, 2});
}

TEST_CASE("an index out of range is reported once, at the next wait, and writes nothing") {
  const Device device = tested_device();
  Tensor table = zeros({3, 2}, DType::f32, device);
  Ops::scatter_add(table, tensor({0, 3}).to(device), ones({2, 2}, DType::f32, device));
  Ops::scatter_add(table, tensor({-1, 2}).to(device), ones({2, 2}, DType::f32, device));
  CHECK_FAILS(synchronize(device), ValueError, "index 3 is outside a table of 3 rows");
  CHECK(values(table) == Values{0, 0, 0, 0, 1, 1});  // from the second call alone

  const Tensor huge = tensor<std::uint64_t>({~std::uint64_t{0}}).to(device);
  CHECK_FAILS(values(Ops::gather_add(table, huge)), ValueError, "outside a table of 3 rows");

  Tensor dx;
  Ops::backprop_maxout(ones({1, 1}, DType::f32, device), tensor({{2}}).to(device), 2,
                       overwrite(dx));
  CHECK_FAILS(values(dx), ValueError, "piece 2 of 2");
}

TEST_CASE("threads share a device and a model") {
  const Device device = tested_device();
  const Model model = chain(Seq2Col(), Maxout({.out = 8}), LayerNorm(), MeanPooling());
  model.initialize({.device = device, .input_width = 5});
  const Ragged batch(Draw()({7, 5}).to(DType::f32), Layout{3, 4});
  std::array<Tensor, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Tensor& result : results) {
      threads.emplace_back([&] {
        Tape tape(Mode::infer);
        result = model(tape.input(batch.to(device))).value().to(Device::cpu());
      });
    }
  }
  Tape tape(Mode::infer);
  const Tensor expected = model(tape.input(batch.to(device))).value();
  for (const Tensor& result : results) CHECK(same_bits(result, expected));
}

TEST_CASE("a thread hears of its bad index even if another waits first") {
  const Device device = tested_device();
  const auto take_row = [&](int row) {
    return take(ones({3, 2}, DType::f32, device), tensor({row}).to(device));
  };
  take_row(7);
  std::string other_error;
  std::thread([&] {
    try {
      take_row(9);
      synchronize(device);
    } catch (const ValueError& error) {
      other_error = error.what();
    }
  }).join();
  CHECK_THAT(other_error, Catch::Matchers::ContainsSubstring("index 9"));
  CHECK_FAILS(synchronize(device), ValueError, "index 7");

  std::thread(take_row, 8).join();  // which leaves its result to others
  CHECK_FAILS(synchronize(device), ValueError, "index 8");
  CHECK_NOTHROW(synchronize(device));
}

TEST_CASE("the real cuBLAS has every function that the backend calls") {
  CHECK_NOTHROW(gpu::load_cublas());
}

#ifdef AUTODIFF_WITH_NCCL
TEST_CASE("the real NCCL has every function that the backend calls") {
  CHECK(gpu::load_nccl() >= 21400);  // the first that need not block
}
#endif

}  // namespace autodiff::test
