#pragma once

// Replacing a file atomically.

#include <string>
#include <string_view>

namespace autodiff {

/// Replaces a file atomically, and syncs it: after an error or a crash, `path` holds the old
/// contents or the new. A symbolic link is followed; a folder, device or pipe is refused. Throws
/// FileError. As in every function that writes a file, the path comes second.
void write_file(std::string_view contents, const std::string& path);

/// Throws the FileError that saving to `path` would meet, short of a full disk, and changes
/// nothing. Call it before a long computation.
void check_writable(const std::string& path);

}  // namespace autodiff
