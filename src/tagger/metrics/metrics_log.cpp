#include "tagger/metrics/metrics_log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <span>

#include "autodiff/io/write_file.hpp"
#include "tagger/common.hpp"
#include "tagger/metrics/learning_curves.hpp"
#include "text/fields.hpp"
#include "text/line_reader.hpp"

namespace tagger {
namespace {

namespace fs = std::filesystem;

/// Whether or not a file is there yet.
bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code error;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path), error);
  };
  return fs::equivalent(one, other, error) || (resolved(one) == resolved(other) && !error);
}

std::string apart_from(std::string path, std::span<const std::string> other_files) {
  for (const std::string& other : other_files) {
    if (other.empty() || !is_same_file(path, other)) continue;
    fail<FileError>("{}: training also uses this file for something else", path);
  }
  return path;
}

bool holds_metrics(const std::string& path) {
  LineReader lines(path);
  while (const auto line = lines.next()) from_json_line(*line);
  return true;
}

bool is_open_as(int descriptor, const std::string& path) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

std::FILE* checked(std::FILE* stream, const std::string& path) {
  if (stream == nullptr) fail_with_errno(path + ": cannot write");
  return stream;
}

/// Null for an ordinary file.
std::FILE* open_if_stream(const std::string& path) {
  // These may be redirected to a file, where only their own descriptor knows the place to write.
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (path == "-" || is_open_as(descriptor, path))
      return checked(fdopen(dup(descriptor), "w"), path);
  }
  // Opening this by name would write even to a file that the descriptor only reads.
  if (constexpr std::string_view folder = "/dev/fd/"; path.starts_with(folder)) {
    const auto descriptor = parse_as<int>(path.substr(folder.size()));
    if (descriptor) return checked(fdopen(dup(*descriptor), "w"), path);
  }
  std::error_code missing;
  return fs::is_other(path, missing) ? checked(std::fopen(path.c_str(), "a"), path) : nullptr;
}

}  // namespace

MetricsLog::MetricsLog(MetricsOptions options) : options_(std::move(options)) {
  std::vector<std::string> taken = options_.other_files;
  if (!options_.metrics_path.empty()) {
    stream_.reset(open_if_stream(options_.metrics_path));
    if (!stream_) {
      metrics_file_.emplace(apart_from(options_.metrics_path, taken),
                            FileKind{"the metrics of a run", holds_metrics});
    }
    taken.push_back(options_.metrics_path);
  }
  if (options_.curves_path == "-") throw FileError("the curves need a file, not stdout");
  if (!options_.curves_path.empty()) {
    curves_file_.emplace(apart_from(options_.curves_path, taken),
                         FileKind{"the learning curves of a run", holds_learning_curves});
  }
}

void MetricsLog::resume(std::vector<EpochMetrics> earlier) {
  epochs_ = std::move(earlier);
  if (!epochs_.empty()) replace_files();
}

void MetricsLog::add(const EpochMetrics& metrics) {
  epochs_.push_back(metrics);
  if (stream_) {
    try_to_write(options_.metrics_path, [&] {
      std::fprintf(stream_.get(), "%s\n", to_json_line(metrics).c_str());
      if (std::fflush(stream_.get()) != 0 || std::ferror(stream_.get()) != 0)
        fail_with_errno(options_.metrics_path + ": cannot write");
    });
  }
  replace_files();
}

void MetricsLog::replace_files() {
  if (metrics_file_) {
    std::string lines;
    for (const EpochMetrics& metrics : epochs_) lines.append(to_json_line(metrics)).append("\n");
    replace(*metrics_file_, lines);
  }
  if (curves_file_) replace(*curves_file_, draw_learning_curves(epochs_, options_.title));
}

void MetricsLog::replace(OutputFile& file, const std::string& contents) {
  try_to_write(file.path(), [&] { file.replace([&] { ad::write_file(contents, file.path()); }); });
}

void MetricsLog::try_to_write(const std::string& path, const std::function<void()>& write) {
  try {
    write();
  } catch (const FileError& error) {
    if (failed_paths_.insert(path).second) options_.on_warning(error.what());
  }
}

}  // namespace tagger
