#include "tagger/model_spec.hpp"

#include <algorithm>

#include "text/printable.hpp"

namespace tagger {
namespace {

constexpr std::string_view provenance_prefix = "tagger.provenance.";

void check_kind(const ad::ModelFile& file) {
  const std::string& path = file.path();
  if (file.metadata().contains("checkpoint.format")) {
    fail<FileError>("{}: a checkpoint, not a model; train with --resume to finish its run", path);
  }
  if (!file.metadata().contains("tagger.format")) {
    fail<FileError>("{}: a safetensors file, but not a tagger's model{}", path,
                    file.metadata().contains("format") ? "; see import-transformer" : "");
  }
  const std::string& version = file.metadata("tagger.format");
  if (version != "1" && version != "2") {
    fail<FileError>("{}: the model has format {} but this tagger reads 1 and 2; upgrade it", path,
                    in_quotes(version));
  }
}

std::vector<std::string> read_columns(const ad::ModelFile& file) {
  const std::string& list = file.metadata("tagger.column");
  std::vector<std::string> names;
  for (const Column column : in_context("its column", [&] { return parse_columns(list); })) {
    names.emplace_back(column_name(column));
  }
  return names;
}

}  // namespace

ModelSpec ModelSpec::read(const ad::ModelFile& file) try {
  check_kind(file);
  ModelSpec model{NetworkSpec::read(file, "tagger", "", read_columns(file))};
  model.splitter = SplitterSpec::read(file);
  for (const auto& [key, value] : file.metadata()) {
    if (!key.starts_with(provenance_prefix)) continue;
    model.provenance[key.substr(provenance_prefix.size())] = value;
  }
  return model;
} catch (const ValueError& error) {
  fail<FileError>("{}: {}", file.path(), error.what());
}

bool ModelSpec::is_pretrained(const std::string& path) try {
  return architecture_from_json(ad::ModelFile(path).metadata("tagger.architecture"))
      .is_pretrained();
} catch (const ad::Error&) {
  return false;  // whoever loads it says what is wrong
}

ad::SaveOptions ModelSpec::for_saving(ad::Metadata more) const {
  ad::SaveOptions options{.metadata = {{"tagger.format", std::to_string(format())},
                                       {"tagger.column", column_names(columns())}}};
  tagger.write(options, "tagger", "");
  if (splitter) splitter->write(options);
  more.insert(provenance.begin(), provenance.end());
  for (const auto& [name, value] : more) {
    options.metadata[std::string(provenance_prefix) + name] = value;
  }
  return options;
}

Index ModelSpec::format() const {
  const std::vector<Column> all = columns();
  const bool has_new_columns = all.size() > 1 || all[0] == Column::feats || all[0] == Column::lemma;
  return has_new_columns || splitter || tagger.architecture.plain_quotes || tagger.pretrained ? 2
                                                                                              : 1;
}

std::vector<Column> ModelSpec::columns() const {
  std::vector<Column> all;
  for (const Column column : all_columns) {
    if (tagger.output(column_name(column)) != nullptr) all.push_back(column);
  }
  return all;
}

}  // namespace tagger
