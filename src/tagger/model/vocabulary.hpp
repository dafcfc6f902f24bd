#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tagger/common.hpp"

namespace tagger {

/// Numbers ids in the order in which they are added. The ids are hashes, and so well spread.
class Vocabulary {
 public:
  [[nodiscard]] Index size() const { return std::ssize(ids_); }
  [[nodiscard]] std::span<const std::uint64_t> ids() const { return ids_; }

  /// The id's number, or -1.
  [[nodiscard]] Index find(std::uint64_t id) const { return numbers_[slot_of(id)]; }

  /// Returns the id's number, new or old.
  Index add(std::uint64_t id);

 private:
  /// The slot that holds the id's number, or the empty one that would.
  [[nodiscard]] std::size_t slot_of(std::uint64_t id) const;

  std::vector<std::uint64_t> ids_;
  std::vector<std::int32_t> numbers_{-1};  // open addressing; a power of two, at most half full
};

}  // namespace tagger
