#include "tagger/training/run_files.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <filesystem>

#include "autodiff/io/save.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;
namespace fs = std::filesystem;

/// Of what training sees, so that a file may be moved, packed or given other comments meanwhile.
std::string fingerprint(const Corpus& corpus) {
  uLong sum = 0;
  const auto add = [&](std::span<const std::byte> bytes) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  add(corpus.words.data().bytes());
  add(corpus.labels.data().bytes());
  add(std::as_bytes(corpus.words.layout().offsets()));
  for (const std::string& tag : corpus.tags)
    add(std::as_bytes(std::span(tag.c_str(), tag.size() + 1)));
  return fmt::format("{} sentences, {} words, checksum {:08x}", corpus.words.size(),
                     corpus.words.layout().rows(), sum);
}

bool has_finished(const TrainOptions& options) {
  try {
    const ad::ModelFile file(options.checkpoint_path());
    return file.metadata("state.epochs") == file.metadata("setting.--epochs") &&
           fs::exists(options.model_path);
  } catch (const ad::FileError&) {
    return false;
  }
}

}  // namespace

void check_destinations(const TrainOptions& options) {
  for (const std::string& output : {options.model_path, options.checkpoint_path()}) {
    for (const std::string& input : {options.train_path, options.dev_path}) {
      if (std::error_code missing; fs::equivalent(input, output, missing)) {
        throw ad::FileError(fmt::format("{}: training would overwrite its own data", input));
      }
    }
    ad::check_writable(output);
  }
}

void check_room(const TrainOptions& options, const TaggerModel& tagger, const TrainHooks& hooks) {
  // Weights, two moments and averages; twice while a checkpoint is replaced, unless one is there.
  std::error_code error;
  const int copies = fs::exists(options.checkpoint_path(), error) ? 4 : 8;
  std::uintmax_t needed = 0;
  for (const ad::Parameter& parameter : tagger.network().parameters()) {
    needed += copies * parameter.value().size() * size_of(parameter.value().dtype());
  }
  const auto free = fs::space(fs::absolute(options.model_path).parent_path(), error).available;
  if (error || free >= needed) return;
  hooks.on_warning(fmt::format("{}: checkpoints need {} MB, but the disk has {} MB free",
                               options.checkpoint_path(), needed / 1'000'000 + 1,
                               free / 1'000'000));
}

ad::Metadata run_settings(const TrainOptions& options, const TaggerModel& tagger,
                          const Corpus& train, const std::optional<Corpus>& dev) {
  ad::Metadata settings = tagger.settings();
  settings.insert({{"--column", std::string(column_name(options.column))},
                   {"--dev", dev ? fingerprint(*dev) : "none"},
                   {"--device", options.device.is_cpu() ? "cpu" : "cuda"},
                   {"--epochs", std::to_string(options.preset.epochs)},
                   {"--preset", std::string(options.preset.name)},
                   {"--seed", std::to_string(options.seed)},
                   {"--train", fingerprint(train)},
                   {"the batch size", std::to_string(options.preset.batch_sentences)}});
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
