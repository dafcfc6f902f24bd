#include "tagger/pretrained.hpp"

#include <filesystem>

#include "autodiff/layers/combinators.hpp"
#include "text/tag_kinds.hpp"

namespace tagger {
namespace {

namespace pretrained = ad::pretrained;

std::vector<std::string> tags_of(const pretrained::Config& config) {
  if (config.head != pretrained::Head::pieces) {
    fail<FileError>("the model is no {}, so it has no tags; `train --pretrained` teaches it some",
                    config.class_name(pretrained::Head::pieces));
  }
  return OutputSpec::imported_tags(config.labels);
}

}  // namespace

pretrained::Weights use_encoder(const pretrained::Folder& folder, NetworkSpec& spec) {
  spec.pretrained =
      std::make_shared<pretrained::Description>(pretrained::Description::read(folder));
  spec.architecture.encoder = Encoder::pretrained;
  return {folder, spec.pretrained->config};
}

TaggerModel import_transformer(const std::string& folder_or_name, std::optional<Column> column) {
  const pretrained::Folder folder(folder_or_name);
  ModelSpec spec;
  spec.tagger.architecture.tables = {};
  const pretrained::Weights weights = use_encoder(folder, spec.tagger);
  const auto tags = in_context(folder.path_of("config.json"),
                               [&] { return tags_of(spec.tagger.pretrained->config); });
  if (!column) column = column_of(tag_set_of(tags));
  spec.tagger.outputs = {{std::string(column_name(column.value_or(Column::xpos))), tags}};
  spec.provenance = {{"imported from", "transformers"},
                     {"encoder", name_of_source(folder_or_name)}};

  TaggerModel model(std::move(spec), {.draw_weights = false});
  weights.load_encoder(model.network().pretrained_encoder());
  const ad::Model head = ad::chain(model.network().outputs().front().linear.named("output"));
  head.initialize();
  weights.load_head(head, pretrained::Head::pieces, false);
  return model;
}

std::string name_of_source(const std::string& folder_or_name) {
  std::error_code not_a_folder;
  const std::filesystem::path folder = std::filesystem::canonical(folder_or_name, not_a_folder);
  return printable(not_a_folder ? folder_or_name : folder.filename().native());
}

}  // namespace tagger
