#include "tagger/model/edit_script.hpp"

#include <unicode/uchar.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "tagger/model/commonest_first.hpp"
#include "tagger/model/network_spec.hpp"
#include "tagger/model/string_counter.hpp"
#include "text/printable.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

using Stem = EditScript::Stem;

constexpr std::array<std::string_view, 6> stem_names{"lower", "capitalized", "as written",
                                                     "title", "upper",       "none"};

// Finding every stem takes time by the product of two lengths, so longer words try only their
// start.
constexpr std::size_t longest_searched = 64;

char32_t copied(char32_t letter, Stem stem, bool plain_quotes, bool is_first) {
  const auto code = static_cast<UChar32>(plain_quotes ? to_plain(letter) : letter);
  if (is_first && (stem == Stem::capitalized || stem == Stem::title)) return u_totitle(code);
  if (stem == Stem::as_written || stem == Stem::capitalized) return code;
  return stem == Stem::upper ? u_toupper(code) : u_tolower(code);
}

/// One script for each longest run that `from`, a copy of the word, shares with the result.
void for_each_stem(const Rewrite& rewrite, EditScript script, const std::u32string& from,
                   const auto& visit) {
  const std::u32string &key = rewrite.word.key, &to = rewrite.result;
  const bool is_long = std::max(from.size(), to.size()) > longest_searched;
  for (std::size_t i = 0; i < (is_long ? 1 : from.size()); ++i) {
    for (std::size_t j = 0; j < (is_long ? 1 : to.size()); ++j) {
      if (i > 0 && j > 0 && from[i - 1] == to[j - 1]) continue;
      std::size_t size = 0;
      while (i + size < from.size() && j + size < to.size() && from[i + size] == to[j + size])
        ++size;
      if (size == 0) continue;
      script.old_prefix.assign(key, 0, i);
      script.new_prefix.assign(to, 0, j);
      script.old_suffix.assign(key, i + size);
      script.new_suffix.assign(to, j + size);
      visit(script);
    }
  }
}

// Of two ways to copy a word that give the same letters, only the first is tried.
void for_each_script(const Rewrite& rewrite, const auto& visit) {
  if (rewrite.word.key == rewrite.result) return visit(EditScript{});
  visit(
      EditScript{.stem = Stem::none, .old_suffix = rewrite.word.key, .new_suffix = rewrite.result});
  std::vector<std::u32string> tried;
  for (const bool plain_quotes : {true, false}) {
    for (const Stem stem :
         {Stem::lower, Stem::capitalized, Stem::as_written, Stem::title, Stem::upper}) {
      const EditScript copy{stem, plain_quotes};
      std::u32string from = copy.apply(rewrite.word);
      if (std::ranges::count(tried, from) > 0) continue;
      for_each_stem(rewrite, copy, tried.emplace_back(std::move(from)), visit);
    }
  }
}

std::size_t hash_of(const EditScript& script) {
  std::size_t hash = 2 * static_cast<std::size_t>(script.stem) + (script.plain_quotes ? 1 : 0);
  for (const auto* part :
       {&script.old_prefix, &script.new_prefix, &script.old_suffix, &script.new_suffix}) {
    hash = 31 * hash + std::hash<std::u32string>()(*part);
  }
  return hash;
}

}  // namespace

Letters::Letters(std::string_view form) : written(to_utf32(to_nfc(form))), key(written) {
  for (char32_t& letter : key) letter = copied(letter, Stem::lower, true, false);
}

EditScript EditScript::named(const std::string& name) try {
  if (name.size() > OutputSpec::max_tag_bytes) throw ValueError("an edit script is too long");
  const auto list = nlohmann::json::parse(name);
  const auto* stem = std::ranges::find(stem_names, list.at(0).get<std::string>());
  if (stem == stem_names.end()) fail<ValueError>("the edit script {} is unknown", in_quotes(name));
  const auto part = [&](int i) { return to_utf32(list.at(i).get<std::string>()); };
  return {static_cast<Stem>(stem - stem_names.begin()),
          list.at(1).get<bool>(),
          part(2),
          part(3),
          part(4),
          part(5)};
} catch (const nlohmann::json::exception&) {
  fail<ValueError>("the edit script {} is unreadable", in_quotes(name));
}

std::string EditScript::name() const {
  return nlohmann::json{stem_names[static_cast<int>(stem)],
                        plain_quotes,
                        to_utf8(old_prefix),
                        to_utf8(new_prefix),
                        to_utf8(old_suffix),
                        to_utf8(new_suffix)}
      .dump();
}

bool EditScript::fits(const Letters& word) const {
  const std::size_t replaced = old_prefix.size() + old_suffix.size();
  return (stem == Stem::none ? word.key.size() == replaced : word.key.size() > replaced) &&
         word.key.ends_with(old_suffix) && word.key.starts_with(old_prefix);
}

std::u32string EditScript::apply(const Letters& word) const {
  std::u32string result = new_prefix;
  for (std::size_t i = old_prefix.size(); i + old_suffix.size() < word.written.size(); ++i) {
    result += copied(word.written[i], stem, plain_quotes, i == 0);
  }
  return result += new_suffix;
}

ChosenScripts choose_scripts(std::span<const Rewrite> rewrites, Index few, Index most) {
  std::unordered_map<std::size_t, Index> rewrites_made;
  for (const Rewrite& rewrite : rewrites) {
    for_each_script(rewrite, [&](const EditScript& script) { ++rewrites_made[hash_of(script)]; });
  }
  StringCounter uses;
  ChosenScripts chosen;
  for (const Rewrite& rewrite : rewrites) {
    EditScript best;
    std::pair<Index, Index> best_merit;  // the second prefers a longer stem
    for_each_script(rewrite, [&](const EditScript& script) {
      const std::pair merit(rewrites_made[hash_of(script)],
                            -std::ssize(script.old_prefix) - std::ssize(script.old_suffix));
      if (merit <= best_merit) return;
      best = script;
      best_merit = merit;
    });
    chosen.of_rewrite.push_back(uses.add(best.name(), rewrite.count));
  }
  std::vector<Index> places(uses.counts().size(), -1);
  for (const Index script : commonest_first(uses.counts())) {
    if (std::ssize(chosen.names) >= (uses.counts()[script] > 1 ? most : few)) break;
    if (uses.strings()[script].size() > OutputSpec::max_tag_bytes) continue;
    places[script] = std::ssize(chosen.names);
    chosen.names.push_back(uses.strings()[script]);
  }
  for (Index& script : chosen.of_rewrite) script = places[script];
  return chosen;
}

}  // namespace tagger
