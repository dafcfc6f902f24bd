// The NCCL channel on the simulated device, whose stand-in reaches the other ranks through MPI.

#include "support/device.hpp"
#include "distributed/ranks.hpp"

namespace autodiff::test {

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

}  // namespace autodiff::test
