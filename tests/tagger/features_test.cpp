#include "tagger/model/features.hpp"

#include <autodiff/core/error.hpp>
#include <random>

#include "support/catch.hpp"
#include "tagger/model/string_id.hpp"

namespace tagger {
std::uint64_t signed_string_id(std::string_view text);
std::uint64_t unsigned_string_id(std::string_view text);
}  // namespace tagger

namespace tagger::test {
namespace {

using Strings = std::array<std::string, feature_count>;

WordFeatures ids_of(const Strings& strings) {
  return {string_id(strings[0]), string_id(strings[1]), string_id(strings[2]),
          string_id(strings[3])};
}

TEST_CASE("string ids are spaCy's, for bytes above 127 too") {
  CHECK(string_id("the") == 0x670e66a635739a92);
  CHECK(string_id("Colour") == 0x91e4d30e194bc6ac);
  CHECK(string_id("£") == 0x8c227e3e2352fa71);
  CHECK(string_id("ΟΔΟΣ") == 0x6e24479f3a55fa15);
  CHECK(string_id("İstanbul") == 0x4cc4607f3fb790c7);
  CHECK(string_id(std::string(100, 'a')) == 0xad79b9d2f1eb2eb6);
  for (const auto id : {string_id, signed_string_id, unsigned_string_id}) {
    CHECK(id("né") == 0xb649945ad0f9ef18);
    CHECK(id("猫") == 0xaa2d10497eae6314);
  }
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
  CHECK(feature_strings(word) == expected);
  CHECK(word_features(word) == ids_of(expected));
}

TEST_CASE("composed and decomposed accents have the same features") {
  CHECK(word_features("caf\u00E9") == word_features("cafe\u0301"));
  CHECK(word_features("caf\u00E9") != word_features("cafe"));
}

TEST_CASE("the ASCII path agrees with the general one") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const std::size_t size = 1 + random() % 70;
    std::string word;
    while (word.size() < size) word.append(1 + random() % 6, static_cast<char>(random() % 128));
    word.resize(size);
    REQUIRE(word_features(word) == ids_of(feature_strings(word)));
  }
}

TEST_CASE("a word that is not UTF-8 has no features") {
  CHECK_THROWS_AS(word_features("caf\xE9"), autodiff::ValueError);
}

}  // namespace
}  // namespace tagger::test
