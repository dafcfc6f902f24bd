#include "tagger/spacy/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "text/fields.hpp"
#include "text/printable.hpp"

namespace tagger::spacy {
namespace {

constexpr std::string_view listener = "spacy.Tok2VecListener.v1";
constexpr std::string_view in_two_parts = "spacy.Tok2Vec.v2";
constexpr std::string_view in_one_part = "spacy.HashEmbedCNN.v2";

/// The section's architecture, which must be one of these.
std::string require_architecture(const Settings& config, const std::string& section,
                                 std::initializer_list<std::string_view> supported) {
  const Setting setting = config.at(section + ".@architectures");
  std::string name = setting.text();
  if (std::ranges::find(supported, name) == supported.end()) {
    setting.refuse(fmt::format("only {} can be imported", fmt::join(supported, " or ")));
  }
  return name;
}

void require_unset(const Settings& config, const std::string& name, std::string_view reason) {
  const std::optional<Setting> setting = config.find(name);
  if (!setting || setting->json == "null" || setting->json == "false") return;
  // Python's spelling is no JSON, so pipelines that were trained with it hold it as a string.
  if (setting->json != R"("False")") setting->refuse(reason);
}

std::string read_language(const Settings& config) {
  const Setting setting = config.at("nlp.lang");
  std::string language = setting.text();
  if (language == "hi" || language == "ht" || language == "ne") {
    setting.refuse("spaCy computes that language's norms with code of its own");
  }
  return language;
}

/// The pipeline's components in order, and the factory of each.
class Components {
 public:
  explicit Components(const Settings& config) : pipeline_(config.at("nlp.pipeline")) {
    const std::vector<Setting> items = pipeline_.items();
    if (items.size() > most) pipeline_.refuse(fmt::format("the limit is {} components", most));
    for (const Setting& item : items) {
      const std::string name = item.text();
      if (name.empty() || std::ranges::any_of(name, is_barred_from_names)) {
        item.refuse("that cannot be a component's name");
      }
      all_.push_back({name, config.at("components." + name + ".factory").text()});
    }
  }

  [[nodiscard]] std::string tagger(const std::string& wanted) const {
    std::vector<std::string> taggers;
    for (const auto& [name, factory] : all_) {
      if (factory == "tagger") taggers.push_back(name);
    }
    if (taggers.empty()) pipeline_.refuse("none of them is a tagger");
    if (wanted.empty() && taggers.size() == 1) return taggers[0];
    std::string name = wanted.empty() ? "tagger" : wanted;
    if (std::ranges::count(taggers, name) == 0) {
      pipeline_.refuse(fmt::format("no tagger is called {}, so give --component one of: {}",
                                   in_quotes(name), fmt::join(taggers, ", ")));
    }
    return name;
  }

  /// The tok2vec that a listener in the tagger refers to: the last to run before it, for "*".
  [[nodiscard]] std::string tok2vec(const Setting& upstream, const std::string& tagger) const {
    const std::string wanted = upstream.text();
    std::string found;
    for (const auto& [name, factory] : all_) {
      if (name == tagger) break;
      if (factory == "tok2vec" && (wanted == "*" || wanted == name)) found = name;
    }
    if (found.empty()) upstream.refuse("no such tok2vec comes before the tagger in nlp.pipeline");
    return found;
  }

 private:
  static constexpr std::size_t most = 256;

  struct Component {
    std::string name;
    std::string factory;
  };

  // A name is part of paths, of other settings' names and of messages.
  static bool is_barred_from_names(unsigned char c) { return c == '/' || c == '.' || c < ' '; }

  Setting pipeline_;
  std::vector<Component> all_;
};

constexpr std::string_view no_vectors = "a pipeline with static word vectors cannot be imported";

void check_embedding(const Settings& config, const std::string& section) {
  require_architecture(config, section, {"spacy.MultiHashEmbed.v2"});
  require_unset(config, section + ".include_static_vectors", no_vectors);
  for (const Setting& column : config.at(section + ".attrs").items()) {
    if (!attribute_for_column(column.is_text() ? column.text() : column.json)) {
      column.refuse(supported_columns());
    }
  }
}

}  // namespace

Plan read_plan(const Settings& config, const std::string& component) {
  Plan plan{.language = read_language(config)};
  for (const char* hook : {"before_creation", "after_creation", "after_pipeline_creation"}) {
    require_unset(config, fmt::format("nlp.{}", hook), "its Python code could change the features");
  }
  const Components components(config);
  plan.tagger = plan.tok2vec = components.tagger(component);
  std::string section = "components." + plan.tagger + ".model";
  require_architecture(config, section, {"spacy.Tagger.v2"});

  section += ".tok2vec";
  if (require_architecture(config, section, {in_two_parts, in_one_part, listener}) == listener) {
    const Setting any{config.at(section).place, section + ".upstream", R"("*")"};
    plan.tok2vec = components.tok2vec(config.find(any.name).value_or(any), plan.tagger);
    section = "components." + plan.tok2vec + ".model";
  }
  if (require_architecture(config, section, {in_two_parts, in_one_part}) == in_two_parts) {
    check_embedding(config, section + ".embed");
    section += ".encode";
    require_architecture(config, section, {"spacy.MaxoutWindowEncoder.v2"});
  } else {
    require_unset(config, section + ".pretrained_vectors", no_vectors);
  }
  plan.width = config.at(section + ".width");
  plan.depth = config.at(section + ".depth");
  plan.window = config.at(section + ".window_size");
  plan.pieces = config.at(section + ".maxout_pieces");
  return plan;
}

std::optional<SpacyAttribute> attribute_for_column(std::string_view column) {
  for (std::size_t i = 0; i < spacy_attribute_names.size(); ++i) {
    const std::string_view name = spacy_attribute_names[i];
    if (ascii_lower(column) == ascii_lower(name) || parse_number(column) == spacy_string_id(name)) {
      return static_cast<SpacyAttribute>(i);
    }
  }
  return std::nullopt;
}

std::string supported_columns() {
  return fmt::format("only {} can be imported", fmt::join(spacy_attribute_names, ", "));
}

}  // namespace tagger::spacy
