#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tagger/common.hpp"

namespace tagger {

/// A word as edit scripts see it. Both strings have the same length.
struct Letters {
  explicit Letters(std::string_view form);

  std::u32string written;  ///< In NFC.
  std::u32string key;      ///< In lower case, with plain quotes.
};

/// A way to rewrite words, such as "-ies to -y": it replaces what stands before and after a stem.
/// Lemmas and the words of multiword tokens are chosen among these, so unseen words get them too.
struct EditScript {
  /// How the stem is copied. With `none` there is no stem, and the script fits just one word.
  enum class Stem : std::uint8_t {
    lower,
    capitalized,  ///< As written, but for the first letter.
    as_written,
    title,  ///< In lower case, but for the first letter.
    upper,
    none
  };

  /// From its `name`. Throws ValueError.
  static EditScript named(const std::string& name);

  /// A JSON list, which fits in a field: ["lower",true,"","","ies","y"].
  [[nodiscard]] std::string name() const;

  [[nodiscard]] bool fits(const Letters& word) const;

  /// For a word that it fits.
  [[nodiscard]] std::u32string apply(const Letters& word) const;

  Stem stem = Stem::lower;
  bool plain_quotes = true;  ///< In the stem.
  std::u32string old_prefix = {}, new_prefix = {}, old_suffix = {}, new_suffix = {};
};

/// A word, what it must become, and how often.
struct Rewrite {
  Letters word;
  std::u32string result;
  Index count = 1;
};

struct ChosenScripts {
  std::vector<std::string> names;  ///< Commonest first.
  std::vector<Index> of_rewrite;   ///< Its script's place among them, or -1 if that was too rare.
};

/// Gives each rewrite the script, of all that make it, that makes the most others too. Scripts that
/// are needed only once are kept until there are `few`, and the others until there are `most`.
ChosenScripts choose_scripts(std::span<const Rewrite> rewrites, Index few, Index most);

}  // namespace tagger
