#pragma once

// What the splitter cuts out may stand for several words. An edit script then rewrites it as those
// words, with a mark between each two: "au" becomes "à\tle", and "don't" "do\tn't".

#include <string_view>
#include <vector>

#include "tagger/model/edit_script.hpp"
#include "text/tokenizer.hpp"

namespace tagger {

/// Between the words of a multiword token.
inline constexpr char32_t word_mark = U'\t';

/// Between tokens that meet inside a piece, as "do" and "n't" do in some treebanks.
inline constexpr char32_t token_mark = U'\n';

/// Appends what a script makes of `token`, a part of `text`. False, and appends nothing, if the
/// script does not fit it. The words follow the token's case.
bool expand(std::string_view text, const Token& token, const EditScript& script,
            std::vector<Token>& tokens);

}  // namespace tagger
