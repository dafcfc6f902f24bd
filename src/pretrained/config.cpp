#include "pretrained/config.hpp"

#include <algorithm>
#include <array>

#include "autodiff/ops/activation.hpp"
#include "pretrained/json.hpp"

namespace autodiff::pretrained {
namespace {

struct ModelType {
  std::string_view name;
  Family family;
  std::string_view class_stem;
};

constexpr std::array<ModelType, 5> model_types{{{"bert", Family::bert, "Bert"},
                                                {"distilbert", Family::distilbert, "DistilBert"},
                                                {"roberta", Family::roberta, "Roberta"},
                                                {"xlm-roberta", Family::roberta, "XLMRoberta"},
                                                {"camembert", Family::roberta, "Camembert"}}};

constexpr Index max_labels = 100'000;

ModelType type_of(const Json& json) {
  const auto name = value_of<std::string>(json, "model_type");
  const auto* found = std::ranges::find(model_types, name, &ModelType::name);
  if (found != model_types.end()) return *found;
  fail<FileError>(
      "model_type = {} is not implemented; bert, distilbert, roberta, xlm-roberta and camembert "
      "are",
      in_quotes(name));
}

// Other keys change nothing that `transformers` computes for these families.
void refuse_variants(const Json& json) {
  require(json, "position_embedding_type", "absolute");
  require(json, "is_decoder", false);
  require(json, "is_causal", false);
  require(json, "is_encoder_decoder", false);
  require(json, "add_cross_attention", false);
  require(json, "pruned_heads", Json::object());
  require(json, "quantization_config", nullptr);
  require(json, "auto_map", nullptr);
  require(json, "embedding_size", member(json, "hidden_size"));
}

auto activation_of(const Json& json, const std::string& key) -> Var (*)(const Var&) {
  const auto name = value_or<std::string>(json, key, "gelu");
  if (name == "gelu" || name == "gelu_python") return [](const Var& x) { return gelu(x); };
  if (name == "gelu_new" || name == "gelu_pytorch_tanh" || name == "gelu_fast") {
    return [](const Var& x) { return gelu_approx(x); };
  }
  if (name == "relu") return [](const Var& x) { return relu(x); };
  if (name == "silu" || name == "swish") return [](const Var& x) { return swish(x); };
  refuse(json, key);
}

double share_of(const Json& json, const std::string& key, double fallback) {
  const auto value = value_or(json, key, fallback);
  if (value >= 0 && value < 1) return value;
  fail<FileError>("{} must be at least 0 and below 1, not {}", key, value);
}

Head head_of(const Json& json) {
  for (const auto& name : value_or<std::vector<std::string>>(json, "architectures", {})) {
    if (name.ends_with("ForTokenClassification")) return Head::pieces;
    if (name.ends_with("ForSequenceClassification")) return Head::texts;
  }
  return Head::none;
}

std::vector<std::string> labels_of(const Json& json) {
  const Json& names = member(json, "id2label");
  const Index count =
      whole_number(names.is_null() ? value_or<Json>(json, "num_labels", 2) : Json(names.size()),
                   "the number of labels", 1, max_labels);
  std::vector<std::string> labels;
  for (Index i = 0; i < count; ++i) {
    const std::string id = std::to_string(i);
    labels.push_back(names.is_null() ? "LABEL_" + id : in_context("id2label", [&] {
      return value_of<std::string>(names, id);
    }));
  }
  return labels;
}

}  // namespace

// The defaults are those of `transformers`, which may leave them out of a file.
Config Config::parse(std::string_view text) {
  const Json json = parse_object(text);
  const ModelType type = type_of(json);
  refuse_variants(json);
  const bool is_distilled = type.family == Family::distilbert;
  const auto key = [&](const char* usual, const char* distilled) {
    return is_distilled ? distilled : usual;
  };
  const auto size = [&](const char* name, Index fallback, Index most, Index least = 1) {
    return whole_number(value_or<Json>(json, name, fallback), name, least, most);
  };
  Config config{.family = type.family, .class_stem = type.class_stem};
  config.vocabulary = size("vocab_size", type.name == "roberta" ? 50265 : 30522, 1 << 24);
  config.positions = size("max_position_embeddings", 512, 1 << 24);
  if (type.family == Family::roberta)
    config.padding = size("pad_token_id", 1, config.positions - 2, 0);
  config.types = is_distilled ? 0 : size("type_vocab_size", 2, 1 << 16);
  config.width = size(key("hidden_size", "dim"), 768, 1 << 16);
  config.layers = size(key("num_hidden_layers", "n_layers"), is_distilled ? 6 : 12, 1 << 10);
  config.heads = size(key("num_attention_heads", "n_heads"), 12, 1 << 16);
  config.hidden = size(key("intermediate_size", "hidden_dim"), 3072, 1 << 20);
  if (config.width % config.heads != 0)
    fail<FileError>("its {} heads do not divide its width, {}", config.heads, config.width);
  config.activation = activation_of(json, key("hidden_act", "activation"));
  config.epsilon = is_distilled ? 1e-12 : share_of(json, "layer_norm_eps", 1e-12);
  config.dropout = share_of(json, key("hidden_dropout_prob", "dropout"), 0.1);
  config.attention_dropout =
      share_of(json, key("attention_probs_dropout_prob", "attention_dropout"), 0.1);
  config.head_dropout = share_of(json, key("classifier_dropout", "seq_classif_dropout"),
                                 is_distilled ? 0.2 : config.dropout);
  config.head = head_of(json);
  if (config.head != Head::none) config.labels = labels_of(json);
  return config;
}

std::string Config::class_name(Head with) const {
  if (with == Head::none) return fmt::format("{}Model", class_stem);
  return fmt::format("{}For{}Classification", class_stem,
                     with == Head::pieces ? "Token" : "Sequence");
}

}  // namespace autodiff::pretrained
