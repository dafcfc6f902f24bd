#include "tagger/metrics/metrics_log.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <span>

#include "autodiff/io/safetensors.hpp"
#include "autodiff/io/write_file.hpp"
#include "tagger/metrics/learning_curves.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;
namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path) {
  throw ad::FileError(
      fmt::format("{}: cannot write: {}", path, std::generic_category().message(errno)));
}

/// Whether or not a file is there yet.
bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code error;
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path), error);
  };
  return fs::equivalent(one, other, error) || (resolved(one) == resolved(other) && !error);
}

void check_destination(const std::string& path, std::span<const std::string> other_files) {
  for (const std::string& other : other_files) {
    if (other.empty() || !is_same_file(path, other)) continue;
    throw ad::FileError(fmt::format("{}: training also uses this file for something else", path));
  }
  ad::check_writable(path);
}

bool is_open_as(int descriptor, const std::string& path) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

std::FILE* checked(std::FILE* stream, const std::string& path) {
  if (stream == nullptr) fail_to_write(path);
  return stream;
}

/// Null for an ordinary file.
std::FILE* open_if_stream(const std::string& path) {
  // These may be redirected to a file, where only their own descriptor knows the place to write.
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    if (path == "-" || is_open_as(descriptor, path))
      return checked(fdopen(dup(descriptor), "w"), path);
  }
  std::error_code missing;
  const bool is_stream = fs::is_other(path, missing) || path.starts_with("/dev/fd/");
  return is_stream ? checked(std::fopen(path.c_str(), "a"), path) : nullptr;
}

}  // namespace

MetricsLog::MetricsLog(MetricsOptions options) : options_(std::move(options)) {
  std::vector<std::string> taken = options_.other_files;
  if (!options_.metrics_path.empty()) {
    stream_.reset(open_if_stream(options_.metrics_path));
    if (!stream_) check_destination(options_.metrics_path, taken);
    taken.push_back(options_.metrics_path);
  }
  if (options_.curves_path == "-") throw ad::FileError("the curves need a file, not stdout");
  if (!options_.curves_path.empty()) check_destination(options_.curves_path, taken);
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
        fail_to_write(options_.metrics_path);
    });
  }
  replace_files();
}

void MetricsLog::replace_files() {
  if (!stream_ && !options_.metrics_path.empty()) {
    std::string lines;
    for (const EpochMetrics& metrics : epochs_) lines.append(to_json_line(metrics)).append("\n");
    try_to_write(options_.metrics_path, [&] { ad::write_file(lines, options_.metrics_path); });
  }
  if (!options_.curves_path.empty()) {
    const std::string svg = draw_learning_curves(epochs_, options_.title);
    try_to_write(options_.curves_path, [&] { ad::write_file(svg, options_.curves_path); });
  }
}

void MetricsLog::try_to_write(const std::string& path, const std::function<void()>& write) {
  try {
    write();
  } catch (const ad::FileError& error) {
    if (failed_paths_.insert(path).second) options_.on_warning(error.what());
  }
}

}  // namespace tagger
