#pragma once

// The splitter does not decide at every character, but only between pieces: runs of letters, runs
// of digits, addresses, and single other characters. That is about five times less work.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tagger/common.hpp"
#include "text/tokenizer.hpp"

namespace tagger {

/// Unicode's scripts, by ICU's numbers.
using Scripts = std::set<int>;

/// Like "Hani". `script_named` throws ValueError for a name that ICU does not know.
std::string script_name(int script);
int script_named(const std::string& name);

/// A letter's script, or -1 for anything else.
int script_of_letter(int code);

/// For two neighbouring pieces. A wrap in writing without spaces is none.
bool has_space_between(std::string_view text, Span piece, Span next);

/// Each letter of the `unspaced` scripts is a piece of its own. Marks stay with their character.
std::vector<Span> find_pieces(std::string_view text, const Scripts& unspaced);

}  // namespace tagger
