#include "tagger/model/vocabulary.hpp"

#include <random>

namespace tagger {
namespace {

// Random, so that a crafted file cannot make all its ids collide in one slot.
std::uint64_t scrambler() {
  static const std::uint64_t odd = [] {
    std::random_device random;
    return (std::uint64_t{random()} << 32 | random()) | 1;
  }();
  return odd;
}

}  // namespace

autodiff::Index Vocabulary::add(std::uint64_t id) {
  if (const Index known = find(id); known >= 0) return known;
  if (2 * (ids_.size() + 1) > numbers_.size()) {
    numbers_.assign(4 * numbers_.size(), -1);
    for (std::int32_t number = 0; number < size(); ++number) {
      numbers_[slot_of(ids_[number])] = number;
    }
  }
  numbers_[slot_of(id)] = static_cast<std::int32_t>(size());
  ids_.push_back(id);
  return size() - 1;
}

std::size_t Vocabulary::slot_of(std::uint64_t id) const {
  const std::size_t mask = numbers_.size() - 1;
  std::size_t slot = ((id ^ id >> 32) * scrambler() >> 32) & mask;
  while (numbers_[slot] >= 0 && ids_[numbers_[slot]] != id) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace tagger
