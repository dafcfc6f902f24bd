#include "distributed/coordinator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <functional>
#include <thread>

#include "autodiff/core/create.hpp"
#include "core/fail.hpp"

namespace autodiff::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 6> call_names{"leave",   "sum",        "broadcast",
                                                     "on_root", "check_same", "DataParallel"};

/// One rank's part of an exchange of requests.
struct RankRequest {
  static constexpr Index words = 3;

  RankRequest(const Tensor& requests, int rank) {
    const auto own = requests.values<std::uint64_t>().subspan(rank * words);
    call = static_cast<Collective>(own[0]);
    signature = own[1];
    value = std::bit_cast<double>(own[2]);
  }

  [[nodiscard]] std::string_view name() const { return call_names.at(static_cast<int>(call)); }

  Collective call;
  std::uint64_t signature;
  double value;
};

/// How the requests differ; empty if they agree. Every rank finds the same difference.
std::string disagreement(const Tensor& requests, int size, std::string_view signature_covers) {
  for (int rank = 0; rank < size; ++rank) {
    if (RankRequest(requests, rank).call == Collective::leave)
      return fmt::format("rank {} has left the job", rank);
  }
  const RankRequest root(requests, 0);
  for (int rank = 1; rank < size; ++rank) {
    const RankRequest other(requests, rank);
    if (other.call != root.call) {
      return fmt::format("rank {} called {} where rank 0 called {}", rank, other.name(),
                         root.name());
    }
    if (other.signature != root.signature) {
      return fmt::format("rank {} differs from rank 0 in {}", rank, signature_covers);
    }
  }
  return {};
}

/// Those that have not been destroyed, the oldest first. A static World may outlive anything else.
std::vector<Coordinator*>& coordinators() {
  static auto* const all = new std::vector<Coordinator*>;
  return *all;
}

}  // namespace

std::uint64_t signature_of(const Tensor& tensor, std::uint64_t earlier) {
  Rng hash = Rng(earlier).fork(to_string(tensor.dtype())).fork(tensor.device().is_cpu() ? 0 : 1);
  for (const Index size : tensor.shape()) hash = hash.fork(size);
  return hash.next();
}

Coordinator::Coordinator(std::unique_ptr<HostChannel> host, WorldOptions options)
    : host_(std::move(host)), options_(std::move(options)), rank_info_(host_->rank_info()) {
  if (rank_info_.rank != 0) options_.give_up = nullptr;
  coordinators().push_back(this);
}

Coordinator::~Coordinator() {
  leave();
  std::erase(coordinators(), this);
}

void Coordinator::leave_all() noexcept {
  std::for_each(coordinators().rbegin(), coordinators().rend(), std::mem_fn(&Coordinator::leave));
}

void Coordinator::leave() noexcept {
  if (ended_.empty()) {
    options_.give_up = nullptr;
    try {
      ended_ = "this rank has left the job";
      static_cast<void>(exchange_requests({.call = Collective::leave}));
    } catch (...) {
      host_->abandon();
    }
  }
  device_channel_.reset();
}

void Coordinator::synchronize(const Request& request,
                              FunctionRef<void(std::span<const double>)> collective) {
  if (alone_) fail<StateError>("on_root: the work uses the world, while the other ranks only wait");
  if (!ended_.empty()) throw WorldError(ended_);
  Tensor requests;
  abandon_on_error([&] { requests = exchange_requests(request); });
  ended_ = disagreement(requests, rank_info_.size, request.signature_covers);
  if (!ended_.empty()) {
    device_channel_.reset();  // all ranks close it together, a leaving one too
    throw WorldError(ended_);
  }
  abandon_on_error([&] {
    std::vector<double> values(rank_info_.size);
    for (int rank = 0; rank < rank_info_.size; ++rank)
      values[rank] = RankRequest(requests, rank).value;
    collective(values);
  });
}

std::exception_ptr Coordinator::work_alone(FunctionRef<void()> work) {
  const bool before = std::exchange(alone_, true);
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  alone_ = before;
  return failure;
}

Channel& Coordinator::channel(Device device) {
  if (device.is_cpu()) return *host_;
  if (!device_channel_) {
    const auto& family = static_cast<const CollectiveKernels&>(
        backend_of(device).kernels(typeid(CollectiveKernels)));
    const Tensor invitation = family.invitation(rank_info_.rank);
    host_->broadcast(invitation);
    wait(*host_);
    device_channel_ = family.connect(device, invitation, rank_info_.rank, rank_info_.size);
    device_ = device;
  }
  if (device != device_) {
    fail<DeviceError>("rank {} has used {}, and cannot also use {}", rank_info_.rank, device_,
                      device);
  }
  return *device_channel_;
}

// Polling drives the transfer, so it rests only once another rank is plainly busy elsewhere.
void Coordinator::wait(Channel& channel) const {
  const auto start = std::chrono::steady_clock::now();
  while (!channel.finished()) {
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (waited > 200ms && options_.give_up && options_.give_up()) {
      throw WorldError("gave up waiting for the other ranks, of which one may have died");
    }
    if (waited.count() > options_.timeout_seconds) {
      fail<WorldError>("waited {} s for the other ranks; one has died or is stuck",
                       options_.timeout_seconds);
    }
    if (waited > 1s) {
      std::this_thread::sleep_for(50us);
    } else {
      std::this_thread::yield();
    }
  }
}

Tensor Coordinator::exchange_requests(const Request& request) const {
  Tensor requests = zeros({rank_info_.size, RankRequest::words}, DType::u64);
  requests.rows(rank_info_.rank, rank_info_.rank + 1)
      .copy_from(tensor({static_cast<std::uint64_t>(request.call), request.signature,
                         std::bit_cast<std::uint64_t>(request.value)},
                        {1, RankRequest::words}));
  host_->unite(requests);
  wait(*host_);
  return requests;
}

void Coordinator::abandon_on_error(FunctionRef<void()> work) {
  try {
    work();
  } catch (const std::exception& error) {
    ended_ = fmt::format("the job has ended: {}", error.what());
    host_->abandon();
    device_channel_.reset();
    // A device learns of a lost rank as an error of its own.
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) throw WorldError(error.what());
    throw;
  }
}

}  // namespace autodiff::detail
