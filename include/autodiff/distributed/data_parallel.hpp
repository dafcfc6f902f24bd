#pragma once

// Summing gradients over processes.

#include <vector>

#include "autodiff/distributed/world.hpp"
#include "autodiff/tape/parameter.hpp"

namespace autodiff {

/// How DataParallel sends gradients.
struct DataParallelOptions {
  /// Gradients travel together in buckets of up to this size; a larger one travels alone.
  Index bucket_bytes = Index{4} << 20;
};

/// Keeps each rank's copy of some parameters equal, by giving all copies the same gradients. Call
/// one of its functions on every rank, between the backward pass and the optimizer's step.
///
/// A parameter ends with a gradient if any rank had one. A table that was only looked up travels as
/// the rows that any rank touched. NaN and infinity reach every rank, so every optimizer refuses
/// the step. If a call throws, the gradients are as they were.
class DataParallel {
 public:
  /// Gives every rank the root's weights. The parameters must lie on one device. Throws WorldError
  /// if the ranks differ in their shapes, types or order.
  DataParallel(World world, std::vector<Parameter> parameters,
               const DataParallelOptions& options = {});

  /// For a loss that is a mean over `count` items, such as this rank's words. Makes the gradients
  /// those of the mean over all ranks' items, and returns the total count. The gradients of a rank
  /// whose count is 0 are dropped, whatever they hold.
  Index average_gradients(Index count);

  /// Adds the ranks' gradients: for a loss that is a sum, or is divided by the total count already.
  void sum_gradients();

 private:
  World world_;
  std::vector<Parameter> parameters_;
  DataParallelOptions options_;
};

}  // namespace autodiff
