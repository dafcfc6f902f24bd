#include "tagger/training/run_files.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "autodiff/io/save.hpp"
#include "tagger/model/spelling.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;
namespace fs = std::filesystem;

// Of what a run tracks, and of its fingerprints. A new format of model leaves it as it is.
constexpr const char* checkpoint_format = "1";

class Checksum {
 public:
  void add(std::span<const std::byte> bytes) {
    if (bytes.empty()) return;  // zlib takes a null pointer as a request to start again
    sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  void add(const std::string& text) {
    add(std::as_bytes(std::span(text.c_str(), text.size() + 1)));
  }

  [[nodiscard]] std::string text() const { return fmt::format("checksum {:08x}", sum_); }

 private:
  uLong sum_ = 0;
};

/// Of what training sees, so that a file may be moved, packed or given other comments meanwhile.
std::string fingerprint(const Corpus& corpus) {
  Checksum sum;
  for (const Word& word : corpus.distinct_words()) {
    sum.add(to_nfc(word.form).append(word.space_after ? " " : ""));
  }
  sum.add(corpus.words.data().bytes());
  sum.add(corpus.labels.data().bytes());
  sum.add(corpus.annotations.labels.bytes());
  sum.add(std::as_bytes(corpus.words.layout().offsets()));
  for (const std::string& tag : corpus.tags) sum.add(tag);
  return fmt::format("{} sentences, {} words, {}", corpus.words.size(),
                     corpus.words.layout().rows(), sum.text());
}

/// Of the weights that a model has from a file: all of them, or its word vectors.
std::string fingerprint(const TaggerModel& model, bool frozen_only) {
  Checksum sum;
  for (const ad::Parameter& parameter : model.network().parameters()) {
    if (frozen_only && !parameter.frozen()) continue;
    const ad::Tensor values = parameter.value().to(ad::Device::cpu());
    sum.add(values.bytes());
  }
  const std::span vocabularies = model.blueprint().lexicon.vocabularies;
  for (const Vocabulary& vocabulary : frozen_only ? vocabularies.last(1) : vocabularies) {
    sum.add(std::as_bytes(vocabulary.ids()));
  }
  return sum.text();
}

bool has_finished(const TrainOptions& options) {
  try {
    return ad::ModelFile(options.checkpoint_path()).metadata("state.finished") == "1" &&
           fs::exists(options.model_path);
  } catch (const ad::FileError&) {
    return false;
  }
}

}  // namespace

void check_destinations(const TrainOptions& options) {
  for (const std::string& output : {options.model_path, options.checkpoint_path()}) {
    for (const std::string& input :
         {options.train_path, options.dev_path, options.vectors_path, options.config_path}) {
      if (std::error_code missing; fs::equivalent(input, output, missing)) {
        throw ad::FileError(fmt::format("{}: training would overwrite its own data", input));
      }
    }
    ad::check_writable(output);
  }
}

void check_room(const TrainOptions& options, const TaggerModel& tagger, const TrainHooks& hooks) {
  // Weights, two moments, averages and the best; twice while a checkpoint is replaced.
  std::error_code error;
  const int copies = fs::exists(options.checkpoint_path(), error) ? 5 : 10;
  std::uintmax_t needed = 0;
  for (const ad::Parameter& parameter : tagger.network().parameters()) {
    needed += (parameter.frozen() ? 1 : copies) * parameter.value().size() *
              size_of(parameter.value().dtype());
  }
  const auto free = fs::space(fs::absolute(options.model_path).parent_path(), error).available;
  if (error || free >= needed) return;
  hooks.on_warning(fmt::format("{}: checkpoints need {} MB, but the disk has {} MB free",
                               options.checkpoint_path(), needed / 1'000'000 + 1,
                               free / 1'000'000));
}

ad::Metadata run_settings(const TrainOptions& options, const Recipe& recipe,
                          const TaggerModel& tagger, const Corpus& train,
                          const std::optional<Corpus>& dev) {
  ad::Metadata settings = recipe.settings();
  for (const auto& [name, value] : tagger.settings()) settings["--" + name] = value;
  settings.insert(
      {{"the tagger's format", checkpoint_format},
       {"--column", std::string(column_name(tagger.column()))},
       {"--dev", dev ? fingerprint(*dev) : "none"},
       {"--device", options.device.is_cpu() ? "cpu" : "cuda"},
       {"--from", options.start_path.empty() ? "none" : fingerprint(tagger, false)},
       {"--preset", std::string(options.preset.name)},
       {"--seed", std::to_string(options.seed)},
       {"--train", fingerprint(train)},
       {"--vectors", options.vectors_path.empty() ? "none" : fingerprint(tagger, true)}});
  return settings;
}

void keep_unfinished_checkpoint(const TrainOptions& options, const TrainHooks& hooks) {
  const std::string path = options.checkpoint_path();
  if (!fs::exists(path) || has_finished(options)) return;
  fs::remove(path + ".old");
  std::error_code no_links;
  fs::create_hard_link(fs::canonical(path), path + ".old", no_links);
  if (no_links) fs::rename(path, path + ".old");
  hooks.on_warning(
      fmt::format("starting afresh; the checkpoint of an unfinished run is kept as {}.old (to "
                  "continue that run, "
                  "give it back its name and add --resume)",
                  path));
}

}  // namespace tagger
