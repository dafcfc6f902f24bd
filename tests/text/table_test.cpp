// Tables and JSON Lines: what is read from them, what is refused, and what `tag` writes back.

#include <random>

#include "support/effort.hpp"
#include "support/errors.hpp"
#include "text/fixtures.hpp"

namespace autodiff::text {
namespace {

using autodiff::FileError;
using Pair = std::tuple<std::string, std::string>;

const InputOptions table_options{.format = InputFormat::columns};
const InputOptions gold_table{.format = InputFormat::columns, .needs_tags = true};

const ModelTags entity_model{Column::ner, {"B-X", "B-PER", "B-LOC", "O"}};
const ModelTags chunk_model{Column::ner, {"I-NP", "B-NP", "B-VP", "O"}};
const ModelTags upos_model{Column::upos, {"X", "NOUN", "VERB"}};
const ModelTags xpos_model{Column::xpos, {",", "NN", "VBD"}};

/// As `tag` writes it, if every word gets the model's first tag, and its second as the runner-up.
std::string tagged(const std::string& text, const ModelTags& model, bool probabilities = false) {
  const InputFormat format = text.starts_with('{') ? InputFormat::jsonl : InputFormat::columns;
  const std::vector<Guess> guesses{{model.tags[0], 0.75F}, {model.tags[1], 0.25F}};
  return retagged(
      sentences_of(text, {.format = format, .columns = {model.column}, .model = {model}}),
      {usual_output(format), probabilities}, guesses, {model.column});
}

}  // namespace

TEST_CASE("a model of several columns replaces its own kinds in a table, and adds the others") {
  const std::vector kinds{Column::upos, Column::lemma, Column::ner};
  const auto again = [&](const std::string& text, bool probabilities = false) {
    const InputFormat format = text.starts_with('{') ? InputFormat::jsonl : InputFormat::columns;
    const InputOptions options{.format = format,
                               .columns = kinds,
                               .model = {upos_model, {Column::lemma, {}}, entity_model}};
    return retagged(sentences_of(text, options), {usual_output(format), probabilities},
                    std::array{Guess{"X", 0.5F}}, kinds);
  };
  CHECK(again("ner,word,xpos,lemma\nB-PER,Anna,NNP,anna\n") ==
        "ner,word,xpos,lemma,upos\nX,Anna,NNP,X,X\n");
  CHECK(again("Anna\tNNP\tB-PER\nleft\tVBD\n") == "Anna\tNNP\tX\tX\tX\nleft\tVBD\tX\tX\tX\n\n");
  const std::string names = "word,upos,lemma,ner";
  const std::string more_names = names + ",upos_probability,lemma_probability,ner_probability";
  CHECK(again(names + "\na,NOUN,a,O\n", true) == more_names + "\na,X,X,X,0.5000,0.5000,0.5000\n");
  CHECK(again(more_names + "\na,NOUN,a,O,0.1000,0.2000,0.3000\n") == names + "\na,X,X,X\n");
  CHECK(again(R"({"ner_tags": ["O"], "tokens": ["a"], "upos": ["NOUN"]})") ==
        R"({"ner_tags": ["X"], "tokens": ["a"], "upos": ["X"], "lemma": ["X"]})"
        "\n");
}

TEST_CASE("several kinds of tags are read from a table, by their names or their looks") {
  const InputOptions all{.format = InputFormat::columns,
                         .columns = {all_columns.begin(), all_columns.end()},
                         .needs_tags = true};
  const std::string rows = "dogs\tdog\tNOUN\tNumber=Plur\tO\nbark\tbark\tVERB\tMood=Ind\tB-X\n";
  const Sentence sentence =
      sentences_of(GENERATE(as<std::string>(), "", "word\tlemma\tupos\tfeats\tner\n") + rows, all)
          .at(0);
  std::string tags;
  for (const Column column : all_columns) tags.append(sentence.tag(0, column)) += ' ';
  CHECK(tags == "NOUN _ Number=Plur dog O ");
}

TEST_CASE("a table without a header is read by what its columns hold") {
  const auto [text, expected] = GENERATE(values<Pair>({
      {"a\tX\nb c\tY\n\n\nd\tZ", "a/X b c/Y; d/Z"},
      {" a  X \nb\tY\nc Z\n", "a/X b/Y c/Z"},
      {"a\nb\n,\n\nc\n", "a b ,; c"},
      {" a \t X\n \tY\n", "a/X  /Y"},
      {"O\tin\nB-LOC\tRome\n", "in/O Rome/B-LOC"},
      {"DET\tThe\nNOUN\tdog\n", "The/DET dog/NOUN"},
      {"O\tDET\ngato\tNOUN\n", "O/DET gato/NOUN"},
      {"word\tNOUN\ntag\tVERB\n", "word/NOUN tag/VERB"},
      {"Text\tADJA\nam\tAPPRART\n", "Text/ADJA am/APPRART"},
      {"bad\tNEG\nclass\tPOS\ngood\tPOS\nno\tNEG\n", "bad/NEG class/POS good/POS no/NEG"},
      {"1\ta\tO\n\n2\tb\tO\n\n1\tc\tO\n", "a/O b/O; c/O"},
      {"1\ta\tO\n\n2\tb\tO\n", "a/O; b/O"},
      {"# sent_id = 1\n#text\n1\tin\tO\t-\t-\n2\t#\tB-LOC\t-\tann\n\n1\tb\tO\t-\t-\n",
       "in/O #/B-LOC; b/O"},
      {"0\ta\tO\n1\tb\tO\n", "a/O b/O"},
      {"1\ta\tO\n2\tb\tO\n1\tc\tO\n", "a/O b/O; c/O"},
      {"1\tThe\n2\tdog\n", "The dog"},
      {"1\tNUM\n\n2\tNUM\na\tDET\n", "1/NUM; 2/NUM a/DET"},
      {"1 CD O\n\na DT O\n", "1/O; a/O"},
      {"1\tThe\tthe\tDET\n2\tdog\tdog\tNOUN\n", "The/DET dog/NOUN"},
      {"1-2\tau\t_\n1\tà\tADP\n2\tle\tDET\n", "à/ADP le/DET"},
      {"Anna B-PER 0 4\nleft O 5 9\n", "Anna/B-PER left/O"},
      {"-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\n# # I-NP O\n\" \" O O\n\n-DOCSTART- O\nb NN "
       "B-NP O\n",
       "EU/B-ORG #/O \"/O; b/O"},
      {"# a comment\n#\tSYM\n#tag\tX\n# text = a\tb\n", "#/SYM #tag/X"},
      {"# SYM\n\n# sent_id = 2\n#tag X\n# not a row\na Y\n", "#/SYM; #tag/X a/Y"},
      {"#\n#tag\n# a comment\n", "# #tag"},
      {"a\t_\nb\t\nc\tX \t\t\n\t\t\nd\tY\n", "a b c/X; d/Y"},
      {"a\t\nb\t\n\nc\tX\n", "a b; c/X"},
      {"Anna B-PER\nhas\nleft\n", "Anna/B-PER has left"},
      {"a\tX\t0.9000\tY\t0.1000\n", "a/X"},
      {"ran V;PST\ndogs N;PL\n", "ran/V;PST dogs/N;PL"},
      {"in,O\n#,O\nRome,B-LOC\n", "in/O #/O Rome/B-LOC"},
      {"s1,Anna,B-PER\ns1,left,O\ns2,Rain,O\n", "Anna/B-PER left/O; Rain/O"},
      {"My corpus\t\n\t\na\tO\nb\tB-X\n", "a/O b/B-X"},
      {"# id 5f3a\tdomain=en\na _ _ O\nb _ _ B-X\n", "a/O b/B-X"},
      {"#begin document\nbc/00 0 0 a O\nbc/00 0 1 b B-X\n#end\n", "a/O b/B-X"},
      {"", ""},
  }));
  CAPTURE(text);
  CHECK(summary(text, table_options) == expected);
  if (expected.find('/') != std::string::npos) CHECK(summary(text, gold_table) == expected);
}

TEST_CASE("a header, a title, quotes and separators do not change what a table says") {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): some files take two lines here
  const std::string text = GENERATE(values<std::string>({
      "word\ttag\nAnna\tB-PER\n\"\tO\n\nleft\tO\n",
      "\"Word\"\t\"Tag\"\n\"Anna\"\t\"B-PER\"\n\"\"\"\"\t\"O\"\n\"\"\t\"\"\n\"left\"\t\"O\"\n",
      "\"token\" \"label\"\n\"Anna\" \"B-PER\"\n\"\"\"\" \"O\"\n\n\"left\" \"O\"\n",
      "NER tag, Token,\nB-PER, Anna,\nO, \"\"\"\",\n,,\nO, left,\n,,\n,,\n",
      "word,tag\nAnna,B-PER\n\",O\n\nleft,O\n",
      "sep=;\nWort;Etikett\nAnna;B-PER\n\"\"\"\";O\n;\nleft;O\n",
      "A title, with "
      "commas\nExported,today\n\nDetails,Values\nword,tag\nAnna,B-PER\n\"\"\"\",O\n\nleft,O\n",
      "word,tag,Remarks\nAnna,B-PER,\"two\nlines, "
      "\"\"here\"\"\"\n\"\"\"\",O\nword,tag,Remarks\nleft,O,5\" long\n",
      ",sentence_id,words,labels\n0,7,Anna,B-PER\n\n1,7,\"\"\"\",O\n2,8,left,O\n",
      "Sentence #,Word,POS,Tag\nSentence: 1,Anna,NNP,B-PER\n,\"\"\"\",``,O\nSentence: "
      "2,left,VBD,O\n",
      "id,token,upos,ner\n4,Anna,PROPN,B-PER\n4,\"\"\"\",PUNCT,O\n5,left,VERB,O\n",
      "#\tform\tlemma\tne\n1\tAnna\tAnna\tB-PER\n2\t\"\t\"\tO\n1\tleft\tleave\tO\n",
      R"({"ner_tags": ["B-PER", "O"], "pos_tags": [22, 0], "tokens": ["Anna", "\""], "spans": []})"
      "\n\n"
      R"({"tokens": ["left"], "ner_tags": ["O"], "meta": {"tokens": [[1]]}})",
  }));
  // NOLINTEND(bugprone-suspicious-missing-comma)
  CAPTURE(text);
  CHECK(summary(text, {.needs_tags = true}) == "Anna/B-PER \"/O; left/O");
}

