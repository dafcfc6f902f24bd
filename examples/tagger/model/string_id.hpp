#pragma once

#include <cstdint>
#include <string_view>

namespace tagger {

/// MurmurHash64A of the bytes with seed 1, as in spaCy. Saved models depend on it, so it is the
/// same on every platform.
std::uint64_t string_id(std::string_view text);

}  // namespace tagger
