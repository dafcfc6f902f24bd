#include "tagger/spacy/weights.hpp"

#include <algorithm>
#include <limits>

#include "tagger/spacy/thinc_model.hpp"
#include "text/printable.hpp"

namespace tagger::spacy {
namespace {

constexpr Index any = Node::any_size;

void require_same(const Setting& setting, std::uint64_t stored, const ThincModel& model) {
  if (setting.number() != stored) setting.refuse(fmt::format("{} has {}", model.path(), stored));
}

void read_tables(const ThincModel& model, const Plan& plan, Weights& weights) {
  const Node extractor = model.named("extract_features", 1)[0];
  std::vector<SpacyAttribute> attributes;
  for (const std::string& column : extractor.words("columns")) {
    const std::optional<SpacyAttribute> attribute = attribute_for_column(column);
    if (!attribute) {
      extractor.refuse(fmt::format("columns has {}; {}", in_quotes(column), supported_columns()));
    }
    attributes.push_back(*attribute);
  }
  if (attributes.empty()) extractor.refuse("it has no columns");

  std::vector<Table>& tables = weights.architecture.tables;
  for (const Node& node : model.named("hashembed", attributes.size())) {
    const std::size_t column = tables.size();
    if (node.number("column") != column)
      node.refuse(fmt::format("its column should be {}", column));
    const std::uint64_t seed = node.number("seed");
    if (seed > std::numeric_limits<std::uint32_t>::max()) node.refuse("its seed is over 32 bits");
    const ad::Tensor& rows = weights.arrays.emplace_back(node.parameter("E", {any, any}));
    require_same(plan.width, rows.shape(1), model);
    tables.push_back({.features = {{.kind = Feature::Kind::spacy, .attribute = attributes[column]}},
                      .lookup = Table::Lookup::hashed,
                      .rows = rows.shape(0),
                      .salt = static_cast<std::uint32_t>(seed)});
  }
}

/// Adds a Maxout and its LayerNorm, and returns the number of pieces.
Index read_block(const Node& maxout, const Node& norm, Index in, Weights& weights) {
  const Index width = weights.architecture.width;
  const ad::Tensor weight = maxout.parameter("W", {width, any, in});
  weights.arrays.insert(weights.arrays.end(),
                        {weight, maxout.parameter("b", {width, weight.shape(1)}),
                         norm.parameter("G", {width}), norm.parameter("b", {width})});
  return weight.shape(1);
}

Index read_window(const ThincModel& model, const Plan& plan) {
  constexpr std::uint64_t widest = 1 << 16;  // so that sizes which follow from it cannot overflow
  const std::uint64_t window = plan.window.number();
  if (window > widest) plan.window.refuse("that is too wide");
  const std::vector<Node> windows = model.named("expand_window");
  require_same(plan.depth, windows.size(), model);
  if (windows.empty()) plan.depth.refuse("an encoder needs a layer");
  for (const Node& node : windows) require_same(plan.window, node.number("window_size"), model);

  // With less padding, a sentence's tags would depend on its neighbours in spaCy's batch.
  std::uint64_t pad = 0;
  for (const Node& node : model.nodes()) {
    if (node.has_attribute("pad")) pad = std::max(pad, node.number("pad"));
  }
  if (pad != window * windows.size()) {
    fail<FileError>("{}: the encoder's pad is {}; it should be {}, its window times its depth",
                    model.path(), pad, window * windows.size());
  }
  return static_cast<Index>(window);
}

Weights read_tok2vec(const ThincModel& model, const Plan& plan) {
  Weights weights;
  read_tables(model, plan, weights);
  Architecture& a = weights.architecture;
  a.window = read_window(model, plan);
  a.width = weights.arrays[0].shape(1);
  a.depth = static_cast<Index>(plan.depth.number());
  // In breadth-first order the mix's layers come first, and then the encoder's in turn.
  const std::vector<Node> maxouts = model.named("maxout", 1 + a.depth);
  const std::vector<Node> norms = model.named("layernorm", 1 + a.depth);
  a.mix_pieces = read_block(maxouts[0], norms[0], a.width * std::ssize(a.tables), weights);
  for (Index i = 1; i <= a.depth; ++i) {
    a.pieces = read_block(maxouts[i], norms[i], a.width * (2 * a.window + 1), weights);
    require_same(plan.pieces, a.pieces, model);
  }
  return weights;
}

}  // namespace

Weights read_weights(const Folder& folder, const Plan& plan) {
  const ThincModel tagger(folder, plan.tagger + "/model");
  Weights weights = plan.tok2vec == plan.tagger
                        ? read_tok2vec(tagger, plan)
                        : read_tok2vec(ThincModel(folder, plan.tok2vec + "/model"), plan);
  const Node output = tagger.named("softmax", 1)[0];
  const ad::Tensor weight = output.parameter("W", {any, weights.architecture.width});
  weights.arrays.insert(weights.arrays.end(), {weight, output.parameter("b", {weight.shape(0)})});
  return weights;
}

}  // namespace tagger::spacy
