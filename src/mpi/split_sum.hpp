#pragma once

#include <mpi.h>

#include <vector>

#include "autodiff/core/tensor.hpp"
#include "core/access.hpp"
#include "distributed/coordinator.hpp"

namespace autodiff::mpi {

inline MPI_Datatype real_type(DType dtype) { return by_real_type(dtype, MPI_FLOAT, MPI_DOUBLE); }

/// An all-reduce in two rounds, in which each rank sums one slice of a vector and sends under twice
/// its size. Open MPI's MPI_Iallreduce in place is a tree: the whole vector moves at each level,
/// while half of the ranks or more wait. A round's request must end before the next call, and
/// this object must outlive it.
class SplitSum {
 public:
  SplitSum(Tensor values, MPI_Comm ranks, const detail::RankInfo& info);

  /// Sends each slice to its owner.
  [[nodiscard]] MPI_Request scatter();

  /// Sums this rank's slice, and sends it to all.
  [[nodiscard]] MPI_Request gather();

 private:
  Tensor values_;
  Tensor inbox_;  // a row for each other rank's part in our slice
  MPI_Comm ranks_;
  int rank_;

  // In elements, and by rank.
  std::vector<int> sizes_, starts_, sent_, received_, inbox_starts_;
};

}  // namespace autodiff::mpi
