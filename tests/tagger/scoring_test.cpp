#include <iterator>
#include <sstream>

#include "report/scorecard_report.hpp"
#include "support/catch.hpp"
#include "tagger/scoring/score_json.hpp"
#include "text/entities.hpp"
#include "text/printable.hpp"

namespace tagger::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::vector<std::string> split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// As "PER:0-2 ".
std::string entities_in(const std::string& text) {
  const std::vector<std::string> tags = split(text);
  std::ostringstream found;
  for (const Entity& entity :
       find_entities(std::vector<std::string_view>(tags.begin(), tags.end()))) {
    found << entity.type << ':' << entity.begin << '-' << entity.end << ' ';
  }
  return found.str();
}

void add(Scorer& scorer, const std::string& gold_text, const std::string& guessed_text) {
  const std::vector<std::string> gold = split(gold_text);
  const std::vector<std::string> guessed = split(guessed_text);
  std::vector<ScoredWord> words(gold.size());
  for (std::size_t i = 0; i < gold.size(); ++i) words[i] = {gold[i], guessed.at(i)};
  scorer.add(words);
}

TEST_CASE("entity tags are told from other tags") {
  for (const char* tags : {"B-PER I-PER O", "B-A-B L-A-B U-C", "B_PER O", "PER-B PER-I O",
                           "b-per o", "B I O", "B M E S", "O PER drug", "LOC PER"}) {
    CHECK(are_entity_tags(split(tags)));
  }
  for (const char* others : {"", "O", "O B-PER NOUN", "O NOUN VERB", "A B", "N O V ^", "NN NNP"}) {
    CAPTURE(others);
    CHECK_FALSE(are_entity_tags(split(others)));
  }
  CHECK(entity_scheme(split("B-A I-A O")) == EntityScheme::iob2);
  CHECK(entity_scheme(split("B-A E-A O")) == EntityScheme::bioes);
}

TEST_CASE("each scheme allows its own moves") {
  const std::vector<std::string> tags{"", "O", "B-A", "I-A", "E-A", "S-A", "I-B"};
  const auto transitions = [&](std::string_view previous, EntityScheme scheme) {
    std::string allowed;
    for (const std::string& next : tags) allowed += may_follow(previous, next, scheme) ? '+' : '.';
    return allowed;
  };
  for (const char* closed : {"", "O", "E-A", "S-A", "L-A", "U-A"}) {
    CHECK(transitions(closed, EntityScheme::iob2) == "+++..+.");
    CHECK(transitions(closed, EntityScheme::bioes) == "+++..+.");
  }
  for (const char* open : {"B-A", "I-A"}) {
    CHECK(transitions(open, EntityScheme::iob2) == "++++++.");
    CHECK(transitions(open, EntityScheme::bioes) == "...++..");
  }
  CHECK((may_follow("", "PER") && may_follow("LOC", "PER") && !may_follow("O", "I")));
}

TEST_CASE("entities are found by conlleval's rules") {
  CHECK(entities_in("B-A I-A O B-A B-A I-A") == "A:0-2 A:3-4 A:4-6 ");
  CHECK(entities_in("I-A I-A B-A O I-A I-B") == "A:0-2 A:2-3 A:4-5 B:5-6 ");
  CHECK(entities_in("B-A I-A E-A S-A E-A I-A") == "A:0-3 A:3-4 A:4-5 A:5-6 ");
  CHECK(entities_in("B-A L-A U-B B-A _ I-A") == "A:0-2 B:2-3 A:3-4 A:5-6 ");
  CHECK(entities_in("O O").empty());
  CHECK(entities_in("B_A I_A o a-B a-I b-a m-a e-a") == "A:0-2 a:3-5 a:5-8 ");
  CHECK(entities_in("PER PER LOC O LOC") == "PER:0-2 LOC:2-3 LOC:4-5 ");
  CHECK(entities_in("B I B O I") == "entity:0-2 entity:2-3 entity:4-5 ");
}

TEST_CASE("a score counts the words that have gold tags, in NFC") {
  Scorer scorer({});
  scorer.add(std::vector<ScoredWord>{{"A", "A"}, {"A", "B", true}, {"_", "A", true}});
  scorer.add(std::vector<ScoredWord>{{"e\u0301", "\u00E9", true}, {"B-A", "B-A"}});
  CHECK(scorer.score() == Score{4, 3, 2, 1});
  CHECK(scorer.score().headline() == 0.75);
  CHECK(scorer.score().unseen_accuracy() == 0.5);
  CHECK(Score{}.headline() == 0);
}

