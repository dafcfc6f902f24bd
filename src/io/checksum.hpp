#pragma once

// The format version and the checksum that our files carry in their metadata.

#include "io/reader.hpp"

namespace autodiff {

/// Adds both. Throws ValueError if the metadata uses a reserved key.
void add_checksum(TensorFile& contents);

/// Whether the file has a reserved key, and so is one of ours.
bool has_checksum(const detail::SafetensorsReader& reader);

/// Verifies both, if the file has them, and returns the other metadata. Holds no
/// tensor in memory. Throws FileError.
Metadata verify_checksum(const detail::SafetensorsReader& reader);

}  // namespace autodiff
