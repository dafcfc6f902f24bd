#pragma once

// The format version and the checksum that our files carry in their metadata.

#include "autodiff/io/safetensors.hpp"

namespace autodiff {

/// Adds both. Throws ValueError if the metadata uses a reserved key.
void seal(TensorFile& contents);

/// Verifies both and removes them, unless the file has no reserved key. Throws FileError.
void unseal(TensorFile& contents, const std::string& path);

}  // namespace autodiff
