#include "tagger/spacy/import.hpp"

#include <set>
#include <utility>
#include <vector>

#include "tagger/model/spelling.hpp"
#include "tagger/spacy/norms.hpp"
#include "tagger/spacy/plan.hpp"
#include "tagger/spacy/weights.hpp"

namespace tagger::spacy {
namespace {

std::vector<std::string> read_labels(const Folder& folder, const Plan& plan, Index outputs) {
  const Setting list = Settings::read_json(folder.lines(plan.tagger + "/cfg")).at("labels");
  const std::vector<Setting> items = list.items();
  if (std::ssize(items) != outputs) {
    list.refuse(fmt::format("those are {} labels, but {} has {} outputs", items.size(),
                            folder.path_of(plan.tagger + "/model"), outputs));
  }
  if (items.size() > ModelSpec::max_tags) {
    list.refuse(fmt::format("the limit is {} labels", ModelSpec::max_tags));
  }
  std::vector<std::string> labels;
  std::set<std::string> seen;
  for (const Setting& item : items) {
    const std::string& label = labels.emplace_back(to_nfc(item.text()));  // as gold tags are
    if (!fits_in_field(label) || label.size() > ModelSpec::max_tag_bytes) {
      item.refuse(fmt::format("a tag has from 1 to {} bytes, and no tab or line break",
                              ModelSpec::max_tag_bytes));
    }
    if (!seen.insert(label).second) item.refuse("that label came before");
  }
  return labels;
}

// The weights stay under their makers' licence, so the model says whose they are.
ad::Metadata read_provenance(const Folder& folder, const Plan& plan) {
  ad::Metadata provenance{
      {"imported from", "spaCy"}, {"language", plan.language}, {"component", plan.tagger}};
  if (!folder.has("meta.json")) return provenance;
  const Settings meta = Settings::read_json(folder.lines("meta.json"));
  for (const std::string key : {"name", "version", "author", "license"}) {
    const std::optional<Setting> value = meta.find(key);
    if (value && value->is_text() && !value->text().empty()) {
      provenance["pipeline " + key] = value->text();
    }
  }
  return provenance;
}

Architecture architecture_of(const Weights& weights) {
  Architecture architecture{.tables = {},
                            .normalization = Normalization::none,
                            .width = weights.mix.weight.shape(0),
                            .mix_pieces = weights.mix.weight.shape(1),
                            .pieces = weights.encoder[0].weight.shape(1),
                            .depth = std::ssize(weights.encoder),
                            .window = weights.window,
                            .padded = true};
  for (const HashTable& table : weights.tables) {
    architecture.tables.push_back(
        {.features = {{.kind = Feature::Kind::spacy, .attribute = table.attribute}},
         .lookup = Table::Lookup::hashed,
         .rows = table.rows.shape(0),
         .salt = table.seed});
  }
  return architecture;
}

// Thinc lays out each array as we do, and a network lists its parameters from input to output.
void assign(const Weights& weights, const ad::Model& network) {
  const std::vector<ad::Parameter> parameters = network.parameters();
  std::size_t next = 0;
  const auto put = [&](const auto&... arrays) { (parameters.at(next++).assign(arrays), ...); };
  const auto put_block = [&](const MaxoutBlock& b) { put(b.weight, b.bias, b.gain, b.shift); };
  for (const HashTable& table : weights.tables) put(table.rows);
  put_block(weights.mix);
  for (const MaxoutBlock& block : weights.encoder) put_block(block);
  put(weights.output_weight, weights.output_bias);
}

}  // namespace

TaggerModel import_pipeline(const Folder& folder, const ImportOptions& options) {
  const Plan plan = read_plan(Settings::read_config(folder.lines("config.cfg")), options.component);
  const Weights weights = read_weights(folder, plan);
  // Not in one initializer: GCC 12 destroys a nested aggregate twice if a later member throws.
  ModelSpec spec{.architecture = architecture_of(weights), .column = Column::xpos};
  spec.tags = read_labels(folder, plan, weights.output_bias.size());
  spec.lexicon.norms = read_norms(folder);
  spec.provenance = read_provenance(folder, plan);
  try {
    spec.architecture.check();
  } catch (const ValueError& error) {
    fail<FileError>("{}: {}", folder.path_of("config.cfg"), error.what());
  }
  TaggerModel model(std::move(spec), {.draw_weights = false});
  assign(weights, model.network());
  return model;
}

}  // namespace tagger::spacy
