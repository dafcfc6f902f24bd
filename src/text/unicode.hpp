#pragma once

// Other spellings of a text. All take valid UTF-8, and follow no locale.

#include <cstdint>
#include <string>
#include <string_view>

namespace autodiff::text {

/// Normalizing a run of combining marks takes the square of its length, so ValueError refuses more
/// than 1,000 in a row.
void check_combining_marks(std::string_view text);

enum class NormalForm : std::uint8_t { nfc, nfd, nfkc, nfkd };
std::string normalized(std::string_view text, NormalForm form);

/// With its accents composed.
inline std::string to_nfc(std::string_view text) { return normalized(text, NormalForm::nfc); }

/// By Unicode's full mapping.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// Curly quotes and apostrophes become straight, and no-break spaces ordinary.
char32_t to_plain(char32_t code);
std::string to_plain(std::string text);

}  // namespace autodiff::text
