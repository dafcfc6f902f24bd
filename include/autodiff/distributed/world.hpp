#pragma once

// The processes of a job, and the calls that they make together.

#include <functional>
#include <memory>
#include <string_view>

#include "autodiff/core/error.hpp"
#include "autodiff/core/tensor.hpp"
#include "autodiff/io/batch_options.hpp"

namespace autodiff {

namespace detail {
class Coordinator;
struct WorldAccess;
}  // namespace detail

/// Another rank has left, failed, fallen silent or made a different call.
class WorldError : public Error {
  using Error::Error;
};

/// How a rank waits, and how many cores it takes.
struct WorldOptions {
  /// How long a rank waits for the others, in a call or on leaving. It must cover the longest time
  /// for which any rank works alone.
  double timeout_seconds = 1800;

  /// Lets the root stop waiting, so that it can save when another rank dies. It is called
  /// repeatedly once a call has waited for 0.2 s; true ends the wait with a WorldError. Have it
  /// report SIGTERM, which the launcher sends then. The other ranks go on waiting, because the
  /// launcher would kill the root sooner if they exited.
  std::function<bool()> give_up = {};

  /// Lowers `threads()` to this rank's share of the cores, if the machine has several ranks.
  bool share_cores = true;
};

/// A handle to the processes of one job, which are numbered by rank from 0, the root. Only the
/// thread that joined uses it. The rank leaves when the last copy goes or the process exits, and
/// then waits until the others leave too or make their next call.
///
/// All ranks must make the calls from `sum` on, in the same order, and get the same bits from them.
/// Each throws WorldError if a rank is missing or out of step; the world is of no more use then.
class World {
 public:
  /// This process alone, so that one loop serves with and without MPI.
  World();

  /// This process's number, from 0.
  [[nodiscard]] int rank() const;
  /// The number of processes.
  [[nodiscard]] int size() const;
  /// Whether this is rank 0.
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  /// The rank among those on the same machine, by which to choose a GPU.
  [[nodiscard]] int local_rank() const;

  /// This rank's part of each batch, for `BatchOptions::shard`.
  [[nodiscard]] Shard shard() const { return {rank(), size()}; }

  /// The sum of all ranks' values.
  [[nodiscard]] double sum(double value) const;

  /// The same for real tensors of one shape and type, all on the host or each on a GPU of its own.
  [[nodiscard]] Tensor sum(const Tensor& values) const;

  /// The root's value. Tensors must agree as for `sum`, but may have any type.
  [[nodiscard]] double broadcast(double value) const;
  [[nodiscard]] Tensor broadcast(const Tensor& values) const;

  /// Runs `work`, such as saving, on the root while the others wait. If it throws, they throw a
  /// WorldError with its message. The work must not use the world, and runs even if a rank is lost.
  void on_root(const std::function<void()>& work) const;

  /// Throws WorldError, naming `what` and a rank, unless all ranks give the same `value`.
  void check_same(std::string_view what, std::string_view value) const;

 private:
  friend struct detail::WorldAccess;
  std::shared_ptr<detail::Coordinator> coordinator_;  // null when alone
};

}  // namespace autodiff
