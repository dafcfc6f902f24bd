#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tagger/files/output_file.hpp"
#include "tagger/metrics/epoch_metrics.hpp"

namespace tagger {

struct MetricsOptions {
  std::string metrics_path{};  ///< For JSON lines; empty for none, and "-" for stdout.
  std::string curves_path{};   ///< For an SVG; empty for none.
  std::string title{};         ///< Of the curves.

  /// The run's data, model and so on, which neither path may name.
  std::vector<std::string> other_files{};

  std::function<void(const std::string&)> on_warning = [](const std::string&) {};
};

/// The metrics of a run's epochs, and the files that show them. Each file is replaced atomically,
/// with all the epochs so far. If the JSON lines go to a pipe, a terminal or a descriptor such as
/// /dev/stdout, each new one is appended instead.
class MetricsLog {
 public:
  /// Reserves the files, and throws FileError as `OutputFile` does. Changes none yet.
  explicit MetricsLog(MetricsOptions options);

  /// Starts from the epochs that a resumed run has already done.
  void resume(std::vector<EpochMetrics> earlier);

  /// A write that fails is not worth the run: it gives one warning for that file, and no error.
  void add(const EpochMetrics& metrics);

  [[nodiscard]] const std::vector<EpochMetrics>& epochs() const { return epochs_; }

 private:
  struct CloseStream {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  void replace_files();
  void replace(OutputFile& file, const std::string& contents);
  void try_to_write(const std::string& path, const std::function<void()>& write);

  MetricsOptions options_;
  std::unique_ptr<std::FILE, CloseStream> stream_;  // null unless lines are appended
  std::optional<OutputFile> metrics_file_;
  std::optional<OutputFile> curves_file_;
  std::vector<EpochMetrics> epochs_;
  std::set<std::string> failed_paths_;
};

}  // namespace tagger
