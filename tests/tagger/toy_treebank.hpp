#pragma once

#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

#include "text/fields.hpp"

namespace tagger::test {

/// CoNLL-U from tokens such as "Dogs/NOUN/dog/Number=Plur/B-PER", of which the end may be left out.
/// A '+' before a token leaves out the space there, '~' is a space inside a word, and
/// "au&à/ADP&le/DET" is a multiword token.
inline std::string treebank_sentence(const std::string& tokens) {
  namespace text = autodiff::text;
  const text::Fields all = text::split_at(tokens, ' ');
  std::string lines, written;
  for (std::size_t i = 0, id = 1; i < all.size(); ++i) {
    const bool is_joined = i + 1 < all.size() && all[i + 1].starts_with('+');
    std::string misc = is_joined ? "SpaceAfter=No" : "";
    std::string token(all[i].substr(all[i].starts_with('+') ? 1 : 0));
    std::ranges::replace(token, '~', ' ');
    text::Fields words = text::split_at(token, '&');
    written.append(words[0].substr(0, words[0].find('/'))).append(is_joined ? "" : " ");
    if (words.size() > 1) {
      lines += fmt::format("{}-{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n", id, id + words.size() - 2,
                           words[0], is_joined ? misc : "_");
      words.erase(words.begin());
      misc.clear();
    }
    for (const std::string_view word : words) {
      text::Fields f = text::split_at(word, '/');
      f.resize(5, "_");
      const std::string entity =
          f[4] == "_" ? "" : fmt::format("{}NER={}", misc.empty() ? "" : "|", f[4]);
      lines += fmt::format("{}\t{}\t{}\t{}\t_\t{}\t_\t_\t_\t{}\n", id++, f[0], f[2], f[1], f[3],
                           (misc + entity).empty() ? "_" : misc + entity);
    }
  }
  return "# text = " + written + "\n" + lines + "\n";
}

/// Sentences in which each '*' of the patterns is a made-up stem, the same throughout a token.
inline std::string toy_treebank(const std::vector<std::string>& patterns, std::size_t count) {
  std::mt19937 random(1);
  std::string treebank;
  for (std::size_t i = 0; i < count; ++i) {
    std::string tokens, stem;
    for (const char c : patterns[random() % patterns.size()]) {
      while (c == '*' && stem.size() < 5)
        stem += (stem.size() % 2 == 0 ? "bklmp" : "aeiou")[random() % 5];
      tokens += c == '*' ? stem : std::string(1, c);
      if (c == ' ') stem.clear();
    }
    treebank += treebank_sentence(tokens);
  }
  return treebank;
}

}  // namespace tagger::test
