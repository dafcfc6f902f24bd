#include <autodiff/core/error.hpp>
#include <vector>

#include "support/catch.hpp"
#include "text/fixtures.hpp"

namespace autodiff::text {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Views = std::vector<std::string_view>;
using namespace std::string_literals;

std::string row(const std::string& id, const std::string& form = "word",
                const std::string& upos = "_", const std::string& xpos = "_") {
  return id + "\t" + form + "\tlemma\t" + upos + "\t" + xpos + "\t_\t0\troot\t_\tA=B\n";
}

std::vector<Sentence> parse(const std::string& text) {
  return read_all(open_conllu(lines_of(text)));
}

Views forms(const Sentence& sentence) {
  Views result;
  for (std::size_t i = 0; i < sentence.size(); ++i) result.push_back(sentence.form(i));
  return result;
}

std::string retagged(const std::string& text, Column column = Column::upos,
                     std::string_view tag = no_tag) {
  return text::retagged(parse(text), {}, std::array{Guess{tag}}, {column});
}

TEST_CASE("a word has a form and two tags, and only the chosen one is replaced") {
  const std::string text = "\n# id = 1\n" + row("1", "Ducks", "NOUN", "NNS") + row("2", "x", "");
  const Sentence sentence = parse(text).at(0);
  CHECK(sentence.line_number() == 2);
  CHECK(forms(sentence) == Views{"Ducks", "x"});
  CHECK(sentence.tag(0, Column::upos) == "NOUN");
  CHECK(sentence.tag(0, Column::xpos) == "NNS");
  CHECK(sentence.tag(1, Column::upos) == no_tag);
  CHECK(sentence.tag(1, Column::xpos) == no_tag);
  CHECK(retagged(text, Column::upos, "T") ==
        "# id = 1\n" + row("1", "Ducks", "T", "NNS") + row("2", "x", "T") + "\n");
  CHECK(retagged(text, Column::xpos, "T") ==
        "# id = 1\n" + row("1", "Ducks", "NOUN", "T") + row("2", "x", "", "T") + "\n");
}

TEST_CASE("a multiword range is kept, and its words are tagged") {
  const std::string text = row("1-2", "won't") + row("1", "wo") + row("2", "n't");
  CHECK(forms(parse(text).at(0)) == Views{"wo", "n't"});
  CHECK(retagged(text, Column::upos, "T") ==
        row("1-2", "won't") + row("1", "wo", "T") + row("2", "n't", "T") + "\n");
}

TEST_CASE("empty nodes are kept, and are not words") {
  std::string nodes;
  for (int i = 1; i <= 10; ++i) nodes += row("1." + std::to_string(i), "gap", "VERB");
  const std::string text = row("0.1") + row("1", "a") + nodes + row("2", "b");
  CHECK(forms(parse(text).at(0)) == Views{"a", "b"});
  CHECK(retagged(text, Column::upos, "T") ==
        row("0.1") + row("1", "a", "T") + nodes + row("2", "b", "T") + "\n");
}

TEST_CASE("any form is one word, and is written back as given") {
  const std::string form = GENERATE(values<std::string>(
      {"_", "#", "#tag", "12 500", "caf\u00E9", "cafe\u0301", "a\u2028b\u0085\f", "a\0b"s}));
  const std::string text = "# text = # 1\n" + row("1", form) + row("2", "1") + "\n";
  CHECK(forms(parse(text).at(0)) == Views{form, "1"});
  CHECK(retagged(text) == text);
}

TEST_CASE("line ends and blank lines do not change the sentences") {
  const std::string first = row("1", "a");
  const std::string second = row("1", "b");
  const auto unended = [](const std::string& line) { return line.substr(0, line.size() - 1); };
  const std::string text = GENERATE_COPY(values<std::string>({
      unended(first) + "\r\n\r\n" + unended(second) + "\r\n\r\n",
      first + "\n" + unended(second),
      "\n\n" + first + "\n\n\n" + second + "\n\n",
      first + " \t \n" + second + "\t\t\t\t\t\t\t\t\t\n",
  }));
  CHECK(retagged(text) == first + "\n" + second + "\n");
}

TEST_CASE("no comment is lost, wherever it stands") {
  const std::string text =
      "# alone\n\n" + row("1") + "# inside\n" + row("2") + "# after\n\n# last\n\n";
  const std::vector<Sentence> sentences = parse(text);
  REQUIRE(sentences.size() == 3);
  CHECK(sentences[0].empty());
  CHECK(sentences[1].size() == 2);
  CHECK(retagged(text) == text);
  CHECK(parse("").empty());
}

TEST_CASE("what is broken or ambiguous is refused with its line and cause") {
  const auto [text, line, cause] = GENERATE(table<std::string, int, std::string>({
      {"# c\n1 a a X _ _ 0 root _ _\n", 2, "spaces in place of tabs"},
      {"1\ta\ta\tX\n", 1, "10 tab-separated columns, found 4"},
      {"1\ta\ta\tX\t_\t_\t0\troot\t_\t_\t\n", 1, "found 11; the line ends with a tab"},
      {row("1", ""), 1, "form is empty"},
      {row("1", "a", "VERB "), 1, "'VERB ' starts or ends with a space"},
      {row("1") + row("2") + "# next\n" + row("1"), 4, "blank line missing"},
      {row("1") + row("1-2"), 2, "blank line missing"},
      {row("1") + "\n" + row("2"), 3, "expected word 1, found the ID 2"},
      {row("1") + row("3"), 2, "expected word 2"},
      {row("0"), 1, "expected word 1"},
      {row("01"), 1, "the ID '01'"},
      {row(" 1"), 1, "the ID ' 1'"},
      {row(""), 1, "the ID ''"},
      {row("1-x"), 1, "the ID '1-x'"},
      {row("18446744073709551617"), 1, "is not like"},
      {row("1") + row("2-1"), 2, "runs backwards"},
      {row("1") + row("2") + row("2-3"), 3, "expected word 3"},
      {row("1-2") + row("1") + row("2-3"), 3, "overlaps the one on line 1"},
      {row("1-3") + row("1") + row("2") + "\n", 1, "ends at word 3, but the sentence has 2"},
      {row("1") + row("2.1"), 2, "must follow word 2"},
  }));
  CHECK_THROWS_AS(parse(text), autodiff::FileError);
  CHECK_THROWS_WITH(parse(text),
                    StartsWith("in:" + std::to_string(line) + ": ") && ContainsSubstring(cause));
}

TEST_CASE("a sentence is returned as soon as its blank line has come") {
  const auto reader = open_conllu(lines_of(row("1") + "\n", {.stays_open = true}));
  Sentence sentence;
  CHECK(reader->read(sentence));
  CHECK_THROWS_AS(reader->read(sentence), WouldWait);
}

TEST_CASE("a sentence may have a million words, and no more") {
  std::string text;
  for (std::size_t id = 1; id <= SentenceReader::max_sentence_words + 1; ++id) {
    text.append(std::to_string(id)).append("\ta\t\t\t\t\t\t\t\t\n");
  }
  CHECK_THROWS_WITH(parse(text), StartsWith("in:1000001: the sentence is longer than the limit"));
}

}  // namespace
}  // namespace autodiff::text
