#include "autodiff/distributed/world.hpp"

#include <algorithm>
#include <exception>
#include <limits>
#include <numeric>

#include "autodiff/core/runtime.hpp"
#include "core/cpu_quota.hpp"
#include "distributed/assembly.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

using detail::Assembly;
using detail::Call;

/// A core is divided among the ranks that may run on it, and the quota among all on the machine.
void share_cores(const detail::Place& place) {
  double share = 0;
  for (const int ranks : place.ranks_on_cores) share += 1.0 / ranks;
  const int cores = static_cast<int>(share + 1e-6);  // three thirds may add up to just under 1
  const int quota = cores_within_quota(std::numeric_limits<int>::max());
  set_threads(std::clamp(std::min(cores, quota / place.local_size), 1, threads()));
}

/// A copy of the tensor, after one of a channel's operations.
Tensor exchanged(Assembly* assembly, Call call, const Tensor& values,
                 void (Channel::*operation)(Tensor)) {
  Tensor result = values.clone();
  if (assembly == nullptr) return result;
  assembly->meet({call, detail::signature_of(values), "the tensor's shape, type or device"},
                 [&](auto /*values*/) {
                   Channel& channel = assembly->channel(values.device());
                   (channel.*operation)(result);
                   assembly->wait(channel);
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
  const Place place = host->place();
  if (options.share_cores && place.local_size > 1) share_cores(place);
  World world;
  if (place.size > 1) world.assembly_ = std::make_shared<Assembly>(std::move(host), options);
  return world;
}

World::World() = default;

int World::rank() const { return assembly_ ? assembly_->place().rank : 0; }

int World::size() const { return assembly_ ? assembly_->place().size : 1; }

int World::local_rank() const { return assembly_ ? assembly_->place().local_rank : 0; }

double World::sum(double value) const {
  if (!assembly_) return value;
  assembly_->meet({Call::sum, 0, "summing a number or a tensor", value},
                  [&](auto values) { value = std::accumulate(values.begin(), values.end(), 0.0); });
  return value;
}

Tensor World::sum(const Tensor& values) const {
  Check("sum").real("the tensor", values);
  return exchanged(assembly_.get(), Call::sum, values, &Channel::sum);
}

double World::broadcast(double value) const {
  if (!assembly_) return value;
  assembly_->meet({Call::broadcast, 0, "sending a number or a tensor", value},
                  [&](auto values) { value = values[0]; });
  return value;
}

Tensor World::broadcast(const Tensor& values) const {
  Check("broadcast").defined("the tensor", values);
  return exchanged(assembly_.get(), Call::broadcast, values, &Channel::broadcast);
}

void World::on_root(const std::function<void()>& work) const {
  if (!assembly_) return work();
  std::exception_ptr failure;
  try {
    if (is_root()) assembly_->work_alone(work);
  } catch (...) {
    failure = std::current_exception();
  }
  std::string message = failure ? describe(failure) : "";
  const auto tell_the_others = [&](std::span<const double> lengths) {
    message.resize(static_cast<std::size_t>(lengths[0]));
    if (message.empty()) return;
    const Tensor letters = tensor(std::vector<std::int32_t>(message.begin(), message.end()));
    assembly_->host().broadcast(letters);
    assembly_->wait(assembly_->host());
    message.assign(letters.values<std::int32_t>().begin(), letters.values<std::int32_t>().end());
  };
  try {
    assembly_->meet({.call = Call::on_root, .value = static_cast<double>(message.size())},
                    tell_the_others);
  } catch (const WorldError&) {
    if (!failure) throw;  // else the root's own error says more
  }
  if (failure) std::rethrow_exception(failure);
  if (!message.empty()) throw WorldError(message);
}

void World::check_same(std::string_view what, std::string_view value) const {
  if (!assembly_) return;
  assembly_->meet({Call::check_same, Rng().fork(what).fork(value).next(), what}, [](auto) {});
}

}  // namespace autodiff
