#include "autodiff/distributed/world.hpp"

#include <algorithm>
#include <exception>
#include <limits>
#include <numeric>

#include "autodiff/core/runtime.hpp"
#include "core/cpu_quota.hpp"
#include "distributed/coordinator.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

using detail::Collective;
using detail::Coordinator;

/// A core is divided among the ranks that may run on it, and the quota among all on the machine.
void share_cores(const detail::RankInfo& info) {
  double share = 0;
  for (const int ranks : info.ranks_on_cores) share += 1.0 / ranks;
  const int cores = static_cast<int>(share + 1e-6);  // three thirds may add up to just under 1
  const int quota = cores_within_quota(std::numeric_limits<int>::max());
  set_threads(std::clamp(std::min(cores, quota / info.local_size), 1, threads()));
}

/// A copy of the tensor, after one of a channel's operations.
Tensor exchanged(Coordinator* coordinator, Collective call, const Tensor& values,
                 void (Channel::*operation)(Tensor)) {
  Tensor result = values.clone();
  if (coordinator == nullptr) return result;
  coordinator->synchronize(
      {call, detail::signature_of(values), "the tensor's shape, type or device"},
      [&](auto /*values*/) {
        Channel& channel = coordinator->channel(values.device());
        (channel.*operation)(result);
        coordinator->wait(channel);
      });
  return result;
}

/// Never empty, which stands for success.
std::string describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return fmt::format("rank 0 failed: {}", error.what());
  } catch (...) {
    return "rank 0 failed";
  }
}

}  // namespace

World detail::WorldAccess::join(std::unique_ptr<HostChannel> host, const WorldOptions& options) {
  if (!(options.timeout_seconds > 0)) {
    fail<ValueError>("timeout_seconds must be above 0, not {}", options.timeout_seconds);
  }
  const RankInfo info = host->rank_info();
  if (options.share_cores && info.local_size > 1) share_cores(info);
  World world;
  if (info.size > 1) world.coordinator_ = std::make_shared<Coordinator>(std::move(host), options);
  return world;
}

World::World() = default;

int World::rank() const { return coordinator_ ? coordinator_->rank_info().rank : 0; }

int World::size() const { return coordinator_ ? coordinator_->rank_info().size : 1; }

int World::local_rank() const { return coordinator_ ? coordinator_->rank_info().local_rank : 0; }

double World::sum(double value) const {
  if (!coordinator_) return value;
  coordinator_->synchronize(
      {Collective::sum, 0, "summing a number or a tensor", value},
      [&](auto values) { value = std::accumulate(values.begin(), values.end(), 0.0); });
  return value;
}

Tensor World::sum(const Tensor& values) const {
  Check("sum").real("the tensor", values);
  return exchanged(coordinator_.get(), Collective::sum, values, &Channel::sum);
}

double World::broadcast(double value) const {
  if (!coordinator_) return value;
  coordinator_->synchronize({Collective::broadcast, 0, "sending a number or a tensor", value},
                            [&](auto values) { value = values[0]; });
  return value;
}

Tensor World::broadcast(const Tensor& values) const {
  Check("broadcast").defined("the tensor", values);
  return exchanged(coordinator_.get(), Collective::broadcast, values, &Channel::broadcast);
}

void World::on_root(const std::function<void()>& work) const {
  if (!coordinator_) return work();
  const std::exception_ptr failure = is_root() ? coordinator_->work_alone(work) : nullptr;
  std::string message = failure ? describe(failure) : "";
  const auto tell_the_others = [&](std::span<const double> lengths) {
    message.resize(static_cast<std::size_t>(lengths[0]));
    if (message.empty()) return;
    const Tensor letters = tensor(std::vector<std::int32_t>(message.begin(), message.end()));
    coordinator_->host().broadcast(letters);
    coordinator_->wait(coordinator_->host());
    message.assign(letters.values<std::int32_t>().begin(), letters.values<std::int32_t>().end());
  };
  try {
    coordinator_->synchronize(
        {.call = Collective::on_root, .value = static_cast<double>(message.size())},
        tell_the_others);
  } catch (const WorldError&) {
    if (!failure) throw;  // else the root's own error says more
  }
  if (failure) std::rethrow_exception(failure);
  if (!message.empty()) throw WorldError(message);
}

void World::check_same(std::string_view what, std::string_view value) const {
  if (!coordinator_) return;
  coordinator_->synchronize({Collective::check_same, Rng().fork(what).fork(value).next(), what},
                            [](auto) {});
}

}  // namespace autodiff