TEST_CASE("any cell comes back from the CSV that holds it") {
  const std::vector<std::string> pieces{"a", "\"", ",", ";", "é", "#", "1", "x y"};
  std::mt19937 random(3);
  for (int round = 0; round < autodiff::test::repeats(300, 30); ++round) {
    const std::string separator(1, ",;\t"[round % 3]);
    std::string text = "word" + separator + "tag\n", expected;
    for (int row = 0; row < 5; ++row) {
      std::string word, quoted;
      for (std::size_t n = 1 + random() % 3; n > 0; --n) word += pieces[random() % pieces.size()];
      for (const char c : word) quoted.append(c == '"' ? 2 : 1, c);
      text.append("\"").append(quoted).append("\"").append(separator).append("O\n");
      expected.append(row > 0 ? " " : "").append(word).append("/O");
    }
    CAPTURE(text);
    REQUIRE(summary(text, {.word_column = "word"}) == expected);
  }
}

TEST_CASE("a sentence has the tags of every kind, and flags override the choice") {
  const std::string text = "1 Anna PROPN NNP B-NP B-PER\n2 left VERB VBD B-VP O\n";
  const Sentence sentence = sentences_of(text, gold_table).at(0);
  CHECK(sentence.line_number(1) == 2);
  CHECK(sentence.tag(0, Column::upos) == "PROPN");
  CHECK(sentence.tag(0, Column::xpos) == "NNP");
  CHECK(sentence.tag(0, Column::ner) == "B-PER");
  CHECK(summary(text, gold_table) == "Anna/PROPN left/VERB");
  CHECK(summary(text, {.columns = {Column::ner}}) == "Anna/B-PER left/O");
  CHECK(summary(text, {.model = {chunk_model}}) == "Anna/B-NP left/B-VP");
  CHECK(summary(text, {.word_column = "1", .tag_column = "5"}) == "1/B-NP 2/B-VP");
  CHECK(
      summary("n,p,q\nx,a,A\ny,b,B\n",
              {.separator = ',', .word_column = "P", .tag_column = "q", .sentence_column = "n"}) ==
      "a/A; b/B");
  CHECK(summary("am APPRART O\nRom NE B-LOC\n", {.columns = {Column::xpos}, .needs_tags = true}) ==
        "am/APPRART Rom/NE");
  CHECK(summary("word tag\na b\n", {.has_header = false}) == "word/tag a/b");
  CHECK(summary("u v\na b\n", {.has_header = true}) == "a/b");
  CHECK_FAILS(summary(text, {.tag_column = "7"}), FileError, "in:1: there is no column 7");
  CHECK_FAILS(summary(text, {.tag_column = "x"}), FileError, "no column is called 'x'");
  CHECK_FAILS(summary(text, {.word_column = "2", .tag_column = "2"}), FileError, "both");
  CHECK_FAILS(summary(text, {.tag_column = "4", .columns = {Column::ner}}), FileError,
              "does not replace");
}

