#include <limits>
#include <random>

#include "support/effort.hpp"
#include "support/errors.hpp"
#include "text/fixtures.hpp"
#include "text/sentence_writer.hpp"

namespace autodiff::text {
namespace {

using autodiff::ValueError;
using namespace std::string_literals;

const std::vector<Guess> ranked{{"A", 0.75F}, {"B|C=1,2", 0.125F}, {":", 0.00004F}};
constexpr std::string_view ranked_misc =
    "Prob=0.7500|UposRunnersUp=B%7CC%3D1%2C2:0.1250,%3A:0.0000";

/// Every word gets the same guesses.
std::string written(const std::string& text, InputFormat format, const OutputOptions& options,
                    Column column = Column::upos) {
  return retagged(sentences_of(text, {.format = format}), options, ranked, {column});
}

}  // namespace

TEST_CASE("probabilities go into MISC beside its other attributes, and replace older ones") {
  const auto row = [](const std::string& upos, const std::string& misc) {
    return "1\ta\t_\t" + upos + "\t_\t_\t_\t_\t_\t" + misc + "\n\n";
  };
  const auto again = [](const std::string& text, const OutputOptions& options) {
    return written(text, InputFormat::conllu, options);
  };
  const std::string added = "Upos"s.append(ranked_misc);
  CHECK(again(row("_", "_"), {.probabilities = true}) == row("A", added));
  CHECK(again(row("_", "UposProb=1|XposProb=1|UposRunnersUp=Q:0|K"), {.probabilities = true}) ==
        row("A", "XposProb=1|K|" + added));
  CHECK(again(row("Q", added), {}) == row("A", "_"));
  CHECK(again(row("Q", "odd||misc "), {}) == row("A", "odd||misc "));
  CHECK(written(row("Q", "NER=O|NerProb=1|K=V"), InputFormat::conllu, {}, Column::ner) ==
        row("Q", "K=V|NER=A"));
}

TEST_CASE("text becomes CoNLL-U with its spaces, and columns with their comments") {
  CHECK(written("Hi,\nyou", InputFormat::raw, {}, Column::xpos) ==
        "# newpar\n# sent_id = 1\n# text = Hi, you\n1\tHi\t_\t_\tA\t_\t_\t_\t_\tSpaceAfter=No\n"
        "2\t,\t_\t_\tA\t_\t_\t_\t_\tSpacesAfter=\\n\n3\tyou\t_\t_\tA\t_\t_\t_\t_\tSpacesAfter="
        "\\n\n\n");
  CHECK(written("-DOCSTART- O\n\n# id = 1\n#a O\n", InputFormat::columns, {}, Column::ner) ==
        "# newdoc\n# id = 1\n1\t#a\t_\t_\t_\t_\t_\t_\t_\tNER=A\n\n");
}

TEST_CASE("a column file keeps all but its tags") {
  const auto again = [](const std::string& text, bool probabilities = false) {
    const InputOptions input{.format = InputFormat::columns,
                             .columns = {Column::ner},
                             .model = {{Column::ner, {"A", "O"}}}};
    return retagged(sentences_of(text, input), {OutputFormat::columns, probabilities},
                    std::span(ranked).first(2), {Column::ner});
  };
  CHECK(again("# id = 1\n1\ta\tO\t-\tann\r\n") == "# id = 1\n1\ta\tA\t-\tann\n\n");
  CHECK(again("-DOCSTART- O\n\na NN O\n") == "-DOCSTART- O\n\na NN A\n\n");
  CHECK(again("a\nb\n") == "a\tA\nb\tA\n\n");
  const std::string with_probabilities = "a NN A 0.7500 B|C=1,2 0.1250\n\n";
  CHECK(again("a NN O\n", true) == with_probabilities);
  CHECK(again(with_probabilities, true) == with_probabilities);
  CHECK(again(with_probabilities) == "a NN A\n\n");
}

TEST_CASE("a JSON line keeps every word as text") {
  const OutputOptions json{.format = OutputFormat::jsonl};
  CHECK(written("\n# sent_id = s\"1\n\"\\\tO\n1\tO\né\0\u2028\tO\n"s, InputFormat::columns, json) ==
        R"({"line": 2, "id": "s\"1", "words": ["\"\\", "1", "é\u0000\u2028"], )"
        R"("spaces": [true, true, true], "tags": ["A", "A", "A"]})"
        "\n");
  CHECK(written("\n", InputFormat::text, json) ==
        "{\"line\": 1, \"words\": [], \"spaces\": [], \"tags\": []}\n");
  CHECK(written("# alone\n", InputFormat::conllu, json).empty());
  CHECK(
      written("a", InputFormat::text, {.format = OutputFormat::jsonl, .probabilities = true}) ==
      R"({"line": 1, "words": ["a"], "spaces": [true], "tags": ["A"], "probabilities": [0.7500], )"
      R"("runners_up": [[{"tag": "B|C=1,2", "probability": 0.1250}, )"
      R"({"tag": ":", "probability": 0.0000}]]})"
      "\n");
}

