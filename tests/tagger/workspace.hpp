#pragma once

#include <cstdio>
#include <cstdlib>

#include "io/scratch.hpp"
#include "tagger/training/evaluate.hpp"
#include "tagger/training/read_corpus.hpp"
#include "tagger/training/train.hpp"

namespace tagger::test {

namespace fs = std::filesystem;
using autodiff::test::bytes_of;

inline const std::string sample_train = "examples/tagger/sample/train.conllu";
inline const std::string sample_dev = "examples/tagger/sample/dev.conllu";

/// One sentence of CoNLL-U from "form", "tag" pairs; the tag goes into both columns.
inline std::string sentence(const std::vector<std::pair<std::string, std::string>>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto& [form, tag] = words[i];
    text.append(std::to_string(i + 1)).append("\t").append(form).append("\t_\t");
    text.append(tag).append("\t").append(tag).append("\t_\t_\t_\t_\t_\n");
  }
  return text + "\n";
}

/// For a test that needs data from outside the project. It is hidden, and ctest runs it in a
/// process of its own, whose status 77 is a skip.
inline void skip_without(const fs::path& data) {
  if (fs::exists(data)) return;
  std::printf("skipped: there is no %s\n", data.c_str());
  std::fflush(stdout);
  std::_Exit(77);
}

struct Workspace {
  [[nodiscard]] std::string path(const std::string& name) const { return folder / name; }

  [[nodiscard]] std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
    return path(name);
  }

  /// Options for a network small enough to train in a moment.
  [[nodiscard]] TrainOptions small(const std::string& data, Index epochs,
                                   Encoder encoder = Encoder::cnn) const {
    const Architecture architecture{
        .tables = parse_tables("lower,prefix1@100,suffix2+suffix3:8,shape:4"),
        .width = 16,
        .encoder = encoder,
        .depth = 1,
        .hidden = 8};
    return {.train_paths = {data},
            .model_path = path("model"),
            .preset = {.architecture = architecture, .recipe = {.epochs = epochs, .rate = 0.02}}};
  }

  autodiff::test::Scratch folder;
};

inline Score score_of(const std::string& model_path, const std::string& data) {
  const TaggerModel model = TaggerModel::load(model_path);
  const Corpus corpus = read_corpus(data, {{.columns = model.columns()}});
  return Evaluation(model, corpus).scores().begin()->second;
}

inline std::vector<EpochMetrics> run(const TrainOptions& options) {
  std::vector<EpochMetrics> reports;
  train(options, {.on_epoch = [&](const EpochMetrics& report) { reports.push_back(report); }});
  return reports;
}

}  // namespace tagger::test
