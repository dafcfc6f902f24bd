#include "tagger/spacy/norms.hpp"

#include <initializer_list>

#include "tagger/spacy/msgpack.hpp"

namespace tagger::spacy {
namespace {

// spacy.lang.norm_exceptions.BASE_NORMS (MIT licence, ExplosionAI), which no pipeline stores.
IdMap base_norms() {
  IdMap norms;
  const auto add = [&](std::string_view norm, std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) norms[spacy_string_id(word)] = spacy_string_id(norm);
  };
  add("'s", {"'s", "'S", "’s", "’S"});
  add("'", {"’", "‘", "´", "`"});
  add("\"", {"”", "“", "''", "``", "´´", "„", "»", "«", "‘‘", "’’"});
  add("?", {"？"});
  add("!", {"！"});
  add(",", {"，"});
  add(";", {"；"});
  add(":", {"："});
  add(".", {"。", "।"});
  add("...", {"…"});
  add("-", {"—", "–", "--", "---", "——"});
  add("$", {"€", "£", "¥", "฿", "₺", "₹", "৳", "₩", "₣", "US$", "C$", "A$", "Mex$", "E£"});
  return norms;
}

}  // namespace

IdMap read_norms(const Folder& folder) {
  const std::string name = "vocab/lookups.bin";
  IdMap norms = base_norms();
  if (!folder.has(name)) return norms;
  const std::string bytes = folder.bytes(name);
  in_context(folder.path_of(name), [&] {
    const std::optional<MsgpackValue> table = MsgpackValue::parse(bytes).find("lexeme_norm");
    if (!table) return;
    for (const auto& [word, norm] : table->entries()) {
      norms[word.number()] = spacy_string_id(norm.bytes());
    }
  });
  return norms;
}

}  // namespace tagger::spacy
