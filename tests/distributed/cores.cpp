// How the ranks on one machine divide its cores.

#include <sched.h>

#include "core/cpu_quota.hpp"
#include "core/thread_pool.hpp"
#include "distributed/coordinator.hpp"
#include "distributed/ranks.hpp"

namespace autodiff::test {
namespace {

/// Says where a rank is, on a machine that the test makes up. It carries nothing.
struct Placed final : detail::HostChannel {
  explicit Placed(detail::RankInfo where) : own(std::move(where)) {}
  [[nodiscard]] detail::RankInfo rank_info() const override { return own; }
  void sum(Tensor /*values*/) override {}
  void broadcast(Tensor /*values*/) override {}
  void unite(Tensor /*bits*/) override {}
  void abandon() override {}
  [[nodiscard]] bool finished() override { return true; }

  detail::RankInfo own;
};

void check_share(int local_ranks, const std::vector<int>& ranks_on_cores, int expected) {
  set_threads(1024);
  detail::WorldAccess::join(std::make_unique<Placed>(detail::RankInfo{
                                .local_size = local_ranks, .ranks_on_cores = ranks_on_cores}),
                            {});
  CHECK(threads() == std::clamp(cores_within_quota(1 << 20) / local_ranks, 1, expected));
}

std::vector<int> ranks_on_cores() {
  const World world = several_ranks({.share_cores = false});
  return detail::WorldAccess::coordinator(world)->rank_info().ranks_on_cores;
}

}  // namespace

TEST_CASE("ranks share the machine's cores") {
  const RuntimeGuard guard;
  set_threads(1024);
  const int ranks = several_ranks({.share_cores = false}).size();
  CHECK(threads() == 1024);
  several_ranks();
  CHECK(threads() <= std::max(1, visible_cores() / ranks));
}

TEST_CASE("a rank's threads are its share of the cores that it may run on") {
  const RuntimeGuard guard;
  check_share(2, std::vector(8, 2), 4);   // confined together, as by taskset
  check_share(4, std::vector(6, 1), 6);   // each bound to its own
  check_share(6, std::vector(12, 3), 4);  // three on each socket
  check_share(5, std::vector(2, 5), 1);   // more ranks than cores
  check_share(2, {1, 1, 2, 2, 2}, 3);
}

TEST_CASE("ranks learn each other's affinity") {
  const World world = several_ranks({.share_cores = false});
  cpu_set_t all{}, first{};
  REQUIRE(sched_getaffinity(0, sizeof(all), &all) == 0);
  std::vector expected(CPU_COUNT(&all), world.size());
  CHECK(ranks_on_cores() == expected);

  for (int core = 0; CPU_COUNT(&first) == 0; ++core) {
    if (CPU_ISSET(core, &all)) CPU_SET(core, &first);
  }
  if (world.is_root()) sched_setaffinity(0, sizeof(first), &first);
  expected.assign(world.is_root() ? 1 : expected.size(), world.size() - 1);
  expected[0] = world.size();
  CHECK(ranks_on_cores() == expected);
  sched_setaffinity(0, sizeof(all), &all);
}

}  // namespace autodiff::test
