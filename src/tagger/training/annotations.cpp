#include "tagger/training/annotations.hpp"

#include <algorithm>
#include <charconv>

#include "autodiff/core/create.hpp"
#include "tagger/model/commonest_first.hpp"

namespace tagger {

using autodiff::Index;

namespace {

/// Each class's place by falling count, or -1 if that is past the limit.
std::vector<Index> ranks_of(const std::vector<Index>& counts) {
  const std::vector<Index> order = commonest_first(counts);
  std::vector<Index> ranks(counts.size(), -1);
  for (Index rank = 0; rank < std::min(std::ssize(order), Annotations::max_classes); ++rank) {
    ranks[order[rank]] = rank;
  }
  return ranks;
}

}  // namespace

void AnnotationsBuilder::add(const Sentence& sentence) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    labels_.push_back(describe_morphology(sentence, word) ? counters_[0].add(key_) : -1);
    labels_.push_back(describe_syntax(sentence, word) ? counters_[1].add(key_) : -1);
  }
}

Annotations AnnotationsBuilder::finish() const {
  constexpr int kinds = Annotations::kinds;
  Annotations result;
  std::vector<Index> labels = labels_;
  for (int kind = 0; kind < kinds; ++kind) {
    const std::vector<Index> ranks = ranks_of(counters_[kind].counts());
    result.classes[kind] = std::min(std::ssize(ranks), Annotations::max_classes);
    for (std::size_t i = kind; i < labels.size(); i += kinds) {
      if (labels[i] >= 0) labels[i] = ranks[labels[i]];
    }
  }
  result.labels = autodiff::tensor(labels, {std::ssize(labels) / kinds, kinds});
  return result;
}

bool AnnotationsBuilder::describe_morphology(const Sentence& sentence, std::size_t word) {
  key_ = sentence.grammar(word).features;
  bool says_more = key_ != no_tag;
  for (const Column column : {Column::upos, Column::xpos}) {
    const std::string_view tag = sentence.tag(word, column);
    says_more = says_more || (column != column_ && tag != no_tag);
    key_.append("\t").append(tag);
  }
  return says_more && sentence.format() == InputFormat::conllu;
}

bool AnnotationsBuilder::describe_syntax(const Sentence& sentence, std::size_t word) {
  const auto [features, head_id, relation] = sentence.grammar(word);
  if (relation == no_tag) return false;
  key_ = relation;
  std::size_t head = 0;
  std::from_chars(head_id.data(), head_id.data() + head_id.size(), head);
  if (head >= 1 && head <= sentence.size()) {
    key_.append(head <= word ? "\t<" : "\t>").append(sentence.tag(head - 1, Column::upos));
  }
  return true;
}

}  // namespace tagger
