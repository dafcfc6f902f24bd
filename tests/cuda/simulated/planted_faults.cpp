// Kernels and host code with a mistake each, which the simulated device must catch.

#include <set>

#include "cuda/blas.hpp"
#include "cuda/simulated/faults.hpp"
#include "cuda/team.cuh"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using gpu::for_each;
using gpu::for_each_team;
using gpu::Team;

const Device device = device_named("simulated");

/// 0, 1, 2, ..., each passed through shared memory by the thread whose number differs by
/// `distance`.
Values swap_through_shared(unsigned distance, bool with_barrier) {
  Tensor y = empty({gpu::block_size}, DType::f64, device);
  auto* out = output<double>(y);
  const auto body = [=](Team team, Index) {
    Team::shared<double>()[threadIdx.x] = threadIdx.x ^ distance;
    if (with_barrier) team.sync();
    out[threadIdx.x] = Team::shared<double>()[threadIdx.x ^ distance];
  };
  for_each_team(device, Team::Kind::block, 1, body, gpu::block_size * sizeof(double));
  return values(y);
}

}  // namespace

TEST_CASE("a missing barrier gives NaN, between warps and within one, at any seed") {
  for (const unsigned distance : {255U, 1U}) {
    for (simulator::settings().seed = 0; simulator::settings().seed < 5;
         ++simulator::settings().seed) {
      CHECK(swap_through_shared(distance, true) == values(arange(0, gpu::block_size)));
      const Values raced = swap_through_shared(distance, false);
      CHECK(std::count_if(raced.begin(), raced.end(), gpu::is_nan<double>) == gpu::block_size / 2);
    }
  }
}

TEST_CASE("threads that miss a barrier or a shuffle are caught") {
  check_fault("some warps left before a barrier", [] {
    for_each_team(device, Team::Kind::block, 1, [](Team team, Index) {
      if (Team::warp() != 3) team.sync();
    });
  });
  check_fault("only some lanes", [] {
    for_each_team(device, Team::Kind::warp, 1, [](Team team, Index) {
      if (team.rank() < 31) team.sum(1);
    });
  });
}

TEST_CASE("a result that depends on the order of blocks differs from run to run") {
  const auto last_block = [] {
    Tensor y = empty({}, DType::i64, device);
    auto* out = output<Index>(y);
    for_each_team(device, Team::Kind::block, 12, [=](Team, Index task) { *out = task; });
    return y.item<Index>();
  };
  std::set<Index> seen;
  for (int run = 0; run < 10; ++run) seen.insert(last_block());
  CHECK(seen.size() > 3);
}

TEST_CASE("overruns are caught") {
  Tensor x = zeros({5}, DType::f32, device);
  auto* data = output<float>(x);
  const auto touch = [=](Index count, Index shift) {
    return [=] { for_each(device, count, [=](Index i) { data[i + shift] = 1; }); };
  };
  check_fault("no fault", touch(5, 0));
  check_fault("overran the end of an allocation", touch(6, 0));
  check_fault("wrote before the start of an allocation", [&] {
    touch(5, -1)();
    x = {};
  });
  check_fault("memory that is not allocated", [&] {
    x = {};
    touch(5, 0)();
  });
  check_fault("overran its shared memory", [] {
    for_each_team(
        device, Team::Kind::block, 1, [](Team, Index) { Team::shared<float>()[4] = 1; }, 16);
  });
  check_fault("overran the end of an allocation", [=] {
    gpu::multiply<float>(device, {1, 1, 6}, {data, 6}, {data, 1}, {data, 1});
  });
}

TEST_CASE("each side is kept out of the other's memory") {
  Tensor x = ones({5}, DType::f32, device);
  auto* data = output<float>(x);
  synchronize(device);
  check_fault("host code touched device memory", [=] { *static_cast<volatile float*>(data) = 1; });
  check_fault("another device's memory", [=] {
    for_each(Device::cuda(1), 5, [=](Index i) { data[i] = 2; });
    synchronize(Device::cuda(1));
  });
  std::array<float, 5> on_host{};
  float* host = on_host.data();
#if __has_builtin(__builtin_clear_padding)
  check_fault("a pointer into the host's memory",
              [=] { for_each(device, 5, [=](Index i) { data[i] = host[i]; }); });
#endif
  check_fault("not on its device", [=] {
    gpu::multiply<float>(device, {1, 1, 5}, {host, 5}, {data, 1}, {data, 1});
  });
}

TEST_CASE("memory starts as NaN, and work is not done until it is waited for") {
  CHECK(std::isnan(empty({}, DType::f32, device).item()));
  CHECK(std::isnan(empty({}, DType::f64, device).item()));
  static bool has_run = false;
  for_each(device, 1, [](Index) { has_run = true; });
  CHECK_FALSE(has_run);
  synchronize(device);
  CHECK(has_run);
}

TEST_CASE("the stand-in for cuBLAS refuses a leading dimension that is too short") {
  Tensor x = zeros({4}, DType::f32, device);
  auto* data = output<float>(x);
  CHECK_THROWS_AS(gpu::multiply<float>(device, {2, 2, 2}, {data, 1}, {data, 2}, {data, 2}),
                  DeviceError);
}

}  // namespace autodiff::test
