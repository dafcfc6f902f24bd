// An input's first byte picks a file of a good pipeline, and its other bytes replace that file.

#include <fstream>

#include "fuzz/targets.hpp"
#include "tagger/spacy/import.hpp"
#include "tagger/spacy_pipeline.hpp"

namespace fuzz {
namespace {

using tagger::test::PipelineFiles;

// Small enough for each of its files to fit in an input.
const PipelineFiles& good_files() {
  static const PipelineFiles files =
      tagger::test::TinyPipeline({.columns = {"NORM", "SPACY"}, .width = 2, .depth = 1}).files();
  return files;
}

}  // namespace

void spacy_pipeline(const std::string& input) {
  if (input.empty()) return;
  PipelineFiles files = good_files();
  const std::size_t chosen = static_cast<unsigned char>(input[0]) % files.size();
  std::next(files.begin(), static_cast<std::ptrdiff_t>(chosen))->second = input.substr(1);
  const tagger::TaggerModel model = tagger::spacy::import_pipeline(tagger::test::folder_of(files));
  const tagger::WordBatch batch{{{"Colour"}, {"€", false}}, {2}};
  const tagger::Prediction prediction = model.predict(batch);
  require(tagger::fits_in_field(prediction.tagging()[0].tag(1)));
}

void seed_with_pipelines(const std::string& folder) {
  char index = 0;
  for (const auto& [name, bytes] : good_files()) {
    std::ofstream(folder + "/seed-" + std::to_string(index), std::ios::binary) << index << bytes;
    ++index;
  }
}

}  // namespace fuzz
