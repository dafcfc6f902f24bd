#include "tagger/spacy/import.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "tagger/spacy/msgpack.hpp"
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
  std::vector<std::string> labels(items.size());
  std::ranges::transform(items, labels.begin(), &Setting::text);
  return in_context(list.place, [&] { return OutputSpec::imported_tags(labels); });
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

// spacy.lang.norm_exceptions.BASE_NORMS (MIT licence, ExplosionAI), which no pipeline stores.
IdMap base_norms() {
  IdMap norms;
  const auto add = [&](std::string_view norm, std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) norms[spacy_string_id(word)] = spacy_string_id(norm);
  };
  add("'s", {"'s", "'S", "’s", "’S"});
  add("'", {"’", "‘", "´", "`"});
  add("\"", {"”", "“", "''", "``", "´´", "„", "»", "«", "‘‘", "’’"});
  add("?", {"？"});
  add("!", {"！"});
  add(",", {"，"});
  add(";", {"；"});
  add(":", {"："});
  add(".", {"。", "।"});
  add("...", {"…"});
  add("-", {"—", "–", "--", "---", "——"});
  add("$", {"€", "£", "¥", "฿", "₺", "₹", "৳", "₩", "₣", "US$", "C$", "A$", "Mex$", "E£"});
  return norms;
}

/// The words whose NORM is not their lower case: those that spaCy has for every language, and over
/// them the pipeline's own lexeme_norm table, if it has one.
IdMap read_norms(const Folder& folder) {
  const std::string name = "vocab/lookups.bin";
  IdMap norms = base_norms();
  if (!folder.has(name)) return norms;
  const std::string bytes = folder.bytes(name);
  in_context(folder.path_of(name), [&] {
    const std::optional<MsgpackValue> table = MsgpackValue::parse(bytes).find("lexeme_norm");
    if (!table) return;
    for (const auto& [word, norm] : table->entries()) {
      norms[word.number()] = spacy_string_id(norm.bytes());
    }
  });
  return norms;
}

}  // namespace

TaggerModel import_pipeline(const Folder& folder, const std::string& component) {
  const Plan plan = read_plan(Settings::read_config(folder.lines("config.cfg")), component);
  const Weights weights = read_weights(folder, plan);
  // Not in one initializer: GCC 12 destroys a nested aggregate twice if a later member throws.
  ModelSpec spec;
  spec.tagger.architecture = weights.architecture;
  spec.tagger.outputs = {{"xpos", read_labels(folder, plan, weights.arrays.back().size())}};
  spec.tagger.lexicon.norms = read_norms(folder);
  spec.provenance = read_provenance(folder, plan);
  try {
    spec.tagger.architecture.check();
  } catch (const ValueError& error) {
    fail<FileError>("{}: {}", folder.path_of("config.cfg"), error.what());
  }
  TaggerModel model(std::move(spec), {.draw_weights = false});
  const std::vector<ad::Parameter> parameters = model.parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i].assign(weights.arrays.at(i));
  return model;
}

}  // namespace tagger::spacy