TEST_CASE("an entity is right only with its type and both its ends") {
  Scorer scorer({.entities = true});
  add(scorer, "O O", "O B-C");
  CHECK(scorer.score().headline() == 0.5);  // the accuracy, as F1 could be nothing but 0
  add(scorer, "B-A I-A O B-B B-A I-A", "B-A I-A O B-A B-A O");
  add(scorer, "I-A", "B-A");
  CHECK(scorer.score().entities == Matches{4, 5, 2});
  CHECK(scorer.entity_types() ==
        MatchesByName{{"A", {3, 4, 2}}, {"B", {1, 0, 0}}, {"C", {0, 1, 0}}});
  CHECK(scorer.score().headline() == Catch::Approx(4.0 / 9));
}

TEST_CASE("a word without a gold tag is outside every entity, gold or guessed") {
  Scorer scorer({.entities = true});
  add(scorer, "B-A _ O _ _ I-B", "B-A I-A O B-C B-B I-B");
  CHECK(scorer.score() == Score{3, 3, 0, 0, Matches{2, 2, 2}});
}

TEST_CASE("confusions come commonest first, with their commonest words") {
  TagTally tally;
  tally.add("A", "A", "right");
  tally.add("B", "A", "once");
  tally.add("A", "C", std::string(41, 'x'));
  for (int word = 0; word < 200; ++word) {
    tally.add("C", "B", word < 100 || word % 2 == 0 ? std::to_string(word) : "late");
  }
  CHECK(tally.tags() == MatchesByName{{"A", {2, 2, 1}}, {"B", {1, 200, 0}}, {"C", {200, 1, 0}}});
  const std::vector<Confusion> confusions = tally.confusions(2);
  REQUIRE(confusions.size() == 2);
  CHECK((confusions[0].gold == "C" && confusions[0].count == 200));
  CHECK(confusions[0].examples.at(0) == "late");
  CHECK(confusions[1] == Confusion{"A", "C", 1, {std::string(40, 'x') + "..."}});
}

TEST_CASE("users' text cannot steer a terminal, or break JSON") {
  CHECK(printable("é\x1B[0m\n\u009B\u2028\xFF\xE2\x82") ==
        R"(é\x1B[0m\x0A\u009B\u2028\xFF\xE2\x82)");
  CHECK(display_width("ae\u0301名\u1112\u1161\u11AB") == 6);
  CHECK(json_line("é\",\n\x7F\u009B\u2028\xFF") == "\"é\\\",\\n\\u007F\\u009B\\u2028\uFFFD\"");
}

TEST_CASE("a report has the same figures as text and as JSON") {
  Scorecard card{.column = Column::xpos,
                 .score = {4, 3, 2, 1},
                 .knows_unseen = true,
                 .tags = {{"\a", {0, 1, 0}}, {"名詞詞", {4, 3, 3}}},
                 .confusions = {{"名詞詞", "\a", 1, {"a", "b"}}}};
  CHECK(text_report({&card, 1}) == R"(xpos accuracy 75.00% (3 of 4 words)
on unseen words 50.00% (1 of 2)

Tag     Support  Precision  Recall      F1
\x07          0      0.00%       -   0.00%
名詞詞        4    100.00%  75.00%  85.71%

Gold    Guess  Count  Examples
名詞詞  \x07       1  a  b
)");
  card.tags.erase("\a");
  CHECK(
      json_report({&card, 1}) ==
      R"({"words": 4, "correct": 3, "accuracy": 0.75, "unseen_words": 2, "unseen_correct": 1, )"
      R"("unseen_accuracy": 0.5, "column": "xpos", "tags": {"名詞詞": {"support": 4, )"
      R"("guessed": 3, "correct": 3, "precision": 1.0, "recall": 0.75, "f1": 0.857143}}, )"
      R"("confusions": [{"gold": "名詞詞", "guess": "\u0007", "count": 1, "examples": ["a", "b"]}]})"
      "\n");

  card = {.score = {4, 3, 0, 0, Matches{4, 2, 1}}, .entity_types = {{"PER", {4, 2, 1}}}};
  CHECK(text_report({&card, 1}) == R"(upos accuracy 75.00% (3 of 4 words)
entity F1 33.33%, precision 50.00% (1 of 2), recall 25.00% (1 of 4)

Entity  Support  Precision  Recall      F1
PER           4     50.00%  25.00%  33.33%
)");
  CHECK_THAT(json_report({&card, 1}),
             ContainsSubstring(R"("entity_types": {"PER": {"support": 4,)") &&
                 !ContainsSubstring("unseen"));
  card.knows_unseen = true;
  CHECK_THAT(json_report({&card, 1}), ContainsSubstring(R"("unseen_accuracy": null)"));
}

}  // namespace
}  // namespace tagger::test
