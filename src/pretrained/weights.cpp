#include "pretrained/weights.hpp"

#include <algorithm>
#include <array>

#include "pretrained/folder.hpp"

namespace autodiff::pretrained {
namespace {

struct Renaming {
  std::string_view ours;
  std::string_view usual;
  std::string_view distilled;
};

constexpr std::array<Renaming, 13> renamings{{
    {"embeddings.pieces", "embeddings.word_embeddings", "embeddings.word_embeddings"},
    {"embeddings.positions", "embeddings.position_embeddings", "embeddings.position_embeddings"},
    {"embeddings.types", "embeddings.token_type_embeddings", ""},
    {"embeddings.norm", "embeddings.LayerNorm", "embeddings.LayerNorm"},
    {"blocks", "encoder.layer", "transformer.layer"},
    {"attention.self.query", "attention.self.query", "attention.q_lin"},
    {"attention.self.key", "attention.self.key", "attention.k_lin"},
    {"attention.self.value", "attention.self.value", "attention.v_lin"},
    {"attention.self.output", "attention.output.dense", "attention.out_lin"},
    {"attention.norm", "attention.output.LayerNorm", "sa_layer_norm"},
    {"feed_forward.hidden", "intermediate.dense", "ffn.lin1"},
    {"feed_forward.output", "output.dense", "ffn.lin2"},
    {"feed_forward.norm", "output.LayerNorm", "output_layer_norm"},
}};

std::string replaced(std::string name, std::string_view part, std::string_view by) {
  const std::size_t at = name.find(part);
  return at == std::string::npos ? name : name.replace(at, part.size(), by);
}

}  // namespace

std::string prefix_of(Family family) {
  return family == Family::bert ? "bert." : family == Family::roberta ? "roberta." : "distilbert.";
}

std::string name_in_encoder(Family family, std::string path) {
  for (const auto& [ours, usual, distilled] : renamings) {
    path = replaced(std::move(path), ours, family == Family::distilbert ? distilled : usual);
  }
  return path;
}

std::string name_in_head(Family family, Head head, const std::string& path) {
  if (family == Family::roberta && head == Head::texts)
    return "classifier." + replaced(path, "output", "out_proj");
  return replaced(replaced(path, "output", "classifier"), "dense",
                  family == Family::bert ? "bert.pooler.dense" : "pre_classifier");
}

Weights::Weights(const Folder& folder, const Config& config)
    : file_(folder.weights()), family_(config.family), prefix_(prefix_of(family_)) {
  if (!has(prefix_ + name_in_encoder(family_, "embeddings.pieces.weight"))) prefix_.clear();
  Index stored = 0;
  for (const TensorInfo& tensor : file_.tensors()) stored += tensor.shape.size();
  if (stored >= config.least_weights()) return;
  fail<FileError>("{}: it has {} weights, but config.json describes at least {}", file_.path(),
                  stored, config.least_weights());
}

bool Weights::has(const std::string& name) const {
  return std::ranges::count(file_.tensors(), name, &TensorInfo::name) > 0;
}

void Weights::load_encoder(const Model& encoder) const {
  const auto rename = [&](const std::string& path) {
    const std::string name = name_in_encoder(family_, path);
    // The first BERTs came from TensorFlow.
    std::string old =
        replaced(replaced(name, "Norm.weight", "Norm.gamma"), "Norm.bias", "Norm.beta");
    return has(prefix_ + old) ? old : name;
  };
  const auto [missing, unused] =
      load(encoder, file_, {.partial = true, .prefix = prefix_, .rename = rename});
  if (!missing.empty())
    fail<FileError>("{}: it lacks {}", file_.path(), in_quotes(missing.front()));
  for (const std::string& name : unused) {
    const auto is_in = [&](const char* part) { return name.starts_with(prefix_ + part); };
    // Older files also hold the constants "position_ids" and "token_type_ids".
    if (name.ends_with("_ids") ||
        !(is_in("embeddings.") || is_in("encoder.") || is_in("transformer.")))
      continue;
    fail<FileError>("{}: the encoder that config.json describes has no use for '{}'", file_.path(),
                    text::printable(text::shortened(name, 100)));
  }
}

void Weights::load_head(const Model& model, Head head, bool is_new) const {
  const auto rename = [&](const std::string& path) {
    const std::string name = replaced(name_in_head(family_, head, path), "bert.", prefix_);
    return is_new && !name.starts_with(prefix_ + "pooler.") ? "" : name;
  };
  if (is_new && (family_ != Family::bert || head != Head::texts || pooler().empty())) return;
  const LoadReport report = load(model, file_, {.partial = true, .rename = rename});
  if (is_new || report.missing.empty()) return;
  fail<FileError>("{}: it lacks {}", file_.path(), in_quotes(report.missing.front()));
}

std::vector<NamedTensor> Weights::pooler() const {
  std::vector<NamedTensor> tensors;
  for (const char* name : {"pooler.dense.weight", "pooler.dense.bias"}) {
    if (has(prefix_ + name)) tensors.push_back({name, file_.read(prefix_ + name)});
  }
  return tensors;
}

}  // namespace autodiff::pretrained
