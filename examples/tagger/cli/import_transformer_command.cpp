#include <cstdio>

#include "cli/commands.hpp"
#include "tagger/pretrained.hpp"
#include "tagger/training/run_files.hpp"

namespace tagger {

ExitStatus ImportTransformerCommand::run() const {
  OutputFile output(model_path, model_file);
  const TaggerModel model = import_transformer(folder, column);
  output.replace([&] { model.save(model_path); });
  fmt::print(stderr, "wrote {}, with {} tags for the {} column\n", model_path, model.tags().size(),
             column_name(model.columns().front()));
  return ExitStatus::success;
}

}  // namespace tagger
