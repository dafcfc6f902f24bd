#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tagger {

inline constexpr int feature_count = 4;

using WordFeatures = std::array<std::uint64_t, feature_count>;

/// Valid UTF-8, with its accents composed.
std::string to_nfc(std::string_view word);

/// What the model sees of a word, after NFC normalisation: its lower-cased form, first code point,
/// last three code points, and shape. In the shape, capitals become X, other letters x and digits
/// d, and runs are cut to four: "Colours-19" is "Xxxxx-dd". Invalid UTF-8 is a ValueError.
std::array<std::string, feature_count> feature_strings(std::string_view word);

/// The string_id of each of the feature_strings.
WordFeatures word_features(std::string_view word);

}  // namespace tagger
