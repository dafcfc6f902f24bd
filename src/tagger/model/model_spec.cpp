#include "tagger/model/model_spec.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "autodiff/core/create.hpp"
#include "tagger/model/network.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

constexpr std::string_view provenance_prefix = "tagger.provenance.";

std::string vocabulary_name(std::size_t table) { return fmt::format("vocabulary.{}", table); }

void check_kind(const ad::ModelFile& file) {
  const std::string& path = file.path();
  if (file.metadata().contains("checkpoint.format")) {
    fail<FileError>("{}: a checkpoint, not a model; train with --resume to finish its run", path);
  }
  if (!file.metadata().contains("tagger.format")) {
    fail<FileError>("{}: a safetensors file, but not a tagger's model", path);
  }
  const std::string& version = file.metadata("tagger.format");
  if (version != std::to_string(ModelSpec::format_version)) {
    fail<FileError>("{}: the model has format {} but this tagger reads {}; upgrade it", path,
                    in_quotes(version), ModelSpec::format_version);
  }
}

// Parsed JSON takes many times the memory of its text, so it is limited as it is built.
std::vector<std::string> tags_from_json(const std::string& text) {
  using Event = nlohmann::json::parse_event_t;
  const auto refuse = [] { throw ValueError("its list of tags is unreadable"); };
  std::size_t count = 0;
  const auto check = [&](int depth, Event event, const nlohmann::json& value) {
    if (depth == 0) return true;
    if (event != Event::value || !value.is_string() || ++count > ModelSpec::max_tags ||
        !fits_in_field(value.get_ref<const std::string&>())) {
      refuse();
    }
    return true;
  };
  const auto json = nlohmann::json::parse(text, check, false);
  if (!json.is_array() || json.empty()) refuse();
  return json;
}

Column read_column(const ad::ModelFile& file) {
  const std::string& name = file.metadata("tagger.column");
  if (const auto column = column_named(name)) return *column;
  fail<ValueError>("its column {} is not one that this version knows", in_quotes(name));
}

ad::Tensor read_ids(const ad::ModelFile& file, const std::string& name) {
  ad::Tensor ids = file.read_extra(name);
  if (ids.dtype() != ad::DType::u64 || ids.rank() != 1 || ids.size() > Index{1} << 28) {
    fail<ValueError>("its {} is not a list of ids", name);
  }
  return ids;
}

Vocabulary read_vocabulary(const ad::ModelFile& file, const std::string& name) {
  const ad::Tensor ids = read_ids(file, name);
  Vocabulary vocabulary;
  for (const std::uint64_t id : ids.values<std::uint64_t>()) vocabulary.add(id);
  if (vocabulary.size() != ids.size()) {
    fail<ValueError>("its {} repeats an id", name);
  }
  return vocabulary;
}

Lexicon read_lexicon(const ad::ModelFile& file, const Architecture& architecture) {
  Lexicon lexicon{.seen = read_vocabulary(file, "seen")};
  for (std::size_t table = 0; table < architecture.tables.size(); ++table) {
    lexicon.vocabularies.push_back(read_vocabulary(file, vocabulary_name(table)));
  }
  const ad::Tensor norms = read_ids(file, "norms");
  const auto pairs = norms.values<std::uint64_t>();
  if (pairs.size() % 2 != 0) throw ValueError("its norms are not in pairs");
  for (std::size_t i = 0; i < pairs.size(); i += 2) lexicon.norms[pairs[i]] = pairs[i + 1];
  return lexicon;
}

ad::Tensor read_transitions(const ad::ModelFile& file, Index tag_count) {
  ad::Tensor transitions = file.read_extra("moves");
  if (transitions.size() == 0) return {};
  if (transitions.dtype() != ad::DType::boolean ||
      transitions.shape() != ad::Shape{tag_count + 1, tag_count + 1}) {
    throw ValueError("its table of moves does not fit its tags");
  }
  return transitions;
}

ad::Tensor as_tensor(std::span<const std::uint64_t> ids) {
  return ad::tensor(ids, {std::ssize(ids)});
}

ad::Tensor as_tensor(const IdMap& map) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs(map.begin(), map.end());
  std::ranges::sort(pairs);
  std::vector<std::uint64_t> flat;
  for (const auto& [key, value] : pairs) flat.insert(flat.end(), {key, value});
  return as_tensor(flat);
}

}  // namespace

ModelSpec ModelSpec::read(const ad::ModelFile& file) try {
  check_kind(file);
  ModelSpec model{architecture_from_json(file.metadata("tagger.architecture")),
                  tags_from_json(file.metadata("tagger.tags")), read_column(file)};
  const Index tag_count = std::ssize(model.tags);
  model.lexicon = read_lexicon(file, model.architecture);
  model.transitions = read_transitions(file, tag_count);
  for (const auto& [key, value] : file.metadata()) {
    if (!key.starts_with(provenance_prefix)) continue;
    model.provenance[key.substr(provenance_prefix.size())] = value;
  }
  Index stored = 0;
  for (const ad::TensorInfo& tensor : file.tensors()) stored += tensor.shape.size();
  if (least_weights(model.architecture, model.lexicon.rows(model.architecture), tag_count) >
      stored) {
    throw ValueError("its architecture has more weights than the file holds");
  }
  return model;
} catch (const ValueError& error) {
  fail<FileError>("{}: {}", file.path(), error.what());
}

ad::SaveOptions ModelSpec::for_saving(ad::Metadata more) const {
  ad::SaveOptions options{
      .metadata = {{"tagger.format", std::to_string(format_version)},
                   {"tagger.architecture", to_json(architecture)},
                   {"tagger.tags", nlohmann::json(tags).dump()},
                   {"tagger.column", std::string(column_name(column))}},
      .extras = {
          {"seen", as_tensor(lexicon.seen.ids())},
          {"norms", as_tensor(lexicon.norms)},
          {"moves", transitions.defined() ? transitions : ad::empty({0}, ad::DType::boolean)}}};
  for (std::size_t table = 0; table < lexicon.vocabularies.size(); ++table) {
    options.extras.push_back(
        {vocabulary_name(table), as_tensor(lexicon.vocabularies[table].ids())});
  }
  more.insert(provenance.begin(), provenance.end());
  for (const auto& [name, value] : more) {
    options.metadata[std::string(provenance_prefix) + name] = value;
  }
  return options;
}

}  // namespace tagger
