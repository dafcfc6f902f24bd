#include "tagger/model/spacy_features.hpp"

#include <unicode/utf8.h>

#include <algorithm>
#include <cctype>
#include <random>
#include <set>

#include "autodiff/ops/embedding.hpp"
#include "support/catch.hpp"

namespace tagger::test {
namespace {

using enum SpacyAttribute;

std::uint64_t id_of(SpacyAttribute attribute, std::string_view word) {
  static const IdMap norms{{spacy_string_id("Colour"), spacy_string_id("color")},
                           {spacy_string_id("£"), spacy_string_id("$")}};
  return spacy_id(attribute, word, true, norms);
}

std::string repeated(std::string_view text, int times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST_CASE("spaCy's attributes have the ids that spaCy 3.8 gives them") {
  // ORTH, LOWER, NORM, PREFIX, SUFFIX and SHAPE.
  using Ids = std::array<std::uint64_t, 6>;
  const auto [word, expected] = GENERATE(table<std::string, Ids>({
      {"The",
       {0x46377be2327109e2, 0x670e66a635739a92, 0x670e66a635739a92, 0x4d781d605f601c6f,
        0x46377be2327109e2, 0xfc95fb0c45fe68aa}},
      {"I",
       {0x4117b8ff714445bf, 0x46be922470df1f1f, 0x46be922470df1f1f, 0x4117b8ff714445bf,
        0x4117b8ff714445bf, 0x65}},
      {"number", {0x1b0, 0x1b0, 0x1b0, 0xb754a4f6a509b6a8, 0x765da60502acb558, 0xb5f04aaa79b5e892}},
      {"_", {0x1c8, 0x1c8, 0x1c8, 0x1c8, 0x1c8, 0x1c8}},
      {"Colour",
       {0x91e4d30e194bc6ac, 0x23cdd5f8218a2990, 0x61c6ee6d5e99dc47, 0x2126f15befc9a06,
        0xf3ee1a249df89a6f, 0xdf0b8d4152049dd6}},
      {"n't",
       {0x1c5c09b7c1afa310, 0x1c5c09b7c1afa310, 0x1c5c09b7c1afa310, 0xb754a4f6a509b6a8,
        0x1c5c09b7c1afa310, 0xd13586e0de812db2}},
      {"£",
       {0x8c227e3e2352fa71, 0x8c227e3e2352fa71, 0x9c970d106e795578, 0x8c227e3e2352fa71,
        0x8c227e3e2352fa71, 0x8c227e3e2352fa71}},
      {"3.14",
       {0x1c3f2a5aab0fd638, 0x1c3f2a5aab0fd638, 0x1c3f2a5aab0fd638, 0x85e449ca4d7dec1,
        0x84edf9ba5018683d, 0x220804a472fa53b3}},
      {"x²",
       {0x8bbf1f07af574b19, 0x8bbf1f07af574b19, 0x8bbf1f07af574b19, 0x9a5db2cd2c1fd6ce,
        0x8bbf1f07af574b19, 0x16f42aac55ddf3ec}},
      {"İstanbul",
       {0x4cc4607f3fb790c7, 0xd2fea705f51f9598, 0xd2fea705f51f9598, 0x8ae2e85865dd8641,
        0x8dd886f38a5f16b7, 0xdf0b8d4152049dd6}},
      {"ΟΔΟΣ",
       {0x6e24479f3a55fa15, 0xedb8d689ab378808, 0xedb8d689ab378808, 0x572bfa3e353654bb,
        0xf12f4596a3b087e7, 0xc06292f8af382f0c}},
      {"\n",
       {0xd5d347e79e917ea, 0xd5d347e79e917ea, 0xd5d347e79e917ea, 0xd5d347e79e917ea,
        0xd5d347e79e917ea, 0xd5d347e79e917ea}},
      {repeated("a", 100),
       {0xad79b9d2f1eb2eb6, 0xad79b9d2f1eb2eb6, 0xad79b9d2f1eb2eb6, 0xa52be5b3f6674b2a,
        0x7e39a56c9413f893, 0xbe9efc771f4f9d57}},
  }));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    INFO(spacy_attribute_names[i] << " of " << word);
    CHECK(id_of(static_cast<SpacyAttribute>(i), word) == expected[i]);
  }
  CHECK(id_of(is_space, word) == (word == "\n" ? 1 : 0));
  CHECK(spacy_id(SpacyAttribute::spacy, word, true, {}) == 1);
  CHECK(spacy_id(SpacyAttribute::spacy, word, false, {}) == 0);
}

TEST_CASE("spaCy's reserved symbols are numbered, and their near misses hashed") {
  const auto [name, number] = GENERATE(table<std::string, std::uint64_t>({{"", 0},
                                                                          {"IS_CURRENCY", 18},
                                                                          {"FLAG19", 19},
                                                                          {"FLAG63", 63},
                                                                          {"ID", 64},
                                                                          {"SPACE", 103},
                                                                          {"DEPRECATED001", 104},
                                                                          {"DEPRECATED276", 379},
                                                                          {"PERSON", 380},
                                                                          {"acl", 451}}));
  CHECK(spacy_string_id(name) == number);
  CHECK(spacy_string_id(name + "0") == autodiff::hash_string(name + "0"));
}

TEST_CASE("in spaCy's shapes only letters are capitals, and length is in code points") {
  CHECK(id_of(shape, "ⅫⒶǅÉ") == autodiff::hash_string("ⅫⒶxX"));
  CHECK(id_of(shape, repeated("é", 99)) == autodiff::hash_string("xxxx"));
  CHECK(id_of(shape, repeated("é", 100)) == autodiff::hash_string("LONG"));
}

TEST_CASE("spaCy's white space is Python's") {
  std::set<int> expected{0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000};
  for (const auto& [first, last] : {std::pair{0x9, 0xD}, {0x1C, 0x20}, {0x2000, 0x200A}}) {
    for (int code = first; code <= last; ++code) expected.insert(code);
  }
  std::set<int> found;
  for (int code = 0; code < 0xD800; ++code) {
    std::array<char, 4> bytes{};
    std::size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, code);
    if (id_of(is_space, {bytes.data(), size}) == 1) found.insert(code);
  }
  CHECK(found == expected);
  CHECK(id_of(is_space, " \t\u3000") == 1);
  CHECK(id_of(is_space, " a") == 0);
}

TEST_CASE("spaCy's attributes of ASCII words follow the plain rules") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string word;
    for (auto runs = 1 + random() % 12; runs > 0; --runs) {
      word.append(1 + random() % 6, static_cast<char>(random() % 128));
    }
    std::string small;
    std::string outline;
    for (const char c : word) {
      small += static_cast<char>(std::tolower(c));
      const char kind = std::isupper(c) ? 'X' : std::islower(c) ? 'x' : std::isdigit(c) ? 'd' : c;
      if (!outline.ends_with(std::string(4, kind))) outline += kind;
    }
    REQUIRE(id_of(lower, word) == spacy_string_id(small));
    REQUIRE(id_of(shape, word) == spacy_string_id(outline));
  }
}

}  // namespace
}  // namespace tagger::test
