#include "tagger/training/starting_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "autodiff/core/create.hpp"
#include "tagger/training/allowed_transitions.hpp"
#include "tagger/training/pretrained_vectors.hpp"
#include "text/tag_kinds.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

// A CRF's time and memory grow with the square of the tags.
constexpr std::size_t max_crf_tags = 1000;
constexpr std::size_t max_tags_for_unasked_crf = 100;

bool suits_crf(const ModelSpec& spec) {
  return (spec.architecture.crf || are_entity_tags(spec.tags)) &&
         spec.tags.size() <= max_tags_for_unasked_crf;
}

void add_tags(ModelSpec& spec, const Corpus& corpus) {
  const std::set<std::string> known(spec.tags.begin(), spec.tags.end());
  for (const std::string& tag : corpus.tags) {
    if (!known.contains(tag)) spec.tags.push_back(tag);
  }
}

void check_tag_count(const ModelSpec& spec, const Corpus& corpus) {
  const bool crf = spec.architecture.crf;
  const std::size_t most = crf ? max_crf_tags : ModelSpec::max_tags;
  if (spec.tags.size() <= most) return;
  throw ad::FileError(fmt::format("{}: the model would have {} tags, but the limit{} is {}",
                                  corpus.name, spec.tags.size(), crf ? " with a CRF" : "", most));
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
  ModelSpec spec = earlier ? earlier->spec() : ModelSpec{options.preset.architecture};
  Architecture& architecture = spec.architecture;
  spec.column = corpus.column;
  const bool keeps_tags = earlier && earlier->column() == spec.column;
  if (!keeps_tags) {
    spec.tags.clear();
    spec.transitions = {};
  }
  add_tags(spec, corpus);
  architecture.crf = options.crf.value_or(keeps_tags ? architecture.crf : suits_crf(spec));
  check_tag_count(spec, corpus);
  spec.transitions =
      architecture.crf ? allowed_transitions(spec.tags, corpus, spec.transitions) : ad::Tensor();

  const bool can_tell_seen_words = !earlier || earlier->knows_its_training_words();
  spec.lexicon.learn(architecture, corpus.distinct_words(), corpus.counts);
  if (!can_tell_seen_words) spec.lexicon.seen = {};
  ad::Tensor vectors;
  if (!options.vectors_path.empty()) {
    vectors = add_pretrained_table(spec, options.vectors_path, options.max_vectors);
  }

  TaggerModel model(std::move(spec), {.device = options.device, .seed = options.seed});
  if (vectors.defined()) model.layers().tables.back().assign(vectors.to(options.device));
  if (earlier) inherit_weights(model.layers(), earlier->layers(), keeps_tags);
  return model;
}

}  // namespace tagger
