#include "tagger/model/spacy_features.hpp"

#include <unicode/uchar.h>

#include <bitset>
#include <string>

#include "autodiff/ops/embedding.hpp"
#include "tagger/common.hpp"
#include "tagger/model/spelling.hpp"
#include "text/fields.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

constexpr int suffix_length = 3;
constexpr int longest_shaped_word = 99;

// The strings that spaCy numbers rather than hashes: spacy.symbols.IDS (MIT licence, ExplosionAI).
class Symbols {
 public:
  Symbols() {
    add("");
    add_each(
        "IS_ALPHA IS_ASCII IS_DIGIT IS_LOWER IS_PUNCT IS_SPACE IS_TITLE IS_UPPER LIKE_URL LIKE_NUM "
        "LIKE_EMAIL IS_STOP IS_OOV_DEPRECATED IS_BRACKET IS_QUOTE IS_LEFT_PUNCT IS_RIGHT_PUNCT "
        "IS_CURRENCY");
    for (int flag = 19; flag <= 63; ++flag) add(fmt::format("FLAG{}", flag));
    add_each(
        "ID ORTH LOWER NORM SHAPE PREFIX SUFFIX LENGTH CLUSTER LEMMA POS TAG DEP ENT_IOB ENT_TYPE "
        "HEAD SENT_START SPACY PROB LANG ADJ ADP ADV AUX CONJ CCONJ DET INTJ NOUN NUM PART PRON "
        "PROPN PUNCT SCONJ SYM VERB X EOL SPACE");
    for (int unused = 1; unused <= 276; ++unused) add(fmt::format("DEPRECATED{:03}", unused));
    add_each(
        "PERSON NORP FACILITY ORG GPE LOC PRODUCT EVENT WORK_OF_ART LANGUAGE LAW DATE TIME PERCENT "
        "MONEY QUANTITY ORDINAL CARDINAL acomp advcl advmod agent amod appos attr aux auxpass cc "
        "ccomp complm conj cop csubj csubjpass dep det dobj expl hmod hyph infmod intj iobj mark "
        "meta neg nmod nn npadvmod nsubj nsubjpass num number oprd obj obl parataxis partmod pcomp "
        "pobj poss possessive preconj prep prt punct quantmod relcl rcmod root xcomp acl ENT_KB_ID "
        "MORPH ENT_ID IDX _");
  }

  [[nodiscard]] std::uint64_t id_for_hash(std::uint64_t hash) const {
    if (!may_be_symbol_[hash % may_be_symbol_.size()]) return hash;
    const auto found = numbers_.find(hash);
    return found == numbers_.end() ? hash : found->second;
  }

 private:
  void add(std::string_view name) {
    const std::uint64_t hash = autodiff::hash_string(name);
    numbers_.emplace(hash, numbers_.size());
    may_be_symbol_.set(hash % may_be_symbol_.size());
  }

  void add_each(std::string_view names) {
    Fields each;
    split_at_blanks(names, each);
    for (const std::string_view name : each) add(name);
  }

  IdMap numbers_;                       // by the name's hash
  std::bitset<1 << 15> may_be_symbol_;  // spares nearly all other strings the search
};

// Python's str.isspace.
bool is_all_space(std::string_view word) {
  for (std::size_t position = 0; position < word.size();) {
    if (!u_isspace(next_code_point(word, position))) return false;
  }
  return !word.empty();
}

std::string spacy_shape(std::string_view word) {
  const bool is_long = word.size() > longest_shaped_word &&
                       first_code_points(word, longest_shaped_word).size() < word.size();
  return is_long ? "LONG" : shape_of(word, Capitals::letters_only);
}

}  // namespace

std::uint64_t spacy_string_id(std::string_view text) {
  static const Symbols symbols;
  return symbols.id_for_hash(autodiff::hash_string(text));
}

std::uint64_t spacy_id(SpacyAttribute attribute, std::string_view form, bool space_after,
                       const IdMap& norms) {
  switch (attribute) {
    case SpacyAttribute::orth: return spacy_string_id(form);
    case SpacyAttribute::norm:
      if (const auto norm = norms.find(spacy_string_id(form)); norm != norms.end()) {
        return norm->second;
      }
      [[fallthrough]];
    case SpacyAttribute::lower: return spacy_string_id(to_lower(form));
    case SpacyAttribute::prefix: return spacy_string_id(first_code_points(form, 1));
    case SpacyAttribute::suffix: return spacy_string_id(last_code_points(form, suffix_length));
    case SpacyAttribute::shape: return spacy_string_id(spacy_shape(form));
    case SpacyAttribute::spacy: return space_after ? 1 : 0;
    case SpacyAttribute::is_space: break;
  }
  return is_all_space(form) ? 1 : 0;
}

}  // namespace tagger
