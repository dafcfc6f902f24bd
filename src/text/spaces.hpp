#pragma once

#include <string_view>

namespace autodiff::text {

/// Whether a run of no-break spaces (U+00A0, U+2007, U+202F) inside a word belongs to it.
enum class KeepNoBreakSpaces {
  always,          ///< In tokenised text, where that is how a word holds a space.
  between_digits,  ///< In raw text: "12 500" is one word, but "M. Dupont" is not.
};

/// Takes the next run of characters that are not Unicode white space from valid UTF-8; it is empty
/// at the end. Control characters and zero-width spaces (U+200B, U+FEFF) count as white space.
std::string_view take_unspaced(std::string_view& text, KeepNoBreakSpaces keep);

bool is_no_break_space(int code);

}  // namespace autodiff::text
