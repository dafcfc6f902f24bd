#include "tagger/training/losses.hpp"

#include <algorithm>

#include "autodiff/autodiff.hpp"

namespace tagger {

std::vector<Labels> common_annotations(const Corpus& corpus) {
  constexpr Index max_classes = 256;
  std::vector<Labels> all;
  all.reserve(corpus.annotations.size());
  for (const Labels& labels : corpus.annotations) all.push_back(labels.commonest(max_classes));
  return all;
}

ad::Tensor side_by_side(std::span<const Labels> columns, Index words) {
  ad::Tensor table = ad::empty({words, std::ssize(columns)}, ad::DType::i64);
  const auto writer = table.write<Index>();
  Index* next = writer.data();
  for (Index word = 0; word < words; ++word) {
    for (const Labels& column : columns) *next++ = column.values[word];
  }
  return table;
}

Losses::Losses(const Network& network, const Corpus& corpus, const Recipe& recipe)
    : outputs_(network.outputs()),
      own_outputs_(outputs_.size()),
      smoothed_{.label_smoothing = recipe.label_smoothing} {
  std::vector<Labels> columns = corpus.columns;
  // Most words keep their form as their lemma, so that loss is small beside the others.
  for (const Labels& labels : columns) {
    weights_.push_back(labels.name == column_name(Column::lemma) ? 2 : 1);
  }
  for (Labels& labels : common_annotations(corpus)) {
    if (labels.tags.size() < 2) continue;
    const ad::Linear linear({.out = std::ssize(labels.tags), .init = ad::init::zeros()});
    outputs_.push_back({ad::chain(linear.named(labels.name)), std::nullopt});
    outputs_.back().linear.initialize({.device = network.device(), .input_width = network.width()});
    weights_.push_back(recipe.joint);
    columns.push_back(std::move(labels));
  }
  labels_ = side_by_side(columns, corpus.words.layout().rows());
}

std::vector<ad::Parameter> Losses::parameters() const {
  std::vector<ad::Parameter> all;
  for (const Network::Output& output : std::span(outputs_).subspan(own_outputs_)) {
    std::ranges::copy(output.linear.parameters(), std::back_inserter(all));
  }
  return all;
}

Losses::Result Losses::operator()(const ad::Var& vectors, const ad::Tensor& labels,
                                  const ad::World& world) const {
  Result result;
  for (Index i = 0; i < std::ssize(outputs_); ++i) {
    const ad::Tensor column =
        ad::Ops::slice(labels, {.axis = 1, .start = i, .stop = i + 1}).reshape({labels.shape(0)});
    const auto own = static_cast<double>(
        std::ranges::count_if(column.values<Index>(), [](Index label) { return label >= 0; }));
    const double tagged = world.sum(own), divisor = std::max(tagged, 1.0);

    const auto& [linear, crf] = outputs_[i];
    const ad::Var scores = linear(vectors);
    const ad::Tensor gold = column.to(vectors.device());
    const ad::Var loss =
        crf ? crf->loss(scores, gold, {.reduction = ad::Reduction::sum}) / divisor
            : weights_[i] * (own / divisor) * ad::cross_entropy(scores, gold, smoothed_);
    result.total = i == 0 ? loss : result.total + loss;
    if (std::cmp_greater_equal(i, own_outputs_)) continue;
    const ad::Tensor summed = tagged / weights_[i] * loss.value().to(ad::DType::f64);
    result.summed = i == 0 ? summed : ad::Tensor(result.summed + summed);
    result.tagged += tagged;
  }
  return result;
}

}  // namespace tagger
