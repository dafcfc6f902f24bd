#pragma once

// Other spellings of a text. All take valid UTF-8, and follow no locale.

#include <string>
#include <string_view>

namespace autodiff::text {

/// With its accents composed.
std::string to_nfc(std::string_view text);

/// By Unicode's full mapping.
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// Curly quotes and apostrophes become straight, and no-break spaces ordinary.
char32_t to_plain(char32_t code);
std::string to_plain(std::string text);

}  // namespace autodiff::text
