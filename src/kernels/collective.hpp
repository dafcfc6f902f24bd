#pragma once

#include <memory>

#include "kernels/backend.hpp"

namespace autodiff {

/// Carries tensors between the ranks of a job, all of which make the same calls. A call only starts
/// the work, which is done in place; the channel keeps the tensor until it has `finished`.
/// Destroying a channel abandons what has not.
class Channel {
 public:
  virtual ~Channel() = default;

  /// Of real tensors.
  virtual void sum(Tensor values) = 0;

  /// From rank 0.
  virtual void broadcast(Tensor values) = 0;

  /// Whether all that was started is done. Does not wait.
  [[nodiscard]] virtual bool finished() = 0;
};

/// Channels between devices. The host has no such family: its channel comes from MPI.
struct CollectiveKernels : KernelFamily {
  /// A host tensor that names a new channel, the same size on every rank. Only rank 0's is filled.
  [[nodiscard]] virtual Tensor invitation(int rank) const = 0;

  /// All ranks pass rank 0's invitation. It does not wait for them: `finished` covers that too.
  [[nodiscard]] virtual std::unique_ptr<Channel> connect(Device device, const Tensor& invitation,
                                                         int rank, int size) const = 0;
};

}  // namespace autodiff
