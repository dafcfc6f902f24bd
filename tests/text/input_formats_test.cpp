// Plain text and word vectors, and how the format of a file is chosen.

#include <fmt/format.h>

#include <random>

#include "support/effort.hpp"
#include "support/errors.hpp"
#include "text/fixtures.hpp"
#include "text/word_vectors.hpp"

namespace autodiff::text {
namespace {

using autodiff::FileError;
using namespace std::string_literals;

const InputOptions tokenized{.format = InputFormat::text};
const InputOptions raw{.format = InputFormat::raw};

std::string vectors_in(const std::string& text) {
  WordVectorReader reader(lines_of(text));
  std::vector<float> values(reader.width());
  std::string out;
  for (std::string_view word; reader.read(word, values);) {
    out += fmt::format("{}={};", word, fmt::join(values, ","));
  }
  return out;
}

std::string conllu_row(std::string_view id, std::string_view form, std::string_view misc = "_") {
  return fmt::format("{}\t{}\t_\tX\t_\t_\t_\t_\t_\t{}\n", id, form, misc);
}

}  // namespace

TEST_CASE("CoNLL-U gives spaces and entity tags from MISC, and a range gives its last word's") {
  const std::string text =
      conllu_row("1", "a", "A=B|SpaceAfter=No|NER=B-X%7CY") + conllu_row("2-3", "bc") +
      conllu_row("2", "b", "XNER=Q") + conllu_row("3", "c", "SpaceAfter=No") +
      conllu_row("4-5", "de", "SpaceAfter=No") + conllu_row("4", "d", "NER=5%") +
      conllu_row("4.1", "gap") + conllu_row("5", "e") + conllu_row("6", "f", "NoSpaceAfter=No") +
      conllu_row("7", "g", "NER=");
  CHECK(summary(text, {}) == "a/B-X|Y+b+c d/5%+e+f g");
  CHECK(summary(conllu_row("1", "a", "NER=O|name=B-X"), {.misc_key = "name"}) == "a/B-X");
  for (const Column column : all_columns) CHECK(column_named(column_name(column)) == column);
  CHECK_FALSE(column_named("head"));
}

TEST_CASE("tokenised text has a sentence on each line, and no comments") {
  CHECK(summary("#tag  a\tb\n\n# c _ \n", tokenized) == "#tag a b; # c _");
  CHECK(summary("\u00A0New\u00A0York\u00A0 a\u3000b\u2028c\u200Bd\0e"s, tokenized) ==
        "New\u00A0York a b c d e");
  CHECK(sentences_of("a\n\nb\n", tokenized).size() == 3);
}

TEST_CASE("raw text is split into words and sentences") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"Hello, world. It's 3.5 (or 1,000)!", "Hello+, world+.; It's 3.5 (+or 1,000+)+!"},
      {"A wrapped\nline ends.\"\nTitle\n \nNext", "A wrapped line ends+.+\"; Title; Next"},
      {"Wait... what?! No -- e.g. this", "Wait+... what+?+!; No -- e.g+. this"},
      {"See (http://a.b/c?D=e_(f)), www.x.org.", "See (+http://a.b/c?D=e_(f)+)+, www.x.org+."},
      {"To <a.b+c@d-e.org>, or http://", "To <+a.b+c@d-e.org+>+, or http+:+/+/"},
      {"#tag #1 C#x", "#tag #+1 C+#+x"},
      {"12\u00A0500\u00A0km, 1\u202F000\u202F!", "12\u00A0500 km+, 1\u202F000 !"},
      {"Ёж спит. Cafe\u0301 \U0001F469\u200D\U0001F680",
       "Ёж спит+.; Cafe\u0301 \U0001F469\u200D\U0001F680"},
      {"猫が好き。見てhttp://a.jp/bです。", "猫+が+好き+。; 見+て+http://a.jp/b+です+。"},
      {" \n\u00A0\n", ""},
  }));
  CHECK(summary(text, raw) == expected);
}

