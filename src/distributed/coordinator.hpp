#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "autodiff/distributed/world.hpp"
#include "core/function_ref.hpp"
#include "kernels/collective.hpp"

namespace autodiff::detail {

/// A process's place in its job, and among the job's processes on its machine.
struct RankInfo {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;

  /// For each core that this process's affinity allows, the number of ranks that may run on it.
  std::vector<int> ranks_on_cores;
};

/// The channel for host tensors, which also carries the ranks' agreements.
class HostChannel : public Channel {
 public:
  [[nodiscard]] virtual RankInfo rank_info() const = 0;

  /// The bitwise or of uint64 tensors.
  virtual void unite(Tensor bits) = 0;

  /// Says that the ranks are out of step, so that nothing may wait for them again, even at exit.
  virtual void abandon() = 0;
};

enum class Collective : std::uint8_t { leave, sum, broadcast, on_root, check_same, gradients };

/// What a rank is about to do. All ranks must have the same call and signature.
struct Request {
  Collective call = Collective::leave;
  std::uint64_t signature = 0;
  std::string_view signature_covers;  ///< What the signature stands for, as an error names it.
  double value = 0;                   ///< This rank's own.
};

/// The signature of a tensor's shape, type and kind of device, joined to an earlier one.
std::uint64_t signature_of(const Tensor& tensor, std::uint64_t earlier = 0);

/// Keeps the ranks in step. Collectives that do not match would hang or corrupt memory, so each
/// collective opens with an exchange of requests, of fixed size, in which a rank that leaves takes
/// part.
class Coordinator {
 public:
  Coordinator(std::unique_ptr<HostChannel> host, WorldOptions options);
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;
  ~Coordinator();

  /// For a process that exits while it still has worlds.
  static void leave_all() noexcept;

  [[nodiscard]] const RankInfo& rank_info() const { return rank_info_; }

  /// Checks that all ranks make the same request, and then runs `collective` with every rank's
  /// value.
  void synchronize(const Request& request, FunctionRef<void(std::span<const double>)> collective);

  /// Runs work that the other ranks have no part in, and which therefore may not synchronize.
  /// Returns what it threw.
  std::exception_ptr work_alone(FunctionRef<void()> work);

  // For the collective work inside `synchronize`.
  [[nodiscard]] HostChannel& host() const { return *host_; }
  [[nodiscard]] Channel& channel(Device device);
  void wait(Channel& channel) const;

 private:
  void leave() noexcept;
  [[nodiscard]] Tensor exchange_requests(const Request& request) const;
  void abandon_on_error(FunctionRef<void()> work);

  std::unique_ptr<HostChannel> host_;
  std::unique_ptr<Channel> device_channel_;
  Device device_;  // of that channel
  WorldOptions options_;
  RankInfo rank_info_;
  std::string ended_;  // why the ranks can no longer synchronize; empty until then
  bool alone_ = false;
};

struct WorldAccess {
  /// Throws ValueError for options out of range.
  static World join(std::unique_ptr<HostChannel> host, const WorldOptions& options);

  /// Null for a process that is alone.
  static Coordinator* coordinator(const World& world) { return world.coordinator_.get(); }
};

}  // namespace autodiff::detail
