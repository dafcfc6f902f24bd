#include <fmt/core.h>

#include <cstdio>

#include "tagger/cli/command.hpp"
#include "tagger/spacy/import.hpp"
#include "tagger/training/run_files.hpp"

namespace tagger {
namespace {

struct ImportSpacyCommand : Command {
  void add_flags(Flags& flags) override {
    flags.path("--out", model_path, "Where to write the model").required().value_name("MODEL");
    flags.text("--component", options.component, "Which tagger, if the pipeline has several")
        .value_name("NAME");
    flags.path("FOLDER", folder, "A pipeline's folder, or its installed package").required();
  }

  ExitStatus run() override {
    Destination destination(model_path, model_file);
    const TaggerModel model = spacy::import_pipeline(spacy::Folder::find(folder), options);
    destination.replace([&] { model.save(model_path); });
    fmt::print(stderr, "wrote {}, with {} tags for the XPOS column\n", model_path,
               model.tags().size());
    return ExitStatus::success;
  }

  std::string folder;
  std::string model_path;
  spacy::ImportOptions options;
};

}  // namespace

std::unique_ptr<Command> import_spacy_command() { return std::make_unique<ImportSpacyCommand>(); }

}  // namespace tagger
