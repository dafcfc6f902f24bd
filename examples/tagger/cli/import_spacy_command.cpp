#include <cstdio>

#include "cli/commands.hpp"
#include "tagger/spacy/import.hpp"
#include "tagger/training/run_files.hpp"

namespace tagger {

ExitStatus ImportSpacyCommand::run() const {
  OutputFile output(model_path, model_file);
  const TaggerModel model = spacy::import_pipeline(spacy::Folder::find(folder), component);
  output.replace([&] { model.save(model_path); });
  fmt::print(stderr, "wrote {}, with {} tags for the XPOS column\n", model_path,
             model.tags().size());
  return ExitStatus::success;
}

}  // namespace tagger
