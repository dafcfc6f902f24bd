#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "distributed/ranks.hpp"

namespace autodiff::test {

TEST_CASE("a process alone is a world") {
  const World world;
  CHECK(world.size() == 1);
  CHECK(world.is_root());
  CHECK(world.sum(2.5) == 2.5);
  CHECK(values(world.broadcast(tensor({1, 2}))) == Values{1, 2});
  CHECK_FAILS(world.on_root([] { throw FileError("full"); }), FileError, "full");
}

TEST_CASE("ranks sum and broadcast") {
  const World world = several_ranks();
  const double n = world.size(), own = world.rank();
  CHECK(world.local_rank() == world.rank());
  CHECK(world.sum(own) == n * (n - 1) / 2);
  CHECK(world.broadcast(own + 5) == 5);
  const Tensor given = tensor({1.0, own});
  CHECK(values(world.sum(given)) == Values{n, n * (n - 1) / 2});
  CHECK(values(given) == Values{1, own});
  CHECK(values(world.broadcast(tensor({7, world.rank()}))) == Values{7, 0});
  CHECK(world.sum(zeros({0, 3})).shape() == Shape{0, 3});
  CHECK_FAILS(world.sum(tensor({1})), TypeError, "sum: the tensor");
}

TEST_CASE("sums are right on both sides of the size at which ranks divide them") {
  const World world = several_ranks();
  const double n = world.size();
  for (const DType dtype : {DType::f32, DType::f64}) {
    for (const Index size : {2047, 2048, 3071, 3072, 3073, 10'001}) {
      const Tensor counting = arange(0, static_cast<double>(size), 1, dtype);
      CHECK(same_bits(world.sum(counting * (world.rank() + 1)), counting * (n * (n + 1) / 2)));
    }
  }
}

TEST_CASE("a tensor too large for one message arrives whole", "[large]") {
  const World world = several_ranks();
  const Index size = (Index{1} << 23) + 3;
  const Tensor counting = arange(0, static_cast<double>(size), 1, DType::f64);
  CHECK(same_bits(world.sum(counting), counting * world.size()));
  CHECK(same_bits(world.broadcast(counting + world.rank()), counting));
}

TEST_CASE("only the root does its work, and the others hear if it fails") {
  const World world = several_ranks();
  double runs = 0;
  world.on_root([&] { ++runs; });
  CHECK(runs == (world.is_root() ? 1 : 0));

  const auto fail = [] { throw FileError("modèle: the disk is full"); };
  const auto meet = [&] { runs = world.sum(1); };
  if (world.is_root()) {
    CHECK_FAILS(world.on_root(fail), FileError, "the disk is full");
    CHECK_FAILS(world.on_root(meet), StateError, "the work uses the world");
  } else {
    CHECK_FAILS(world.on_root(fail), WorldError, "rank 0 failed: modèle: the disk is full");
    CHECK_FAILS(world.on_root(meet), WorldError, "the work uses the world");
  }
  CHECK(world.sum(1) == world.size());
}

TEST_CASE("ranks that disagree are told so, and do not hang") {
  const World world = several_ranks();
  const std::string last = "rank " + std::to_string(world.size() - 1);
  SECTION("in a value") {
    world.check_same("the seed", "1");
    CHECK_FAILS(world.check_same("the seed", is_last(world) ? "2" : "1"), WorldError,
                last + " differs from rank 0 in the seed");
  }
  SECTION("in a shape") {
    CHECK_FAILS(world.sum(zeros({is_last(world) ? 2 : 3})), WorldError, "the tensor's shape");
  }
  SECTION("in the call") {
    CHECK_FAILS(is_last(world) ? world.broadcast(zeros({1})) : world.sum(zeros({1})), WorldError,
                last + " called broadcast where rank 0 called sum");
  }
  CHECK_FAILS(world.sum(1), WorldError, last);
}

TEST_CASE("a rank that fails is missed at the next call") {
  const auto job = [] {
    const World world = several_ranks();
    if (world.is_root()) throw std::runtime_error("its own trouble");
    CHECK_FAILS(world.sum(1), WorldError, "rank 0 has left the job");
    throw std::runtime_error("another's trouble");
  };
  CHECK_THROWS_WITH(job(), Catch::Matchers::ContainsSubstring("trouble"));
}

TEST_CASE("the other ranks do not give up on a root that is busy") {
  bool signalled = false;
  const World world = several_ranks({.give_up = [&] { return signalled; }});
  signalled = !world.is_root();
  if (world.is_root()) std::this_thread::sleep_for(std::chrono::milliseconds(400));
  CHECK(world.broadcast(world.rank() + 1) == 1);
}

TEST_CASE("a timeout must be positive") {
  CHECK_FAILS(join_mpi({.timeout_seconds = 0}), ValueError, "timeout_seconds must be above 0");
}

// These end the job, so faults.sh runs each by itself and reads what is said.

TEST_CASE("a rank that is stuck", "[.]") {
  const World world = several_ranks({.timeout_seconds = 0.5});
  if (!world.is_root()) std::this_thread::sleep_for(std::chrono::hours(1));
  CHECK(world.sum(1) == world.size());
}

TEST_CASE("a rank that is stuck after the last call", "[.]") {
  const World world = several_ranks({.timeout_seconds = 0.5});
  if (!world.is_root()) std::this_thread::sleep_for(std::chrono::hours(1));
}

TEST_CASE("a rank that exits", "[.]") {
  const World world = several_ranks();
  if (!world.is_root()) std::exit(1);
  CHECK(world.sum(1) == world.size());
}

TEST_CASE("a world that outlives main", "[.]") {
  static World world;
  world = several_ranks();
  CHECK(world.sum(1) == world.size());
}

}  // namespace autodiff::test
