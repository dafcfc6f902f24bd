#include "autodiff/io/write_file.hpp"

#include "io/file.hpp"

namespace autodiff {

void write_file(std::string_view contents, const std::string& path) {
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(contents)));
  file.commit();
}

void check_writable(const std::string& path) { const AtomicFile abandoned(path); }

}  // namespace autodiff
