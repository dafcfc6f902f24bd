#include "tagger/model/tagger_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "autodiff/ops/reduce.hpp"
#include "autodiff/ops/softmax.hpp"

namespace tagger {
namespace {

ModelSpec completed(ModelSpec spec) {
  spec.architecture.check();
  spec.lexicon.vocabularies.resize(spec.architecture.tables.size());
  return spec;
}

/// Puts `best` first in `order`, and after it the likeliest others, up to `count` in all.
void rank_tags(std::span<const float> probabilities, Index best, std::size_t count,
               std::vector<Index>& order) {
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[best]);
  std::partial_sort(
      order.begin() + 1, order.begin() + static_cast<Index>(count), order.end(),
      [&](Index a, Index b) {
        return probabilities[a] != probabilities[b] ? probabilities[a] > probabilities[b] : a < b;
      });
}

}  // namespace

TaggerModel::TaggerModel(ModelSpec spec, const ad::InitOptions& options)
    : spec_(completed(std::move(spec))),
      device_(options.device),
      network_(spec_.architecture, spec_.lexicon.rows(spec_.architecture), std::ssize(spec_.tags),
               spec_.transitions, options) {}

TaggerModel TaggerModel::load(const std::string& path, ad::Device device) {
  const ad::ModelFile file(path);
  TaggerModel model(ModelSpec::read(file), {.device = device, .draw_weights = false});
  ad::load(model.network(), file);
  return model;
}

void TaggerModel::save(const std::string& path, const ad::Metadata& provenance) const {
  ad::save(network(), path, spec_.for_saving(provenance));
}

Prediction TaggerModel::predict(const WordBatch& batch, const PredictOptions& options) const {
  const ad::Ragged ids(encode(batch.words), ad::Layout(batch.lengths));
  const ad::Ragged scores = network().predict(ids.to(device_));
  const auto& crf = network_.crf;
  const auto best =
      (crf ? crf->decode(scores).data() : ad::argmax(scores.data(), -1).value()).to_vector<Index>();
  Prediction result{.per_word = 1 + std::min(options.runners_up, tags().size() - 1)};
  result.all.reserve(best.size() * result.per_word);
  if (!options.probabilities && options.runners_up == 0) {
    for (const Index label : best) result.all.push_back({tags()[label]});
    return result;
  }
  auto all =
      (crf ? crf->marginals(scores).data() : ad::softmax(scores.data()).value()).to_vector<float>();
  for (float& probability : all) {
    if (std::isnan(probability)) throw ValueError("a score is not a number; is the model damaged?");
    probability = probability > 0 ? std::min(probability, 1.0F) : 0;  // rounding may stray
  }
  std::vector<Index> order(tags().size());
  for (std::size_t word = 0; word < best.size(); ++word) {
    const auto probabilities = std::span(all).subspan(word * order.size(), order.size());
    rank_tags(probabilities, best[word], result.per_word, order);
    for (const Index label : std::span(order).first(result.per_word)) {
      result.all.push_back({tags()[label], probabilities[label]});
    }
  }
  return result;
}

}  // namespace tagger