TEST_CASE("numbered tags get the names that are given") {
  const InputOptions options{.labels = {"O", "B-PER"}, .needs_tags = true};
  const std::string line =
      R"({"tokens": ["a", 7], "pos_tags": [1, 0], "chunk_tags": [0, 0], "ner_tags": )";
  CHECK(summary(line + "[1, 0.0]}", options) == "a/B-PER 7/O");
  CHECK(summary(line + "[\"1\", -100]}", options) == "a/B-PER 7");
  CHECK(summary("1\ta\t1\n2\tb\t0\n3\tc\t0\n", options) == "a/B-PER b/O c/O");
  CHECK_FAILS(summary(line + "[1, 2]}", options), FileError, "in:1: the tag '2' has no name");
  CHECK_FAILS(summary(line + "[1, \"n/a\"]}", options), FileError, "the tag 'n/a' has no name");
  CHECK_FAILS(summary(line + "[1, 0]}", {.needs_tags = true}), FileError, "'ner_tags' are numbers");
}

TEST_CASE("input with no reading, or two, is refused with its line") {
  const auto [text, message] = GENERATE(values<Pair>({
      {"a\tX\n\nb\nc\tY\n", "in:3: expected 2 tab-separated columns"},
      {"a\tB-X\nb B-X\nc\t\n", "in:2: expected 2 tab-separated columns"},
      {"a b X\nc Y\nd Z\n", "in:1: expected 2 columns"},
      {"word,tag\na,O\n,,O\n", "in:3: expected 2 columns"},
      {"word,tag\na,O\n\"b,O\nc,O\n", "in:3: a quoted cell is not closed"},
      {"word,tag\n\"a\nb\",O\n", "in:2: the word 'a\\x0Ab' holds a tab or a line break"},
      {"a\tX\n\tY\n", "in:2: the word is empty"},
      {"1 a O\n2 b O\n3 c O\nd e O\n", "in:4: expected an ID"},
      {"id,tag\n1,O\n", "in:1: no column is named for the words"},
      {"word\ttag\n\"a\tb\"\tO\n", "in:2: the word 'a\\x09b' holds a tab"},
      {"a\nb\n", "in:1: there are words, but no column of tags"},
      {"a B-X O\nb O B-X\n",
       "in:1: the tags may be in column 2 or in column 3; give --tag-column 2 or --tag-column 3"},
      {"a B-X ann\nb O bob\n", "give --tag-column 2 or --tag-column 3"},
      {"word,token,tag\na,b,O\n", "give --word-column 'word' or --word-column 'token'"},
      {"id,text,label\n1,It is good,pos\n", "column 'text' holds whole sentences"},
      {"```\na O\n```\n", "in:1: the table is inside a Markdown code fence"},
      {"a" + std::string(1000, '\t'), "in:1: the row has more than the limit"},
      {"a\tX\nb\xFF\tY\n", "in:2: invalid UTF-8"},
      {R"({"tokens": ["a"], "tags": []})",
       "in:1: 'tags' does not have a tag for each of the 1 words"},
      {R"({"tokens": ["a", ""], "tags": ["O", "O"]})", "in:1: word 2 is empty"},
      {R"({"tokens": ["a"], "tags": ["O"]})"
       "\n{}",
       "in:2: 'tokens' is not a list of words"},
      {R"({"tokens": [{"text": "a"}], "tags": ["O"]})", "in:1: expected a list of words"},
      {R"({"text": "a b"})", "in:1: expected a list of words"},
      {R"({"tokens": ["a"],})", "in:1: invalid JSON at byte 18"},
      {"{\n}", "in:1: the JSON goes on past the line"},
      {"[{}]", "in:1: this is one JSON array"},
  }));
  CAPTURE(text);
  const bool is_json = text.starts_with('{') || text.starts_with('[');
  CHECK_FAILS(summary(text, {.format = is_json ? InputFormat::jsonl : InputFormat::columns,
                             .needs_tags = true}),
              FileError, message);
}

