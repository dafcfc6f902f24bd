#include "tagger/model/features.hpp"

#include <autodiff/core/error.hpp>
#include <random>

#include "autodiff/ops/embedding.hpp"
#include "support/catch.hpp"
#include "tagger/model/lexicon.hpp"
#include "tagger/model/spelling.hpp"
#include "text/unicode.hpp"

namespace tagger::test {
namespace {

using Strings = std::vector<std::string>;
using Ids = std::vector<std::uint64_t>;

Ids ids_of(const Strings& strings) {
  Ids ids;
  for (const std::string& text : strings) ids.push_back(autodiff::hash_string(text));
  return ids;
}

Ids word_features(std::string_view word, std::string_view names = "lower+prefix1+suffix3+shape",
                  Normalization normalization = Normalization::nfc) {
  const IdMap norms;
  const Spelling spelling({word}, normalization, norms);
  const Table table = parse_tables(names).at(0);
  Ids ids(table.columns());
  std::size_t count = 0;
  for (const Feature& feature : table.features) {
    count += spelling.write_ids(feature, std::span(ids).subspan(count));
  }
  ids.resize(count);
  return ids;
}

TEST_CASE("features count code points and follow Unicode's cases") {
  const auto [word, expected] = GENERATE(table<std::string, Strings>({
      {"Colours-19", {"colours-19", "C", "-19", "Xxxxx-dd"}},
      {"I", {"i", "I", "I", "X"}},
      {"12 500", {"12 500", "1", "500", "dd ddd"}},
      {"x²", {"x²", "x", "x²", "xd"}},
      {"İstanbul", {"i\u0307stanbul", "İ", "bul", "Xxxxx"}},
      {"ΟΔΟΣ", {"οδος", "Ο", "ΔΟΣ", "XXXX"}},
      {"猫", {"猫", "猫", "猫", "x"}},
      {"🦆🦆🦆🦆🦆!",
       {"🦆🦆🦆🦆🦆!", "🦆", "🦆🦆!", "🦆🦆🦆🦆!"}},
      {"", {"", "", "", ""}},
  }));
  CHECK(word_features(word) == ids_of(expected));
}

TEST_CASE("composed and decomposed accents have the same features") {
  CHECK(word_features("caf\u00E9") == word_features("cafe\u0301"));
  CHECK(word_features("caf\u00E9") != word_features("cafe"));
  CHECK(word_features("cafe\u0301", "form", Normalization::none) == ids_of({"cafe\u0301"}));
}

TEST_CASE("parts, lower-cased affixes and n-grams") {
  const auto parts = [](const char* word) { return word_features(word, "first-part+last-part"); };
  CHECK(parts("(Ice-cream)") == ids_of({"ice", "cream"}));
  CHECK(parts("Học sinh") == ids_of({"học", "sinh"}));
  CHECK(parts("हिन्दी") == ids_of({"हिन्दी", "हिन्दी"}));
  CHECK(parts(":-)") == ids_of({":-)", ":-)"}));
  CHECK(word_features("ÉTÉS", "lower-prefix2+lower-suffix2+ngrams3") ==
        ids_of({"ét", "és", "tés", "été"}));
  CHECK(word_features("a", "ngrams3") == ids_of({"a"}));
  CHECK(word_features(std::string(50, 'a'), "ngrams2") ==
        ids_of(Strings(Feature::max_ngrams, "aa")));
}

TEST_CASE("a list of tables reads back as it is written, or is refused") {
  const std::string text = "lower:96,suffix2+suffix3,shape:8@2500,spacy-NORM@10";
  CHECK(to_string(parse_tables(text)) == text);
  CHECK(parse_tables("lower, form + shape") == parse_tables("lower,form+shape"));
  for (const char* bad : {"", "lower,", "suffix0", "lower:0", "lower:x", "lower@", "ngrams3@5",
                          "form+lower@5", "lower:99999", "lower@99999999999999999999"}) {
    CHECK_THROWS_AS(parse_tables(bad), autodiff::ValueError);
  }
}

TEST_CASE("a lexicon has rows for whole words and for repeated pieces, and none for the rest") {
  const Architecture architecture{.tables = parse_tables("lower,prefix1+suffix1")};
  Lexicon lexicon;
  lexicon.learn(architecture, std::vector<Word>{{"ab"}, {"Ba"}, {"ac"}},
                std::vector<Index>{1, 3, 1});
  const auto rows = [&](const char* form) {
    return lexicon.encode(architecture, std::vector<Word>{{form}}).to_vector<Index>();
  };
  CHECK(rows("Ba") == std::vector<Index>{0, 0, 1});
  CHECK(rows("ac") == std::vector<Index>{2, 2, -1});
  CHECK(rows("aa") == std::vector<Index>{-1, 2, 1});
  CHECK(lexicon.has_seen(architecture, "Ba"));
  CHECK_FALSE(lexicon.has_seen(architecture, "ba"));
}

TEST_CASE("the ASCII path agrees with the general one") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::size_t size = 1 + random() % 70;
    std::string word;
    while (word.size() < size) word.append(1 + random() % 6, static_cast<char>(random() % 128));
    word.resize(size);
    REQUIRE(to_lower(word) + "·" == to_lower(word + "·"));
    REQUIRE(shape_of(word) + "·" == shape_of(word + "·"));
  }
}

TEST_CASE("a word that is not UTF-8 has no features") {
  CHECK_THROWS_AS(word_features("caf\xE9"), autodiff::ValueError);
}

}  // namespace
}  // namespace tagger::test
