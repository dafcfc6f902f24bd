#pragma once

// The program's commands, with the values of their flags. Each run() is in the file of its name.
// Results go to stdout, progress and errors to stderr, and a failure is an exception.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "autodiff/core/cuda.hpp"
#include "tagger/tag_stream.hpp"
#include "tagger/training/train_options.hpp"

namespace tagger {

enum class ExitStatus { success = 0, failure = 1, usage = 2, stopped = 3 };

/// A wrong command line. A command may throw one too, for flags that do not go together.
class UsageError : public autodiff::Error {
  using Error::Error;
};

/// --device and its options.
struct DeviceFlags {
  /// Throws if the device is missing, so that this shows before any file is read. A bare "cuda"
  /// gives the ranks of one machine its GPUs in turn.
  [[nodiscard]] autodiff::Device start(int local_rank = 0) const;

  std::string name = "cpu";
  autodiff::CudaOptions cuda;
};

struct TrainCommand {
  ExitStatus run();

  TrainOptions options;
  DeviceFlags device;
  bool distributed = false;
  bool has_pretrained_encoder = false;     ///< From --pretrained, or in the model of --from.
  std::set<std::string> given;             ///< The flags on the command line or in the config file.
  std::vector<std::string> network_flags;  ///< Those of them that describe the network.
};

struct TagCommand {
  ExitStatus run();

  std::string model_path;
  std::vector<std::string> paths;  ///< Without any, stdin is read.
  InputOptions input;
  std::optional<OutputFormat> output_format;
  StreamOptions stream;
  DeviceFlags device;
  bool int8 = false;
};

struct EvalCommand {
  ExitStatus run() const;

  std::string model_path;
  std::vector<std::string> paths;
  InputOptions input;
  DeviceFlags device;
  std::size_t confusions = 10;
  bool int8 = false;
  bool raw = false;
  bool json = false;
};

struct InfoCommand {
  ExitStatus run();

  std::string path;
  std::string flagged_path;  ///< From --model.
  bool json = false;
};

struct ImportSpacyCommand {
  ExitStatus run() const;

  std::string folder;
  std::string model_path;
  std::string component;
};

struct ImportTransformerCommand {
  ExitStatus run() const;

  std::string folder;
  std::string model_path;
  std::optional<Column> column;
};

struct QuantizeCommand {
  ExitStatus run() const;

  std::string source_path;
  std::string model_path;
};

/// Writes to stdout and flushes it. Throws FileError if that fails.
void print_result(std::string_view text);

/// For InputOptions::on_choice: a line on stderr.
void report_choice(const std::string& choice);

/// Says on stderr that Unicode's rules will split the text, unless the model has a splitter.
void report_lack_of_splitter(const TaggerModel& model, const std::string& path);

/// The options with which a command reads for this model.
InputOptions for_model(InputOptions options, const TaggerModel& model);

}  // namespace tagger
