#include <filesystem>

#include "cli/commands.hpp"
#include "tagger/training/run_files.hpp"

namespace tagger {

ExitStatus QuantizeCommand::run() const {
  if (std::error_code missing; std::filesystem::equivalent(source_path, model_path, missing)) {
    throw UsageError("--out is the model itself, whose exact weights would be lost");
  }
  OutputFile output(model_path, model_file);
  const TaggerModel model = TaggerModel::load(source_path);
  model.quantize();
  output.replace([&] { model.save(model_path); });
  return ExitStatus::success;
}

}  // namespace tagger
