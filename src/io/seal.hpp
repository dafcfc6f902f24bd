#pragma once

// The format version and the checksum that our files carry in their metadata.

#include "io/reader.hpp"

namespace autodiff {

/// Adds both. Throws ValueError if the metadata uses a reserved key.
void seal(TensorFile& contents);

/// Whether the file has a reserved key, and so is one of ours.
bool is_sealed(const detail::SafetensorsReader& reader);

/// Verifies both, if the file is sealed, and returns the other metadata. Holds no
/// tensor in memory. Throws FileError.
Metadata unseal(const detail::SafetensorsReader& reader);

}  // namespace autodiff
