#pragma once

// Every rank runs every test of this folder, each of which joins a world of its own.

#include "autodiff/autodiff.hpp"
#include "autodiff/mpi.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

inline World several_ranks(const WorldOptions& options = {.timeout_seconds = 300}) {
  World world = join_mpi(options);
  REQUIRE(world.size() > 1);  // start this program with mpirun
  return world;
}

inline bool is_last(const World& world) { return world.rank() == world.size() - 1; }

inline bool is_same_on_all_ranks(const World& world, const Tensor& tensor) {
  const Tensor own = tensor.to(Device::cpu());
  return world.sum(same_bits(own, world.broadcast(own)) ? 0 : 1) == 0;
}

/// How to train a small tagger on 25 sentences, so that some shards of the last batch are empty.
struct Training {
  /// Returns the weights. Only the root starts from those of a process that is alone.
  [[nodiscard]] std::vector<Tensor> run(const World& world, Index batch_size) const;

  Device device;
  DType dtype = DType::f64;
  bool lazy_rows = false;
  DataParallelOptions parallel;
};

}  // namespace autodiff::test
