#include "tagger/training/annotations.hpp"

#include <charconv>

namespace tagger {

void AnnotationsBuilder::add(const Sentence& sentence) {
  for (std::size_t word = 0; word < sentence.size(); ++word) {
    labels_[0].values.push_back(describe_morphology(sentence, word) ? counters_[0].add(key_) : -1);
    labels_[1].values.push_back(describe_syntax(sentence, word) ? counters_[1].add(key_) : -1);
  }
}

std::vector<Labels> AnnotationsBuilder::finish() && {
  for (std::size_t i = 0; i < labels_.size(); ++i) labels_[i].tags = counters_[i].strings();
  return std::move(labels_);
}

bool AnnotationsBuilder::describe_morphology(const Sentence& sentence, std::size_t word) {
  key_ = sentence.tag(word, Column::feats);
  bool says_more = key_ != no_tag;
  for (const Column column : {Column::upos, Column::xpos}) {
    const std::string_view tag = sentence.tag(word, column);
    says_more = says_more || (column != column_ && tag != no_tag);
    key_.append("\t").append(tag);
  }
  return says_more && sentence.format() == InputFormat::conllu;
}

bool AnnotationsBuilder::describe_syntax(const Sentence& sentence, std::size_t word) {
  const auto [head_id, relation] = sentence.grammar(word);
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
