#include "tagger/model/tagger_model.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "autodiff/core/error.hpp"
#include "autodiff/io/save.hpp"
#include "autodiff/ops/reduce.hpp"
#include "tagger/text/utf8.hpp"
#include "tagger/training/corpus.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

// Of the metadata below and of the word features; the library versions the container.
constexpr std::string_view format_version = "1";

// Parsed JSON takes many times the memory of its text, so both are limited before they are built.
constexpr std::size_t max_architecture_bytes = 65'536;

std::vector<std::string> tags_from_json(const std::string& text) {
  using Event = nlohmann::json::parse_event_t;
  const auto refuse = [] { throw ad::ValueError("its list of tags is unreadable"); };
  std::size_t count = 0;
  const auto check = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth == 0) return true;
    if (event != Event::value || !value.is_string() || ++count > Corpus::max_tags ||
        !fits_in_field(value.get_ref<const std::string&>())) {
      refuse();
    }
    return true;
  };
  const auto json = nlohmann::json::parse(text, check, false);
  if (!json.is_array() || json.empty()) refuse();
  return json;
}

Column column_named(const std::string& name) {
  for (const Column column : {Column::upos, Column::xpos}) {
    if (name == column_name(column)) return column;
  }
  throw ad::ValueError(
      fmt::format("its column {} is not one that this version knows", in_quotes(name)));
}

}  // namespace

TaggerModel::TaggerModel(const Architecture& architecture, std::vector<std::string> tags,
                         Column column, const ad::InitOptions& options)
    : architecture_(architecture),
      tags_(std::move(tags)),
      column_(column),
      device_(options.device),
      network_(build_network(architecture, std::ssize(tags_))) {
  network_.initialize(options);
}

TaggerModel TaggerModel::load(const std::string& path, ad::Device device) {
  const ad::ModelFile file(path);
  if (file.metadata().contains("checkpoint.format")) {
    throw ad::FileError(
        fmt::format("{}: a checkpoint, not a model; train with --resume to finish its run", path));
  }
  if (!file.metadata().contains("tagger.format")) {
    throw ad::FileError(fmt::format("{}: a safetensors file, but not a tagger's model", path));
  }
  if (const std::string& version = file.metadata("tagger.format"); version != format_version) {
    throw ad::FileError(
        fmt::format("{}: the model has format {} but this tagger reads {}; upgrade it", path,
                    in_quotes(version), format_version));
  }
  try {
    const std::string& sizes = file.metadata("tagger.architecture");
    if (sizes.size() > max_architecture_bytes) throw ad::ValueError("its architecture is too long");
    const Architecture architecture = architecture_from_json(sizes);
    Index stored = 0;
    for (const ad::TensorInfo& tensor : file.tensors()) stored += tensor.shape.size();
    if (least_weights(architecture) > stored) {
      throw ad::ValueError("its architecture has more weights than the file holds");
    }
    TaggerModel tagger(architecture, tags_from_json(file.metadata("tagger.tags")),
                       column_named(file.metadata("tagger.column")),
                       {.device = device, .draw_weights = false});
    ad::load(tagger.network_, file);
    return tagger;
  } catch (const ad::ValueError& error) {
    throw ad::FileError(fmt::format("{}: {}", path, error.what()));
  }
}

void TaggerModel::save(const std::string& path, const std::string& weights) const {
  ad::save(network_, path,
           {.metadata = {{"tagger.format", std::string(format_version)},
                         {"tagger.architecture", to_json(architecture_)},
                         {"tagger.tags", nlohmann::json(tags_).dump()},
                         {"tagger.column", std::string(column_name(column_))},
                         {"tagger.weights", weights}}});
}

ad::Metadata TaggerModel::settings() const {
  ad::Metadata settings{{"the tagger's format", std::string(format_version)}};
  const auto sizes = nlohmann::json::parse(to_json(architecture_));
  for (const auto& size : sizes.items()) {
    const nlohmann::json& value = size.value();
    settings["the network's " + size.key()] =
        value.is_string() ? value.get<std::string>() : value.dump();
  }
  return settings;
}

std::vector<std::string_view> TaggerModel::predict(const ad::Ragged& words) const {
  const ad::Tensor scores = network_.predict(words.to(device_)).data();
  std::vector<std::string_view> best;
  best.reserve(scores.shape(0));
  for (const Index label : ad::argmax(scores, -1).value().to_vector<Index>()) {
    best.emplace_back(tags_[label]);
  }
  return best;
}

}  // namespace tagger
