#pragma once

#include <string>
#include <string_view>

namespace autodiff {

/// Replaces a file as write_safetensors does: after an error or a crash, `path` holds the old
/// contents or the new. For logs and reports that are kept beside a model. Throws FileError.
void write_file(std::string_view contents, const std::string& path);

}  // namespace autodiff
