#include "tagger/model/edit_script.hpp"

#include <random>

#include "support/errors.hpp"
#include "tagger/model/lemmatizer.hpp"
#include "tagger/splitter/expansion.hpp"
#include "text/utf8.hpp"

namespace tagger::test {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

std::vector<Rewrite> rewrites_of(const Pairs& pairs) {
  std::vector<Rewrite> rewrites;
  for (const auto& [word, result] : pairs) rewrites.push_back({Letters(word), to_utf32(result)});
  return rewrites;
}

/// The script that is chosen for the first pair.
EditScript learnt(const Pairs& pairs) {
  const ChosenScripts chosen = choose_scripts(rewrites_of(pairs), 100, 100);
  return EditScript::named(chosen.names.at(chosen.of_rewrite[0]));
}

std::string applied(const EditScript& script, const std::string& word) {
  return script.fits(Letters(word)) ? to_utf8(script.apply(Letters(word))) : "does not fit";
}

/// Like "0-3 0-2:do 2-5:n't" for a token and its words; empty if the script does not fit.
std::string expanded(const std::string& text, const Pairs& pairs) {
  EditScript script = learnt(pairs);
  if (script.stem != EditScript::Stem::none) script.stem = EditScript::Stem::as_written;
  std::vector<Token> tokens;
  expand(text, {{0, text.size()}}, script, tokens);
  std::string out;
  for (const Token& token : tokens) {
    out += fmt::format("{}{}-{}", out.empty() ? "" : " ", token.span.begin, token.span.end);
    for (const auto& [form, span] : token.words)
      out += fmt::format(" {}-{}:{}", span.begin, span.end, form);
  }
  return out;
}

}  // namespace

TEST_CASE("an edit script carries over to words that were not seen") {
  CHECK(applied(learnt({{"flies", "fly"}}), "Cities") == "city");
  CHECK(applied(learnt({{"flies", "fly"}}), "dogs") == "does not fit");
  CHECK(applied(learnt({{"gesagt", "sagen"}}), "gefragt") == "fragen");
  CHECK(applied(learnt({{"Книгами", "книга"}}), "РУКАМИ") == "рука");
  CHECK(applied(learnt({{"Americans", "American"}}), "McDonalds") == "McDonald");
  CHECK(applied(learnt({{"paris", "Paris"}}), "rome") == "Rome");
  CHECK(applied(learnt({{"PARIS", "Paris"}}), "ROME") == "Rome");
  CHECK(applied(learnt({{"went", "go"}}), "underwent") == "does not fit");
  CHECK(applied(learnt({{"étés", "été"}}), "cafe\u0301s") == "café");
}

TEST_CASE("a lemma has the quotes that its treebank's lemmas have") {
  CHECK(applied(learnt({{"o'clock", "o'clock"}}), "aujourd’hui") == "aujourd'hui");
  CHECK(applied(learnt({{"м’яч", "м’яч"}, {"п’ять", "п’ять"}}), "сім’я") == "сім’я");
}

TEST_CASE("the chosen script makes each result, and rare ones are dropped first") {
  std::mt19937 random(4);
  const std::u32string letters = U"abAB’'é\"ßİ";
  Pairs pairs(300);
  for (auto& [word, result] : pairs) {
    for (std::string* text : {&word, &result}) {
      for (auto size = random() % 40 == 0 ? 90 : 1 + random() % 5; size > 0; --size) {
        *text += to_utf8(letters.substr(random() % letters.size(), 1));
      }
    }
  }
  const ChosenScripts chosen = choose_scripts(rewrites_of(pairs), 1000, 1000);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    REQUIRE(applied(EditScript::named(chosen.names.at(chosen.of_rewrite[i])), pairs[i].first) ==
            pairs[i].second);
  }
  const auto some = rewrites_of({{"was", "be"}, {"cats", "cat"}, {"dogs", "dog"}});
  CHECK(choose_scripts(some, 0, 9).of_rewrite == std::vector<Index>{-1, 0, 0});
  CHECK_FAILS(EditScript::named(R"(["lower"])"), ValueError, "is unreadable");
  CHECK_FAILS(EditScript::named(R"(["bold",true,"","","",""])"), ValueError, "is unknown");
}

TEST_CASE("a token's words keep its spelling and its case") {
  const Pairs negations{{"don't", "do\tn't"}, {"isn't", "is\tn't"}};
  CHECK(expanded("WASN’T", negations) == "0-8 0-3:WAS 3-8:N’T");
  CHECK(expanded("e\u0301n't", negations) == "0-6 0-3:e\u0301 3-6:n't");
  CHECK(expanded("cats", negations).empty());
  CHECK(expanded("Isn't", {{"don't", "do\nn't"}, {"can't", "ca\nn't"}}) == "0-2 2-5");
  CHECK(expanded("Au", {{"au", "à\tle"}}) == "0-2 0-2:À 0-2:le");
  CHECK(expanded("AU", {{"au", "à\tle"}}) == "0-2 0-2:À 0-2:LE");
  CHECK(expanded("Comiéndolo", {{"haciéndolo", "haciendo\tlo"}, {"viéndolo", "viendo\tlo"}}) ==
        "0-11 0-11:Comiendo 0-11:lo");
}

TEST_CASE("a lemma has the probability of all its scripts, and a remembered one wins") {
  const OutputSpec output{
      "lemma",
      {EditScript{.old_suffix = U"s"}.name(), EditScript().name(),
       EditScript{EditScript::Stem::as_written}.name(), EditScript{.old_suffix = U"ed"}.name()}};
  const Letters word("news");
  const Lemmatizer lemmatizer(
      output, {{Lemmatizer::key(word, "ADJ"), 0}, {Lemmatizer::lemma_key("New", "X"), 0}});
  const std::array probabilities{0.3F, 0.25F, 0.25F, 0.2F};
  const auto ranked = lemmatizer.ranked(word, "NOUN", probabilities);
  REQUIRE(ranked.size() == 2);
  CHECK(ranked[0].text == "news");
  CHECK(ranked[0].probability == Catch::Approx(0.5 / 0.8));
  CHECK(lemmatizer.best(word, "NOUN", probabilities, 0) == "news");
  CHECK(lemmatizer.best(word, "ADJ", probabilities, 0) == "new");
  CHECK(lemmatizer.best(word, "X", std::array{0.2F, 0.8F, 0.0F, 0.0F}, 1) == "new");
  CHECK(lemmatizer.best(word, "X", std::array{0.1F, 0.9F, 0.0F, 0.0F}, 1) == "news");
  CHECK(lemmatizer.best(Letters("https://a.org/Posts"), "X", probabilities, 0) ==
        "https://a.org/Posts");
  const std::array slight{0.999F, 1e-7F, 0.0F, 0.0F}, unfit{1e-8F, 3e-8F, 0.0F, 1.0F};
  CHECK(lemmatizer.ranked(word, "X", slight, false)[0].probability ==
        Catch::Approx(lemmatizer.ranked(word, "X", slight)[0].probability).margin(1e-6));
  CHECK(lemmatizer.ranked(word, "NOUN", unfit, false)[0].probability == Catch::Approx(0.75));
  CHECK(lemmatizer.ranked(word, "ADJ", probabilities)[0].text == "new");
}

}  // namespace tagger::test