TEST_CASE("tagging replaces only a column of the model's kind, and else adds one") {
  CHECK(tagged("a NN B-NP O\n", entity_model) == "a NN B-NP B-X\n\n");
  CHECK(tagged("a NN B-NP O\n", chunk_model) == "a NN I-NP O\n\n");
  CHECK(tagged("a NN B-NP O\n", xpos_model) == "a , B-NP O\n\n");
  CHECK(tagged("a NN B-NP O\n", upos_model) == "a NN B-NP O X\n\n");
  CHECK(tagged("a NN B-NP\n", entity_model) == "a NN B-NP B-X\n\n");
  CHECK(tagged("dogs\tdog\n", xpos_model) == "dogs\tdog\t,\n\n");
  CHECK(tagged("a\t_\nb\t\n", upos_model) == "a\tX\nb\tX\n\n");
  CHECK(tagged("a\tB-PER\nb\nc\n", upos_model) == "a\tB-PER\tX\nb\t\tX\nc\t\tX\n\n");
  CHECK(tagged("a\tO\t0.5000\n", upos_model) == "a\tO\t0.5000\tX\n\n");
  CHECK(tagged("word,tag,note\na,B-PER,x\nb\n", entity_model) ==
        "word,tag,note\na,B-X,x\nb,B-X,\n");
  CHECK(tagged("Title,\n\nword,label\n\"a\",good\n,\n,\n", xpos_model) ==
        "Title,\n\nword,label,xpos\n\"a\",good,\",\"\n,\n,\n");
  CHECK(tagged("word,gold,ner\na,O,\n", entity_model) == "word,gold,ner\na,O,B-X\n");
  CHECK(tagged(R"({"n": 1.50, "tokens":["a"], "labels":[3] })", upos_model) ==
        R"({"n": 1.50, "tokens":["a"], "labels":[3] , "upos": ["X"]})"
        "\n");
  CHECK(tagged(R"({"tags":[ "O" ],"tokens":["a"]})", entity_model) ==
        R"({"tags":["B-X"],"tokens":["a"]})"
        "\n");

  std::string late;
  for (int row = 0; row < 3000; ++row) late += "a\t\n";
  CHECK_FAILS(tagged(late + "b\tnote\n", upos_model), FileError, "in:3001: column 2 began empty");
}

