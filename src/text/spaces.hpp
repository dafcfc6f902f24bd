#pragma once

#include <string>
#include <string_view>

namespace autodiff::text {

/// Unicode's white space, control characters and the zero-width spaces U+200B and U+FEFF.
bool is_space(int code);

std::string without_spaces(std::string_view text);

/// The first position from there on that has no space, or the end.
std::size_t skip_spaces(std::string_view text, std::size_t position = 0);

/// Whether the white space [begin, end) is only a line break inside writing that has no spaces,
/// such as Chinese or Thai. Lines wrap anywhere there, so it parts nothing.
bool is_wrap_in_unspaced_writing(std::string_view text, std::size_t begin, std::size_t end);

/// Whether a run of no-break spaces (U+00A0, U+2007, U+202F) inside a word belongs to it.
enum class KeepNoBreakSpaces {
  never,
  always,          ///< In tokenised text, where that is how a word holds a space.
  between_digits,  ///< In raw text: "12 500" is one word, but "M. Dupont" is not.
};

/// Takes the next run of characters that are not spaces from valid UTF-8; it is empty at the end.
std::string_view take_unspaced(std::string_view& text, KeepNoBreakSpaces keep);

bool is_no_break_space(int code);

}  // namespace autodiff::text
