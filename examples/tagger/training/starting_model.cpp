#include "tagger/training/starting_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "autodiff/core/create.hpp"
#include "tagger/text/tag_kinds.hpp"
#include "tagger/training/allowed_moves.hpp"
#include "tagger/training/pretrained.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

// A CRF's time and memory grow with the square of the tags.
constexpr std::size_t max_crf_tags = 1000;
constexpr std::size_t max_tags_for_unasked_crf = 100;

bool suits_crf(const Blueprint& blueprint) {
  return (blueprint.architecture.crf || are_entity_tags(blueprint.tags)) &&
         blueprint.tags.size() <= max_tags_for_unasked_crf;
}

void add_tags(Blueprint& blueprint, const Corpus& corpus) {
  const std::set<std::string> known(blueprint.tags.begin(), blueprint.tags.end());
  for (const std::string& tag : corpus.tags) {
    if (!known.contains(tag)) blueprint.tags.push_back(tag);
  }
}

void check_tag_count(const Blueprint& blueprint, const Corpus& corpus) {
  const bool crf = blueprint.architecture.crf;
  const std::size_t most = crf ? max_crf_tags : Blueprint::max_tags;
  if (blueprint.tags.size() <= most) return;
  throw ad::FileError(fmt::format("{}: the model would have {} tags, but the limit{} is {}",
                                  corpus.name, blueprint.tags.size(), crf ? " with a CRF" : "",
                                  most));
}

/// Copies a tensor into the leading corner of a parameter that has grown on either of two axes.
/// The rest becomes zero, so that new words change no score until they are learnt.
void copy_into(const ad::Parameter& parameter, const ad::Tensor& old) {
  ad::Tensor values = ad::zeros(parameter.value().shape());
  const Index rows = old.shape(0), old_width = old.size() / rows;
  const Index width = values.size() / values.shape(0);
  const auto from = old.values<float>();
  {
    const auto to = values.write<float>();
    for (Index row = 0; row < rows; ++row) {
      std::ranges::copy(from.subspan(row * old_width, old_width), to.data() + row * width);
    }
  }
  parameter.assign(values.to(parameter.value().device()));
}

void copy_into(const ad::Model& grown, const ad::Model& old) {
  for (const auto& [name, parameter] : old.named_parameters()) {
    copy_into(grown.parameter(name), parameter.value());
  }
}

void inherit_weights(const Network& network, const Network& earlier, bool keeps_tags) {
  copy_into(network.body, earlier.body);
  if (!keeps_tags) return;
  copy_into(network.output, earlier.output);
  if (network.crf && earlier.crf) copy_into(*network.crf, *earlier.crf);
}

}  // namespace

TaggerModel starting_model(const TrainOptions& options, const Corpus& corpus,
                           const std::optional<TaggerModel>& earlier) {
  Blueprint blueprint = earlier ? earlier->blueprint() : Blueprint{options.preset.architecture};
  Architecture& architecture = blueprint.architecture;
  blueprint.column = corpus.column;
  const bool keeps_tags = earlier && earlier->column() == blueprint.column;
  if (!keeps_tags) {
    blueprint.tags.clear();
    blueprint.moves = {};
  }
  add_tags(blueprint, corpus);
  architecture.crf = options.crf.value_or(keeps_tags ? architecture.crf : suits_crf(blueprint));
  check_tag_count(blueprint, corpus);
  blueprint.moves =
      architecture.crf ? allowed_moves(blueprint.tags, corpus, blueprint.moves) : ad::Tensor();

  const bool can_tell_seen_words = !earlier || earlier->knows_its_training_words();
  blueprint.lexicon.learn(architecture, corpus.distinct_words(), corpus.counts);
  if (!can_tell_seen_words) blueprint.lexicon.seen = {};
  ad::Tensor vectors;
  if (!options.vectors_path.empty()) {
    vectors = add_pretrained_table(blueprint, options.vectors_path, options.max_vectors);
  }

  TaggerModel model(std::move(blueprint), {.device = options.device, .seed = options.seed});
  if (vectors.defined()) model.layers().tables.back().assign(vectors.to(options.device));
  if (earlier) inherit_weights(model.layers(), earlier->layers(), keeps_tags);
  return model;
}

}  // namespace tagger
