#include "tagger/training/allowed_transitions.hpp"

#include <algorithm>

#include "autodiff/core/create.hpp"
#include "text/entities.hpp"

namespace tagger {
namespace {

/// Index 0 is the start or end of a sentence, and the tags follow.
class Transitions {
 public:
  explicit Transitions(const std::vector<std::string>& tags) : count_(std::ssize(tags) + 1) {
    const EntityScheme scheme = entity_scheme(tags);
    const auto tag_at = [&](Index place) {
      return place == 0 ? std::string_view() : tags[place - 1];
    };
    for (Index before = 0; before < count_; ++before) {
      for (Index after = 0; after < count_; ++after) {
        allowed_.push_back(may_follow(tag_at(before), tag_at(after), scheme));
      }
    }
  }

  void keep(const autodiff::Tensor& earlier) {
    const Index width = earlier.shape(1);
    for (Index at = 0; const bool is_allowed : earlier.values<bool>()) {
      if (is_allowed) allowed_[at / width * count_ + at % width] = true;
      ++at;
    }
  }

  /// Makes sure that some allowed path has this sequence of indices, where -1 is any tag. The loss
  /// would be infinite otherwise.
  void admit(std::span<const Index> path) {
    std::vector<Index> reached{0}, next;
    for (const Index place : path) {
      next.clear();
      for (Index after = place < 0 ? 1 : place; after < (place < 0 ? count_ : place + 1); ++after) {
        const auto leads_there = [&](Index before) { return allowed_[before * count_ + after]; };
        if (std::ranges::any_of(reached, leads_there)) next.push_back(after);
      }
      if (next.empty()) {
        next.push_back(place < 0 ? 1 : place);
        allowed_[reached[0] * count_ + next[0]] = true;
      }
      std::swap(reached, next);
    }
  }

  [[nodiscard]] autodiff::Tensor table() const {
    return autodiff::tensor(allowed_, {count_, count_});
  }

 private:
  Index count_;
  std::vector<bool> allowed_;
};

}  // namespace

autodiff::Tensor allowed_transitions(const Labels& labels, const autodiff::Layout& sentences,
                                     const autodiff::Tensor& earlier) {
  if (!are_entity_tags(labels.tags)) return {};
  Transitions transitions(labels.tags);
  if (earlier.defined()) transitions.keep(earlier);
  for (auto next = labels.values.begin(); const Index length : sentences.lengths()) {
    std::vector<Index> path(next, next + length);
    next += length;
    for (Index& label : path) label += label < 0 ? 0 : 1;
    path.push_back(0);
    transitions.admit(path);
  }
  return transitions.table();
}

}  // namespace tagger
