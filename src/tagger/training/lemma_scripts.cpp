#include "tagger/training/lemma_scripts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "tagger/model/lemmatizer.hpp"
#include "text/utf8.hpp"

namespace tagger {

void lemmas_to_scripts(Corpus& corpus) {
  constexpr Index few_scripts = 256, max_scripts = 4096;
  const auto column = std::ranges::find(corpus.columns, column_name(Column::lemma), &Labels::name);
  if (column == corpus.columns.end()) return;
  Labels& lemmas = *column;
  const auto words = corpus.words.data().values<Index>();
  std::map<std::pair<std::string_view, Index>, Index> numbers;
  std::vector<Rewrite> rewrites;
  for (std::size_t i = 0; i < words.size(); ++i) {
    Index& value = lemmas.values[i];
    if (value < 0) continue;
    const std::string& form = corpus.forms[words[i]];
    const auto [entry, is_new] = numbers.try_emplace({form, value}, std::ssize(rewrites));
    if (is_new) rewrites.push_back({Letters(form), to_utf32(lemmas.tags[value]), 0});
    value = entry->second;
    ++rewrites[value].count;
  }
  ChosenScripts chosen = choose_scripts(rewrites, few_scripts, max_scripts);
  if (chosen.names.empty()) chosen.names = {EditScript().name()};
  for (Index& value : lemmas.values) value = value < 0 ? value : chosen.of_rewrite[value];
  lemmas = {lemmas.name, std::move(chosen.names), std::move(lemmas.values)};
}

void remember_lemmas(const Corpus& corpus, IdMap& known) {
  const Labels* scripts = corpus.column(column_name(Column::lemma));
  if (scripts == nullptr) return;
  const Labels& tags = corpus.columns.front();
  const auto words = corpus.words.data().values<Index>();
  std::set<std::array<Index, 3>> distinct;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (tags.values[i] >= 0) distinct.insert({words[i], tags.values[i], scripts->values[i]});
  }
  std::vector<EditScript> parsed(scripts->tags.size());
  std::ranges::transform(scripts->tags, parsed.begin(), EditScript::named);
  std::map<std::uint64_t, Index> only_script;  // -1 if there are several, or it was too rare
  for (const auto& [word, tag, script] : distinct) {
    const Letters letters(corpus.forms[word]);
    const std::string_view name = &tags == scripts ? std::string_view() : tags.tags[tag];
    if (script >= 0) known[Lemmatizer::lemma_key(to_utf8(parsed[script].apply(letters)), name)] = 0;
    Index& only = only_script.try_emplace(Lemmatizer::key(letters, name), script).first->second;
    if (only != script) only = -1;
  }
  for (const auto& [key, script] : only_script) {
    if (script < 0) {
      known.erase(key);
    } else {
      known[key] = script;
    }
  }
}

}  // namespace tagger
