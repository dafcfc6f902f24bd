#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace autodiff::test {

/// A new folder, removed with its contents at the end of the scope.
class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "autodiff-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  std::string operator/(const std::string& name) const { return folder_ + "/" + name; }

  [[nodiscard]] auto file_count() const {
    return std::distance(std::filesystem::directory_iterator(folder_), {});
  }

  /// The path of a file with these bytes, which the next call replaces.
  [[nodiscard]] std::string holding(const std::string& bytes) const {
    std::string path = *this / "bytes";
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

 private:
  std::string folder_;
};

inline std::string bytes_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace autodiff::test
