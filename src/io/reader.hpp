#pragma once

#include "core/function_ref.hpp"
#include "io/file.hpp"
#include "io/header.hpp"

namespace autodiff::detail {

/// An open safetensors file whose header has been checked in full. Tensors are read on request, so
/// refusing a file costs no more memory than its header. Errors are FileErrors with the path.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::string& path);

  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] const Header& header() const { return header_; }

  /// The entries, sorted by name.
  [[nodiscard]] const std::map<std::string_view, const HeaderEntry*>& by_name() const {
    return by_name_;
  }

  [[nodiscard]] Tensor read(const HeaderEntry& entry) const;

  /// Shows a tensor's stored bytes, a piece at a time.
  void scan(const HeaderEntry& entry, FunctionRef<void(std::span<const std::byte>)> take) const;

 private:
  InputFile file_;
  Header header_;
  std::map<std::string_view, const HeaderEntry*> by_name_;
  std::uint64_t data_offset_ = 0;
};

}  // namespace autodiff::detail