TEST_CASE("tagging again replaces the model's own probabilities, and no others") {
  const std::string text =
      GENERATE(values<std::string>({"a\nb\n", "word,note\na,x\n",
                                    "1\ta\tO\t-\tann\n2\tb\tO\t-\tann\n", R"({"tokens": ["a"]})"}));
  CAPTURE(text);
  const std::string once = tagged(text, entity_model, true);
  CHECK(tagged(once, entity_model, true) == once);
  CHECK(tagged(once, entity_model) == tagged(text, entity_model));
  const std::string both = tagged(once, upos_model, true);
  CHECK(tagged(both, upos_model) == tagged(once, upos_model));
  CHECK(tagged(both, entity_model) == tagged(tagged(text, entity_model), upos_model, true));
}

TEST_CASE("probabilities get names in a header") {
  CHECK(tagged("word;ner\na;O\n", entity_model, true) ==
        "word;ner;ner_probability;ner_runner_up_1;ner_probability_1\na;B-X;0.7500;B-PER;0.2500\n");
}

TEST_CASE("a word that only JSON can hold is not written to another format") {
  const auto sentences = sentences_of(R"({"tokens": ["a\nb"]})");
  const std::array guesses{Guess{"X"}};
  CHECK_FAILS(retagged(sentences, {}, guesses), autodiff::ValueError,
              "needs --output-format jsonl");
}

}  // namespace autodiff::text