TEST_CASE("guesses that would break the format are refused before anything is written") {
  const Sentence sentence = sentences_of("a O\nb O\n", {.format = InputFormat::columns}).at(0);
  const float not_a_number = std::numeric_limits<float>::quiet_NaN();
  const OutputOptions options{.format = OutputFormat::columns, .probabilities = true};
  std::string out;
  for (const Guess bad : {Guess{""}, {"B\tC"}, {"B\n"}, {"B C"}, {"B", not_a_number}}) {
    const std::vector<Guess> guesses{{"A"}, bad};
    CHECK_THROWS_AS(append_tagged(out, sentence, {{{Column::upos, guesses}}}, options), ValueError);
  }
  CHECK_FAILS(append_tagged(out, sentence, {{{Column::upos, ranked}}}), ValueError,
              "3 tags for a sentence of 2");
  CHECK(out.empty());
}

TEST_CASE("what is written as CoNLL-U or columns reads back") {
  const std::vector<std::string> forms{"a", "#", "#tag", "_",  "1",      "2",   "0.5000",
                                       "=", "|", "猫",   "\"", "12 500", "# a", "-"};
  const std::vector<std::string> tags{"O", "B-x", "#", "A|B=C,D:E", "%7C", "A B", "I-猫"};
  const auto [output, input] =
      GENERATE(table<OutputFormat, InputFormat>({{OutputFormat::conllu, InputFormat::conllu},
                                                 {OutputFormat::columns, InputFormat::columns}}));
  std::mt19937 random(2);
  for (int round = 0; round < autodiff::test::repeats(1000, 100); ++round) {
    std::string text;
    const std::size_t words = 1 + random() % 4;
    for (std::size_t id = 1; id <= words; ++id) {
      text +=
          std::to_string(id) + "\t" + forms[random() % forms.size()] + "\t_\t_\t_\t_\t_\t_\t_\t_\n";
    }
    const Sentence sentence = sentences_of(text).at(0);
    const OutputOptions options{output, random() % 2 == 0};
    const Column column = std::array{Column::upos, Column::xpos, Column::ner}[random() % 3];
    const std::size_t per_word = 1 + random() % 3;
    std::vector<Guess> all(words * per_word);
    for (Guess& guess : all) guess = {tags[random() % tags.size()], 0.25F};
    const Guesses guesses(column, all, per_word);

    std::string out;
    append_tagged(out, sentence, {&guesses, 1}, options);
    CAPTURE(out);
    const Sentence copy =
        sentences_of(out, {.format = input, .columns = {column}, .model = {{column, tags}}}).at(0);
    REQUIRE(copy.size() == words);
    for (std::size_t word = 0; word < words; ++word) {
      REQUIRE(copy.form(word) == sentence.form(word));
      REQUIRE(copy.tag(word, column) == guesses.tag(word));
    }
    std::string again;
    append_tagged(again, copy, {&guesses, 1}, options);
    REQUIRE(again == out);
  }
}

TEST_CASE("the writer delivers on flush, and reports a stream that is full") {
  const Sentence sentence = sentences_of("word", {.format = InputFormat::text}).at(0);
  const std::string expected = "word\tA\n\n";
  std::string disk(expected.size() + 5, '\0');
  const Stream stream(::fmemopen(disk.data(), disk.size(), "w"));
  SentenceWriter writer({.format = OutputFormat::columns}, stream.get(), "out");
  const auto write = [&] {
    writer.write(sentence, {{{Column::upos, ranked, ranked.size()}}});
    writer.flush();
  };
  write();
  CHECK(disk.starts_with(expected));
  CHECK_FAILS(write(), autodiff::FileError, "out: cannot write: ");
}

}  // namespace autodiff::text
