#pragma once

// Views of a word's spelling. All take valid UTF-8, follow no locale, and are quick for ASCII.

#include <string>
#include <string_view>

namespace tagger {

/// Whether symbols that have a case, such as Ⅻ and Ⓐ, count as capitals.
enum class Capitals { with_symbols, letters_only };

/// Capitals become X, other letters x and digits d, and runs are cut to four: "Colours-19" is
/// "Xxxxx-dd".
std::string shape_of(std::string_view word, Capitals capitals = Capitals::with_symbols);

/// The first or last run of letters, marks and digits: "ice" and "cream" of "ice-cream", or the
/// syllables of a word that holds spaces. The whole word if it has none.
std::string_view first_part(std::string_view word);
std::string_view last_part(std::string_view word);

}  // namespace tagger
