#pragma once

// The format version and the checksum that our files carry in their metadata.

#include "io/reader.hpp"

namespace autodiff {

/// Adds both. Throws ValueError if the metadata uses a reserved key.
void seal(TensorFile& contents);

/// Verifies both, unless the file has no reserved key, and returns the other metadata. Holds no
/// tensor in memory. Throws FileError.
Metadata unseal(const detail::SafetensorsReader& reader);

}  // namespace autodiff
