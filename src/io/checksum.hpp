#pragma once

// The format version and the checksum that our files carry in their metadata.

#include "io/reader.hpp"
#include "io/writer.hpp"

namespace autodiff {

/// Writes a file with both. Throws ValueError if the metadata uses a reserved key.
void write_with_checksum(const std::vector<StoredTensor>& tensors, Metadata metadata,
                         const std::string& path);

/// Whether the file has a reserved key, and so is one of ours.
bool has_checksum(const detail::SafetensorsReader& reader);

/// Verifies both, if the file has them, and returns the other metadata. Holds no
/// tensor in memory. Throws FileError.
Metadata verify_checksum(const detail::SafetensorsReader& reader);

}  // namespace autodiff