TEST_CASE("raw text without punctuation is cut, and its sentences know their lines") {
  std::string text;
  for (int line = 0; line < 700; ++line) text += "a b c\n";
  const std::vector<Sentence> sentences = sentences_of(text, raw);
  REQUIRE(sentences.size() == 3);
  CHECK(sentences[1].size() == 1000);
  CHECK(sentences[1].form(0) == "b");
  CHECK(sentences[1].line_number() == 334);
  CHECK(sentences[2].size() == 100);
}

TEST_CASE("splitting raw text loses nothing but white space") {
  const std::vector<std::string> pieces{
      "a",    "Bc",   "1",  ".",   "?",  ",", "(",    ")",  "\"",     "@",      "#",         "-",
      "www.", "x://", "猫", "ไทย", "。", " ", "\n\n", "\n", "\u0301", "\u200D", "\U0001F1EB"};
  std::mt19937 random(1);
  for (int round = 0; round < autodiff::test::repeats(500, 50); ++round) {
    std::string text;
    for (int i = 0; i < 40; ++i) text += pieces[random() % pieces.size()];
    std::string joined;
    for (const Sentence& sentence : sentences_of(text, raw)) {
      for (std::size_t word = 0; word < sentence.size(); ++word) {
        joined.append(sentence.form(word)).append(sentence.space_after(word) ? " " : "");
      }
    }
    CAPTURE(text);
    std::ranges::replace(text, '\n', ' ');
    REQUIRE(summary(joined, tokenized) == summary(text, tokenized));
  }
}

TEST_CASE("every format gives a sentence as soon as it has ended") {
  const auto [text, format] = GENERATE(table<std::string, InputFormat>({
      {"# id = 1\na\tX\nb\tY\n\n", InputFormat::columns},
      {"word,tag\na,O\nb,O\n,\n", InputFormat::columns},
      {"{\"tokens\": [\"a\", \"b\"]}\n", InputFormat::jsonl},
      {"a b\n", InputFormat::text},
      {"a.\n", InputFormat::raw},
      {"a\nb\n\n", InputFormat::raw},
  }));
  const auto reader = open_sentences(lines_of(text, {.piece = 3, .stays_open = true}),
                                     {.format = format, .sentences_ahead = 1});
  Sentence sentence;
  CHECK(reader->read(sentence));
  CHECK(sentence.size() == 2);
  CHECK_THROWS_AS(reader->read(sentence), WouldWait);
}

