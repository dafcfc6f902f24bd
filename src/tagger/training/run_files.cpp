#include "tagger/training/run_files.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "autodiff/io/save.hpp"
#include "tagger/training/losses.hpp"
#include "text/unicode.hpp"

namespace tagger {
namespace {

namespace fs = std::filesystem;

// It is independent of the model's format.
constexpr const char* format_setting = "the tagger's format";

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

/// A checksum of what training sees, so that a file may be moved, compressed or given other
/// comments meanwhile.
std::string fingerprint(const Corpus& corpus) {
  std::vector<Labels> columns;
  columns.reserve(corpus.columns.size());
  for (const Labels& column : corpus.columns) columns.push_back(column.sorted());
  Checksum sum;
  for (const Word& word : corpus.distinct_words()) {
    sum.add(to_nfc(word.form).append(word.space_after ? " " : ""));
  }
  sum.add(corpus.words.data().bytes());
  for (const Labels& column : columns) sum.add(std::as_bytes(std::span(column.values)));
  const ad::Tensor annotations =
      side_by_side(common_annotations(corpus), corpus.words.layout().rows());
  sum.add(annotations.bytes());
  sum.add(std::as_bytes(corpus.words.layout().offsets()));
  for (const Labels& column : columns) {
    for (const std::string& tag : column.tags) sum.add(tag);
  }
  return fmt::format("{} sentences, {} words, {}", corpus.words.size(),
                     corpus.words.layout().rows(), sum.text());
}

/// A checksum of the weights that came from a file: all of them, or its word vectors.
std::string fingerprint(const TaggerModel& model, bool frozen_only) {
  Checksum sum;
  for (const ad::Parameter& parameter : model.parameters()) {
    if (frozen_only && !parameter.frozen()) continue;
    const ad::Tensor values = parameter.value().to(ad::Device::cpu());
    sum.add(values.bytes());
  }
  if (const auto& encoder = model.network().spec().pretrained; encoder && !frozen_only) {
    sum.add(encoder->files.config);
    sum.add(encoder->files.tokenizer);
  }
  const std::span vocabularies = model.network().spec().lexicon.vocabularies;
  for (const Vocabulary& vocabulary : frozen_only ? vocabularies.last(1) : vocabularies) {
    sum.add(std::as_bytes(vocabulary.ids()));
  }
  return sum.text();
}

bool has_contents(const std::string& path) { return fs::exists(path) && !fs::is_empty(path); }

bool has_finished(const TrainOptions& options) {
  return ad::ModelFile(options.checkpoint_path()).metadata("state.finished") == "1" &&
         has_contents(options.model_path);
}

bool is_model(const std::string& path) {
  return ad::ModelFile(path).metadata().contains("tagger.format");
}

bool is_checkpoint(const std::string& path) {
  return ad::ModelFile(path).metadata().contains(fmt::format("setting.{}", format_setting));
}

std::string apart_from_data(std::string output, const TrainOptions& options) {
  for (const std::string& input : options.input_paths()) {
    if (std::error_code missing; fs::equivalent(input, output, missing)) {
      throw ad::FileError(fmt::format("{}: training would overwrite its own data", input));
    }
  }
  return output;
}

/// Gives a file the first name of PATH.old, PATH.old.2 and so on that is free or is already its
/// own.
std::string keep_as_old(const std::string& path) {
  for (int number = 1;; ++number) {
    std::string name = number == 1 ? path + ".old" : fmt::format("{}.old.{}", path, number);
    std::error_code error;
    if (!fs::exists(fs::symlink_status(name))) {
      fs::create_hard_link(fs::canonical(path), name, error);
      if (error) fs::rename(path, name);  // a file system without links
      return name;
    }
    if (!fs::is_symlink(name) && fs::canonical(name) != fs::canonical(path) &&
        fs::equivalent(path, name, error)) {
      return name;
    }
  }
}

}  // namespace

constexpr FileKind model_file{"a tagger's model", is_model};

RunFiles::RunFiles(const TrainOptions& options)
    : model(apart_from_data(options.model_path, options), model_file),
      checkpoint(apart_from_data(options.checkpoint_path(), options),
                 {"a tagger's checkpoint", is_checkpoint}) {}

void check_room(const TrainOptions& options, const TaggerModel& tagger, const TrainHooks& hooks) {
  // Weights, two moments, averages and the best; twice while a checkpoint is replaced.
  std::error_code error;
  const int copies = fs::exists(options.checkpoint_path(), error) ? 5 : 10;
  std::uintmax_t needed = 0;
  for (const ad::Parameter& parameter : tagger.parameters()) {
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
                          const RunInputs& inputs) {
  const auto& [train, pieces, dev, tagger] = inputs;
  ad::Metadata settings = recipe.settings();
  for (const auto& [name, value] : tagger.settings()) settings["--" + name] = value;
  settings.insert(
      {{format_setting, std::to_string(options.checkpoint_format)},
       {"--column", column_names(tagger.columns())},
       {"--dev", dev ? fingerprint(*dev) : "none"},
       {"--device", options.device.is_cpu() ? "cpu" : "cuda"},
       {"--from", options.start_path.empty() ? "none" : fingerprint(tagger, false)},
       {"--preset", std::string(options.preset.name)},
       {"--seed", std::to_string(options.seed)},
       {"--train", fingerprint(train)},
       {"--vectors", options.vectors_path.empty() ? "none" : fingerprint(tagger, true)}});
  if (!options.pretrained.empty()) settings["--pretrained"] = fingerprint(tagger, false);
  if (pieces) settings["--split"] = fingerprint(*pieces);
  return settings;
}

bool has_checkpoint_of_format_1(const TrainOptions& options) try {
  const std::string path = options.checkpoint_path();
  return fs::is_regular_file(path) &&
         ad::ModelFile(path).metadata(fmt::format("setting.{}", format_setting)) == "1";
} catch (const ad::FileError&) {
  return false;  // the run says what is wrong with it
}

void check_model_not_replaced(const TrainOptions& options, const TaggerModel& finished) {
  const std::string& path = options.model_path;
  if (!has_contents(path)) return;
  if (fingerprint(TaggerModel::load(path), false) == fingerprint(finished, false)) return;
  throw ad::FileError(
      fmt::format("{}: the run to resume has finished, and this is not the model that it wrote; "
                  "move it away to get that one back",
                  path));
}

void keep_unfinished_checkpoint(const TrainOptions& options, const TrainHooks& hooks) {
  const std::string path = options.checkpoint_path();
  if (!has_contents(path) || has_finished(options)) return;
  hooks.on_warning(
      fmt::format("starting afresh; the checkpoint of an unfinished run is kept as {} (to continue "
                  "that run, give it back its name and add --resume)",
                  keep_as_old(path)));
}

}  // namespace tagger
