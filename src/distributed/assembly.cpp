#include "distributed/assembly.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>
#include <vector>

#include "autodiff/core/create.hpp"
#include "core/fail.hpp"

namespace autodiff::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 6> call_names{"leave",   "sum",        "broadcast",
                                                     "on_root", "check_same", "DataParallel"};

/// One rank's part of a roll call.
struct Answer {
  static constexpr Index words = 3;

  Answer(const Tensor& roll, int rank) {
    const auto own = roll.values<std::uint64_t>().subspan(rank * words);
    call = static_cast<Call>(own[0]);
    signature = own[1];
    value = std::bit_cast<double>(own[2]);
  }

  [[nodiscard]] std::string_view name() const { return call_names.at(static_cast<int>(call)); }

  Call call;
  std::uint64_t signature;
  double value;
};

/// The same for every rank, but for the words in which each names the signature; empty if none.
std::string disagreement(const Tensor& roll, int size, std::string_view signed_for) {
  for (int rank = 0; rank < size; ++rank) {
    if (Answer(roll, rank).call == Call::leave)
      return fmt::format("rank {} has left the job", rank);
  }
  const Answer root(roll, 0);
  for (int rank = 1; rank < size; ++rank) {
    const Answer other(roll, rank);
    if (other.call != root.call) {
      return fmt::format("rank {} called {} where rank 0 called {}", rank, other.name(),
                         root.name());
    }
    if (other.signature != root.signature) {
      return fmt::format("rank {} differs from rank 0 in {}", rank, signed_for);
    }
  }
  return {};
}

/// Those that have not been destroyed, the oldest first. A static World may outlive anything else.
std::vector<Assembly*>& assemblies() {
  static auto* const all = new std::vector<Assembly*>;
  return *all;
}

}  // namespace

std::uint64_t signature_of(const Tensor& tensor, std::uint64_t earlier) {
  Rng hash = Rng(earlier).fork(to_string(tensor.dtype())).fork(tensor.device().is_cpu() ? 0 : 1);
  for (const Index size : tensor.shape()) hash = hash.fork(size);
  return hash.next();
}

Assembly::Assembly(std::unique_ptr<HostChannel> host, WorldOptions options)
    : host_(std::move(host)), options_(std::move(options)), place_(host_->place()) {
  if (place_.rank != 0) options_.give_up = nullptr;
  assemblies().push_back(this);
}

Assembly::~Assembly() {
  leave();
  std::erase(assemblies(), this);
}

void Assembly::leave_all() noexcept {
  std::for_each(assemblies().rbegin(), assemblies().rend(), std::mem_fn(&Assembly::leave));
}

void Assembly::leave() noexcept {
  if (ended_.empty()) {
    options_.give_up = nullptr;
    try {
      ended_ = "this rank has left the job";
      static_cast<void>(call_roll({.call = Call::leave}));
    } catch (...) {
      host_->abandon();
    }
  }
  device_channel_.reset();
}

void Assembly::meet(const Motion& motion, FunctionRef<void(std::span<const double>)> business) {
  if (alone_) fail<StateError>("on_root: the work uses the world, while the other ranks only wait");
  if (!ended_.empty()) throw WorldError(ended_);
  Tensor roll;
  abandon_on_error([&] { roll = call_roll(motion); });
  ended_ = disagreement(roll, place_.size, motion.signed_for);
  if (!ended_.empty()) {
    device_channel_.reset();  // all ranks close it together, a leaving one too
    throw WorldError(ended_);
  }
  abandon_on_error([&] {
    std::vector<double> values(place_.size);
    for (int rank = 0; rank < place_.size; ++rank) values[rank] = Answer(roll, rank).value;
    business(values);
  });
}

void Assembly::work_alone(FunctionRef<void()> work) {
  const bool before = std::exchange(alone_, true);
  try {
    work();
  } catch (...) {
    alone_ = before;
    throw;
  }
  alone_ = before;
}

Channel& Assembly::channel(Device device) {
  if (device.is_cpu()) return *host_;
  if (!device_channel_) {
    const auto& family = static_cast<const CollectiveKernels&>(
        backend_of(device).kernels(typeid(CollectiveKernels)));
    const Tensor invitation = family.invitation(place_.rank);
    host_->broadcast(invitation);
    wait(*host_);
    device_channel_ = family.connect(device, invitation, place_.rank, place_.size);
    device_ = device;
  }
  if (device != device_) {
    fail<DeviceError>("rank {} has used {}, and cannot also use {}", place_.rank, device_, device);
  }
  return *device_channel_;
}

// Polling drives the transfer, so it rests only once another rank is plainly busy elsewhere.
void Assembly::wait(Channel& channel) const {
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

Tensor Assembly::call_roll(const Motion& motion) const {
  Tensor roll = zeros({place_.size, Answer::words}, DType::u64);
  roll.rows(place_.rank, place_.rank + 1)
      .copy_from(tensor({static_cast<std::uint64_t>(motion.call), motion.signature,
                         std::bit_cast<std::uint64_t>(motion.value)},
                        {1, Answer::words}));
  host_->unite(roll);
  wait(*host_);
  return roll;
}

void Assembly::abandon_on_error(FunctionRef<void()> work) {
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
