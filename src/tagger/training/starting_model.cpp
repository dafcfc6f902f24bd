#include "tagger/training/starting_model.hpp"

#include <algorithm>
#include <set>

#include "autodiff/core/create.hpp"
#include "tagger/pretrained.hpp"
#include "tagger/training/allowed_transitions.hpp"
#include "tagger/training/lemma_scripts.hpp"
#include "tagger/training/pretrained_vectors.hpp"
#include "tagger/training/splitter_corpus.hpp"
#include "text/tag_kinds.hpp"

namespace tagger {
namespace {

// A CRF's time and memory grow with the square of the tags.
constexpr std::size_t max_crf_tags = 1000;
constexpr std::size_t max_tags_for_unasked_crf = 100;

/// An output for each column, which starts with the tags that `earlier` has for it.
NetworkSpec spec_for(Corpus& corpus, NetworkSpec spec) {
  std::vector<OutputSpec> outputs;
  for (Labels& labels : corpus.columns) {
    const OutputSpec* earlier = spec.output(labels.name);
    OutputSpec& output =
        outputs.emplace_back(earlier != nullptr ? *earlier : OutputSpec{labels.name, {}});
    const std::set<std::string> known(output.tags.begin(), output.tags.end());
    for (const std::string& tag : labels.tags) {
      if (!known.contains(tag)) output.tags.push_back(tag);
    }
    labels = labels.among(output.tags);
  }
  spec.outputs = std::move(outputs);
  spec.lexicon.learn(spec.architecture, corpus.distinct_words(), corpus.counts);
  return spec;
}

// The preset's CRF and --crf are for the first output. Entities need one wherever they stand.
bool wants_crf(const NetworkSpec& spec, std::size_t i, const TrainOptions& options,
               const NetworkSpec* earlier) {
  const OutputSpec& output = spec.outputs[i];
  const bool marks_entities = are_entity_tags(output.tags);
  if (i > 0 && !marks_entities) return false;
  if (options.crf) return *options.crf;
  if (const OutputSpec* same = earlier != nullptr ? earlier->output(output.name) : nullptr) {
    return earlier->has_crf(same - earlier->outputs.data());
  }
  return (spec.architecture.crf || marks_entities) &&
         output.tags.size() <= max_tags_for_unasked_crf;
}

void add_crfs(NetworkSpec& spec, const Corpus& corpus, const TrainOptions& options,
              const NetworkSpec* earlier) {
  for (std::size_t i = spec.outputs.size(); i-- > 0;) {
    OutputSpec& output = spec.outputs[i];
    const bool crf =
        output.name != column_name(Column::lemma) && wants_crf(spec, i, options, earlier);
    if (i == 0) spec.architecture.crf = crf;
    const std::size_t most = crf ? max_crf_tags : OutputSpec::max_tags;
    if (output.tags.size() > most) {
      fail<FileError>("{}: the model would have {} tags, but the limit{} is {}", corpus.name,
                      output.tags.size(), crf ? " with a CRF" : "", most);
    }
    output.transitions =
        crf ? allowed_transitions(corpus.columns[i], corpus.words.layout(), output.transitions)
            : ad::Tensor();
  }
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
  const std::vector<ad::Parameter> to = grown.parameters(), from = old.parameters();
  for (std::size_t i = 0; i < from.size(); ++i) copy_into(to[i], from[i].value());
}

void inherit_weights(const Network& network, const Network& earlier) {
  copy_into(network.body(), earlier.body());
  const std::vector<OutputSpec>& old_specs = earlier.spec().outputs;
  for (std::size_t i = 0; i < network.outputs().size(); ++i) {
    const OutputSpec* same = earlier.spec().output(network.spec().outputs[i].name);
    if (same == nullptr) continue;
    const Network::Output &output = network.outputs()[i],
                          &old = earlier.outputs()[same - old_specs.data()];
    copy_into(output.linear, old.linear);
    if (output.crf && old.crf) copy_into(*output.crf, *old.crf);
  }
}

}  // namespace

TaggerModel starting_model(const TrainOptions& options, const std::optional<TaggerModel>& earlier,
                           const SpacedText& text, Corpus& corpus, std::optional<Corpus>& pieces) {
  ModelSpec spec = earlier ? earlier->spec() : ModelSpec{{options.preset.architecture, {}}};
  std::optional<ad::pretrained::Weights> weights;
  if (!options.pretrained.empty())
    weights = use_encoder(ad::pretrained::Folder(options.pretrained), spec.tagger);
  lemmas_to_scripts(corpus);
  spec.tagger = spec_for(corpus, std::move(spec.tagger));
  remember_lemmas(corpus, spec.tagger.lexicon.lemmas);
  add_crfs(spec.tagger, corpus, options, earlier ? &earlier->network().spec() : nullptr);
  if (earlier && !earlier->knows_its_training_words()) spec.tagger.lexicon.seen = {};
  ad::Tensor vectors;
  if (!options.vectors_path.empty()) {
    vectors = add_pretrained_table(spec.tagger, options.vectors_path, options.max_vectors);
  }

  if (!text.tokens.empty()) {
    SplitterSpec splitter = spec.splitter.value_or(
        SplitterSpec{{splitter_preset({"", spec.tagger.architecture}).architecture, {}}});
    Corpus& tagged = pieces.emplace(splitter_corpus(text, splitter.orthography));
    splitter.network = spec_for(tagged, std::move(splitter.network));
    splitter.network.lexicon.seen = {};
    spec.splitter = std::move(splitter);
  }

  TaggerModel model(std::move(spec), {.device = options.device, .seed = options.seed});
  if (vectors.defined()) model.network().tables().back().assign(vectors.to(options.device));
  if (weights) weights->load_encoder(model.network().pretrained_encoder());
  if (!earlier) return model;
  inherit_weights(model.network(), earlier->network());
  const std::optional<Splitter>&splitter = model.splitter(), &old = earlier->splitter();
  if (splitter && old) inherit_weights(splitter->network(), old->network());
  return model;
}

}  // namespace tagger
