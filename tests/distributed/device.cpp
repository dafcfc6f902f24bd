// The NCCL channel on the simulated device, whose stand-in reaches the other ranks through MPI.

#include "support/device.hpp"

#include <thread>

#include "distributed/coordinator.hpp"
#include "distributed/ranks.hpp"
#include "simulator/nccl.hpp"

namespace autodiff::test {
namespace {

/// A rank whose collectives leave their tensors as they are.
struct Peers {
  Peers() {
    simulator::settings().sum_over_ranks = [](const Tensor&) {};
  }
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  ~Peers() {
    simulator::settings() = {};
    peers.connections_left = simulator::NcclPeers().connections_left;
  }

  simulator::NcclPeers& peers = simulator::nccl_peers();
  const Tensor x = ones({2}, DType::f32, device_named("simulated"));
};

/// A world that may be given up, which MPI's may not be in the middle of the tests. Its other rank
/// agrees with all that this one says.
World agreeable_world(const WorldOptions& options) {
  struct Echo final : detail::HostChannel {
    [[nodiscard]] detail::RankInfo rank_info() const override { return {.size = 2}; }
    void sum(Tensor /*values*/) override {}
    void broadcast(Tensor /*values*/) override {}
    void unite(Tensor requests) override { requests.rows(1, 2).copy_from(requests.rows(0, 1)); }
    void abandon() override {}
    [[nodiscard]] bool finished() override { return true; }
  };
  return detail::WorldAccess::join(std::make_unique<Echo>(), options);
}

}  // namespace

TEST_CASE("ranks on devices train as one process does on the host") {
  const World world = several_ranks(), behind_nccl = several_ranks();
  simulator::settings().sum_over_ranks = [&](Tensor x) { x.copy_from(behind_nccl.sum(x)); };
  simulator::settings().broadcast_over_ranks = [&](Tensor x) {
    x.copy_from(behind_nccl.broadcast(x));
  };
  // With AUTODIFF_DEVICE=cuda, this is the real NCCL, on a GPU for each rank.
  device_from_environment("simulated");
  const Device device = Device::cuda(world.local_rank() % cuda_device_count());

  for (const bool lazy_rows : {false, true}) {
    const auto alone = Training{.lazy_rows = lazy_rows}.run({}, 4 * Index{world.size()});
    const auto together =
        Training{.device = device, .lazy_rows = lazy_rows, .parallel = {.bucket_bytes = 1200}}.run(
            world, 4);
    for (std::size_t i = 0; i < alone.size(); ++i) {
      CHECK(together[i].device() == device);
      CHECK(distance(together[i], alone[i]) < 1e-10);
      CHECK(is_same_on_all_ranks(world, together[i]));
    }
  }
}

TEST_CASE_METHOD(Peers, "the timeout covers a rank that is lost while NCCL connects") {
  peers.connections_left = GENERATE(0, 1);  // at the start, or inside the first collective
  const World world = agreeable_world({.timeout_seconds = 0.05});
  CHECK_FAILS(world.sum(x), WorldError, "one has died or is stuck");
  CHECK(peers.open_communicators == 0);
}

TEST_CASE_METHOD(Peers, "a rank reports its error even if the others never abort") {
  peers.connections_left = 0;
  peers.hold_up_abort = true;
  const World world = agreeable_world({.timeout_seconds = 0.05});
  CHECK_FAILS(world.sum(x), WorldError, "one has died or is stuck");
  CHECK(peers.open_communicators == 1);
  peers.hold_up_abort = false;
  while (peers.open_communicators != 0) std::this_thread::yield();
}

TEST_CASE_METHOD(Peers, "when a rank leaves, all abort their communicators at once") {
  World world = several_ranks();
  static_cast<void>(world.sum(x));
  CHECK(peers.open_communicators == 1);
  if (is_last(world)) {
    world = World();
  } else {
    CHECK_FAILS(world.sum(x), WorldError, "has left the job");
  }
  CHECK(peers.open_communicators == 0);
}

}  // namespace autodiff::test
