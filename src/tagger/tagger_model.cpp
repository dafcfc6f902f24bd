#include "tagger/tagger_model.hpp"

#include <algorithm>

#include "pretrained/folder.hpp"

namespace tagger {
namespace {

bool is_hugging_faces(const std::string& path_or_name) try {
  return ad::pretrained::Folder(path_or_name).has("config.json");
} catch (const FileError&) {
  return false;
}

}  // namespace

TaggerModel::TaggerModel(ModelSpec spec, const ad::InitOptions& options)
    : columns_(spec.columns()),
      network_(std::move(spec.tagger), options),
      provenance_(std::move(spec.provenance)) {
  if (const OutputSpec* lemmas = network_.spec().output(column_name(Column::lemma))) {
    lemmatizer_.emplace(*lemmas, network_.spec().lexicon.lemmas);
  }
  if (spec.splitter) splitter_.emplace(std::move(*spec.splitter), options);
}

TaggerModel TaggerModel::load(const std::string& path, ad::Device device) try {
  if (is_hugging_faces(path)) {
    fail<FileError>(
        "{}: a Hugging Face model, not a tagger's model; see import-transformer and train "
        "--pretrained",
        path);
  }
  const ad::ModelFile file(path);
  TaggerModel model(ModelSpec::read(file), {.device = device, .draw_weights = false});
  ad::load(model.parameters(), file);
  return model;
} catch (const ValueError& error) {
  fail<FileError>("{}: {}", path, error.what());
}

void TaggerModel::quantize() const {
  network_.quantize();
  if (splitter_) splitter_->network().quantize();
}

void TaggerModel::save(const std::string& path, const ad::Metadata& provenance) const {
  ad::save(parameters(), path, spec().for_saving(provenance));
}

Prediction TaggerModel::predict(const WordBatch& batch, const PredictOptions& options) const {
  const std::vector<ad::Ragged> scores = network_.scores(batch);
  Prediction prediction;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (lemmatizer_ && columns_[i] == Column::lemma) {
      prediction.add_lemmas(*lemmatizer_, scores[i], batch.words, options);
    } else {
      prediction.add_tags(columns_[i], tags(i), scores[i], network_.outputs()[i].crf, options);
    }
  }
  return prediction;
}

bool TaggerModel::is_unseen(std::string_view form) const {
  const NetworkSpec& spec = network_.spec();
  return knows_its_training_words() && !spec.lexicon.has_seen(spec.architecture, form);
}

std::vector<ModelTags> TaggerModel::model_tags() const {
  std::vector<ModelTags> all;
  all.reserve(columns_.size());
  for (const Column column : columns_) all.push_back({column, tags(all.size())});
  return all;
}

std::vector<ad::Parameter> TaggerModel::parameters() const {
  std::vector<ad::Parameter> all = network_.parameters();
  if (splitter_) std::ranges::copy(splitter_->network().parameters(), std::back_inserter(all));
  return all;
}

ModelSpec TaggerModel::spec() const {
  ModelSpec spec{network_.spec(), {}, provenance_};
  if (splitter_) spec.splitter = splitter_->spec();
  return spec;
}

}  // namespace tagger
