#include "cuda/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace autodiff::gpu {
namespace {

struct Messages {
  std::mutex mutex;
  std::vector<const char*> formats{""};
};

Messages& messages() {
  static auto* const only = new Messages;
  return *only;
}

std::string describe(const Fault& fault) {
  const std::scoped_lock lock(messages().mutex);
  const auto [a, b, c, d] = fault.numbers;
  return fmt::format(fmt::runtime(messages().formats.at(fault.message)), a, b, c, d);
}

const std::shared_ptr<void>& this_thread() {
  thread_local const std::shared_ptr<void> token = std::make_shared<char>();
  return token;
}

}  // namespace

int message_number(const char* message) {
  const std::scoped_lock lock(messages().mutex);
  auto& formats = messages().formats;
  const auto number = std::find(formats.begin(), formats.end(), message) - formats.begin();
  if (number == std::ssize(formats)) formats.push_back(message);
  return static_cast<int>(number);
}

std::size_t FaultOwners::own_slot() {
  const std::scoped_lock lock(mutex_);
  std::size_t free = owners_.size();
  for (std::size_t slot = 0; slot < owners_.size(); ++slot) {
    const std::shared_ptr<void> thread = owners_[slot].thread.lock();
    if (thread == this_thread()) return slot;
    if (!thread) free = slot;
  }
  if (free == capacity) return capacity - 1;
  owners_.resize(std::max(owners_.size(), free + 1));
  owners_[free] = {this_thread()};
  return free;
}

std::size_t FaultOwners::slots_used() {
  const std::scoped_lock lock(mutex_);
  return owners_.size();
}

std::string FaultOwners::report(std::span<const Fault> faults) {
  const std::scoped_lock lock(mutex_);
  std::string own, another;
  for (std::size_t slot = 0; slot < faults.size(); ++slot) {
    Owner& owner = owners_[slot];
    if (faults[slot].message != 0) {
      another = describe(faults[slot]);
      if (owner.unheard.empty()) owner.unheard = another;
    }
    if (owner.thread.lock() == this_thread()) own = std::exchange(owner.unheard, {});
  }
  return own.empty() ? another : own;
}

}  // namespace autodiff::gpu