TEST_CASE("the name and the first lines choose the format") {
  const auto format_of = [](const std::string& name, const std::string& text,
                            const InputOptions& options = {}) {
    return open_sentences({std::make_unique<StringSource>(text, Delivery{}), name}, options)
        ->format();
  };
  for (const std::string name : {"a.iob2", "a.IOB", "a.bio.gz", "a.conll", "a.tsv", "a.txt"}) {
    CAPTURE(name);
    CHECK(format_of(name, "EU B-ORG\nrejects O\n") == InputFormat::columns);
    CHECK(format_of(name, "1\ta\tO\t-\t0.9000\tB-X\t0.1000\n2\tb\tO\t-\t0.9000\tB-X\t0.1000\n") ==
          InputFormat::columns);
    CHECK(format_of(name, "# c\n" + conllu_row("1", "a")) == InputFormat::conllu);
    CHECK(format_of(name, "1 a a X _ _ 0 root _ _\n") == InputFormat::conllu);
    CHECK(format_of(name, "1\ta\n" + conllu_row("2", "b")) == InputFormat::conllu);
  }
  CHECK(format_of("a.conllu", "a\tO\nb\tO\n") == InputFormat::conllu);
  for (const std::string name : {"eng.testa", "a.txt", "<stdin>"}) {
    CAPTURE(name);
    CHECK(format_of(name, "a\tO\nb\tB-X\n") == InputFormat::columns);
    CHECK(format_of(name, "Haus\tNN\nam\tAPPRART\n") == InputFormat::columns);
    CHECK(format_of(name, "word,tag\na,O\n") == InputFormat::columns);
    CHECK(format_of(name, "{\"tokens\": [\"a\"]}\n") == InputFormat::jsonl);
  }
  for (const std::string prose :
       {"ANNA:\tHello.\nBEN:\tHi.\n", "GO TO BED\nGO TO WORK\nBACK TO SCHOOL\nLET ME IN\n",
        "Send an e-mail\n", "Plan B\nVitamin E\n", "O my love\nSing to me\n",
        "1\tIt rains a lot.\n2\tSo we stay.\n", "Yes, we can\nNo, we cannot\n",
        "word for word\nthey said so\n", "Text and tags\nare fine here\n"}) {
    CAPTURE(prose);
    CHECK(format_of("a.txt", prose) == InputFormat::raw);
  }
  const std::string wide = "\ta\tb\tc\td\te\tO\n";
  CHECK(format_of("a.tsv", "In" + wide + "1996" + wide + "." + wide) == InputFormat::columns);
  CHECK(format_of("a.txt", "I work at NASA.\n") == InputFormat::raw);
  CHECK(format_of("a.txt", "I run .\nSo do I\nWe run .\n") == InputFormat::raw);
  CHECK(format_of("a.txt", "a noun\n", {.needs_tags = true}) == InputFormat::columns);
  CHECK(format_of("<stdin>", "Hello there\n") == InputFormat::raw);
  CHECK(format_of("<stdin>", "#Monday is here\n") == InputFormat::raw);
  CHECK(format_of("<stdin>", "#note\n1\ta\t_\tX\t_\t_\t_\t_\t_\t_\n") == InputFormat::conllu);
  CHECK(format_of("a.md", "# Title\n\n\tSome code.\n") == InputFormat::raw);
  CHECK_FAILS(summary("Hello\tthere\n", {}), FileError, "give --input-format");
  CHECK_FAILS(summary("Hello there\n", {.needs_tags = true}), FileError, "give --input-format");
}

TEST_CASE("word vectors are read with or without a header") {
  CHECK(vectors_in("2 2\nthe 0.5 -1e2 \r\n\n7\t+1\t1e-60") == "the=0.5,-100;7=1,0;");
  CHECK(vectors_in(", 1 2\n. . . 3 4\na\u00A0b 5 6\n\u00A0 7 8\nnan 9 0\n") ==
        ",=1,2;. . .=3,4;a\u00A0b=5,6;\u00A0=7,8;nan=9,0;");
  CHECK(vectors_in("0 300\n").empty());
}

TEST_CASE("damaged word vectors are refused with their line and cause") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "in: the file has no vectors"},
      {"some words\n", "in:1: expected a word and its numbers"},
      {"1 2\na 1\n", "in:2: expected 2 numbers after the word 'a', found 1"},
      {"a 1 2\nb 1 2 3\n", "in:2: expected 2 numbers after the word 'b', found 3"},
      {"a 1 nan\n", "in:1: 'nan' is not a finite number"},
      {"a -inf 1\n", "in:1: '-inf' is not a finite"},
      {"a 1 1e39\n", "in:1: '1e39' is not a finite"},
      {"1 2\na 0,5 1\n", "in:2: '0,5' is not a finite"},
      {"3 1\na 1\nb 2\n", "in:3: the file ends after 2 of its 3 words"},
      {"1 1\na 1\nb 2\n", "in:3: more words than the 1 that the first line gives"},
      {"1 16385\n", "in:1: the width 16385 is over the limit"},
      {"100000001 1\n", "in:1: 100000001 words are over the limit"},
      {"1 1\na \xCD\xCC\xCC=\n", "if the vectors are binary"},
      {"1 1\na \0\0\0?\n"s, "in:2: this is not text; if"},
  }));
  CHECK_FAILS(vectors_in(text), FileError, message);
}

}  // namespace autodiff::text
