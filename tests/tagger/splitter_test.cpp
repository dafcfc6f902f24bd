// Learning to split text, from made-up treebanks of several kinds of writing.

#include "autodiff/tagger.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "tagger/scoring/alignment.hpp"
#include "tagger/scoring/raw_score.hpp"
#include "tagger/toy_treebank.hpp"
#include "tagger/workspace.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {
namespace {

using autodiff::Tagger;
using Strings = std::vector<std::string>;

const Strings english{"Dr./PROPN Lee/PROPN *s/VERB +./PUNCT",
                      "We/PRON don't&do/AUX&n't/PART */VERB +,/PUNCT Dr./PROPN Kim/PROPN +!/PUNCT",
                      "It/PRON is/AUX +n't/PART a/DET */NOUN +./PUNCT",
                      "The/DET *'s&*/NOUN&'s/PART */NOUN *s/VERB au&à/ADP&le/DET */NOUN +./PUNCT"};

TrainOptions splitting(const Workspace& space, const std::string& treebank, Index epochs = 6) {
  TrainOptions options = space.small(space.write("train.conllu", treebank), epochs);
  options.preset.splits = options.preset.architecture.plain_quotes = true;
  options.preset.recipe.batch_sentences = 8;
  return options;
}

Tagger trained(const Strings& patterns) {
  const Workspace space;
  run(splitting(space, toy_treebank(patterns, 120)));
  return Tagger(space.path("model"));
}

/// Like "a|b; c".
std::string words_of(const Tagger& tagger, const std::string& text,
                     const autodiff::TextOptions& options = {}) {
  std::string out;
  for (const Tagger::TaggedSentence& sentence : tagger.tag_text(text, options)) {
    for (const char* mark = out.empty() ? "" : "; "; const Tagger::Word& word : sentence.words) {
      out += std::exchange(mark, "|") + word.form;
    }
  }
  return out;
}

Strings pieces_of(const std::string& text, const Scripts& unspaced = {}) {
  Strings pieces;
  for (const Span span : find_pieces(text, unspaced)) pieces.emplace_back(span.in(text));
  return pieces;
}

Splitting splitting_of(const Strings& sentences) {
  std::string treebank;
  for (const std::string& tokens : sentences) treebank += treebank_sentence(tokens);
  Splitting splitting;
  for (const Sentence& sentence : sentences_of(treebank)) splitting.add(sentence);
  return splitting;
}

}  // namespace

TEST_CASE("pieces are runs of letters or digits, addresses and whole characters") {
  CHECK(pieces_of("Don’t pay 12km,  cafe\u0301s!") ==
        Strings{"Don", "’", "t", "pay", "12", "km", ",", "cafe\u0301s", "!"});
  CHECK(pieces_of("(https://a.org/b?c=1), me@x.org.") ==
        Strings{"(", "https://a.org/b?c=1", ")", ",", "me@x.org", "."});
  CHECK(pieces_of("👩‍👩‍👧🇫🇷🇩🇪👍🏽किताब") ==
        Strings{"👩‍👩‍👧", "🇫🇷", "🇩🇪", "👍🏽", "किताब"});
  CHECK(pieces_of("我們用Linux") == Strings{"我們用", "Linux"});
  CHECK(pieces_of("我們用Linux", {script_named("Hani")}) == Strings{"我", "們", "用", "Linux"});
}

TEST_CASE("abbreviations, clitics and multiword tokens are split as the treebank splits them") {
  const Tagger tagger = trained(english);
  CHECK(words_of(tagger, "We don't dance, Dr. Kim! It isn't a cat. Dr.\nLee sings.") ==
        "We|do|n't|dance|,|Dr.|Kim|!; It|is|n't|a|cat|.; Dr.|Lee|sings|.");
  CHECK(words_of(tagger, "We don’t dance. It isn’t a cat.") ==
        "We|do|n’t|dance|.; It|is|n’t|a|cat|.");
  CHECK(words_of(tagger, "A cat\nIt sings. It sings.\n", {.sentence_per_line = true}) ==
        "A|cat; It|sings|.|It|sings|.");
  CHECK(tagger.tag_text(" \n").empty());

  const std::string text = "Dr. Lee sings.\r\n\r\nThe café’s cat sings au port.";
  const auto sentences = tagger.tag_text(text, {.runners_up = 1});
  REQUIRE(sentences.size() == 2);
  const auto& [begin, end, starts_paragraph, words, tokens, entities] = sentences[1];
  CHECK((begin == 18 && end == text.size() && starts_paragraph && entities.empty()));
  REQUIRE(tokens.size() == 2);
  CHECK(text.substr(tokens[0].begin, tokens[0].end - tokens[0].begin) == "café’s");
  CHECK(text.substr(words[2].begin, words[2].end - words[2].begin) == "’s");
  CHECK(words[2].tags.at("upos").tag == "PART");
  CHECK(words[2].tags.at("upos").runners_up.size() == 1);
  CHECK((words[5].form == "à" && words[6].form == "le" && words[5].begin == words[6].begin));
  CHECK((tokens[1].first_word == 5 && tokens[1].end_word == 7));
}

TEST_CASE("a script without spaces is split between its letters") {
  const Tagger tagger = trained(
      {"我們/PRON +喜歡/VERB +貓/NOUN +。/PUNCT", "貓/NOUN +不/ADV +喜歡/VERB +*/X +。/PUNCT",
       "他/PRON +有/VERB +朋友/NOUN +，/PUNCT +我們/PRON +有/VERB +貓/NOUN +。/PUNCT"});
  CHECK(words_of(tagger, "他不喜歡朋友。我們有Linux。") == "他|不|喜歡|朋友|。; 我們|有|Linux|。");
  CHECK(words_of(tagger, "他不喜\n歡朋\r\n友。") == "他|不|喜歡|朋友|。");
  CHECK(words_of(tagger, "貓不喜歡JavaScript。") == "貓|不|喜歡|JavaScript|。");
}

TEST_CASE(
    "words may hold spaces, and punctuation comes off though the treebank never attaches it") {
  const Tagger tagger =
      trained({"Tôi/PRON trả~lời/VERB */NOUN ,/PUNCT học~sinh/NOUN học/VERB ./PUNCT",
               "Ông/NOUN */PROPN trả/VERB */NOUN học~sinh/NOUN ./PUNCT"});
  CHECK(words_of(tagger, "Tôi trả\nlời bạn, học sinh học. Ông ba trả tiền học sinh .") ==
        "Tôi|trả lời|bạn|,|học sinh|học|.; Ông|ba|trả|tiền|học sinh|.");
}

TEST_CASE("a long paragraph is split as its sentences are") {
  const Tagger tagger = trained(english);
  const std::string sentences = "We don't dance, Dr. Kim! It isn't a cat.";
  std::string text = sentences, expected = words_of(tagger, sentences);
  for (int doubling = 0; doubling < 9; ++doubling) {
    text += " " + text;
    expected += "; " + expected;
  }
  CHECK((words_of(tagger, text) == expected));
}

TEST_CASE(
    "a splitter is learnt only from data that shows its spacing, and further training keeps it") {
  const Workspace space;
  const std::string bare = sentence({{"Ducks", "NOUN"}, {"duck", "VERB"}});
  run(splitting(space, bare, 1));
  CHECK_FALSE(Tagger(space.path("model")).has_splitter());
  CHECK(words_of(Tagger(space.path("model")), "We don't, Dr. Kim") == "We|don't|,|Dr|.; Kim");

  run(splitting(space, toy_treebank(english, 120)));
  const std::string more = toy_treebank({english[1], "Oh/INTJ du&de/ADP&le/DET +./PUNCT"}, 9);
  TrainOptions further = splitting(space, GENERATE(false, true) ? more : bare, 1);
  further.start_path = further.model_path;
  run(further);
  CHECK(words_of(Tagger(further.model_path), "We don't dance, Dr. Kim!") ==
        "We|do|n't|dance|,|Dr.|Kim|!");
}

TEST_CASE("a run with a splitter resumes exactly from any step, on any number of threads") {
  const autodiff::test::RuntimeGuard guard;
  const Workspace space;
  TrainOptions options = splitting(space, toy_treebank(english, 20), 2);
  autodiff::set_threads(1);
  run(options);
  const std::string unbroken = bytes_of(options.model_path);
  options.model_path = space.path("resumed");
  options.resume = true;
  autodiff::set_threads(2);
  std::vector<Index> batches_done;
  for (int steps = 0;
       !train(options,
              {.on_start = [&](Position done, Index) { batches_done.push_back(done.batches); },
              .should_stop = [&] { return ++steps % 2 == 0; }});) {
  }
  CHECK((bytes_of(options.model_path) == unbroken));
  CHECK(std::vector(batches_done.begin(), batches_done.begin() + 6) ==
        std::vector<Index>{0, 1, 2, 3, 4, 5});
  options.preset.splits = false;
  CHECK_FAILS(run(options), FileError, "--split");
}

TEST_CASE("words are aligned by their tokens, and by their forms around multiword tokens") {
  using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;
  const Splitting gold = splitting_of({"a b~c du&de&le", "e f"});
  CHECK(align_words(gold, splitting_of({"a b c du e f"})) == Pairs{{0, 0}, {4, 4}, {5, 5}});
  CHECK(align_words(gold, splitting_of({"ab c due&DE&x&e f"})) == Pairs{{2, 2}, {4, 4}, {5, 5}});
  CHECK(count_shared(gold.tokens, splitting_of({"a bc d u e", "f"}).tokens) == 4);
  CHECK(count_shared(gold.sentences, splitting_of({"a bc du", "e", "f"}).sentences) == 1);
}

TEST_CASE("a score from raw text counts a word only if it is both found and tagged right") {
  const Workspace space;
  run(splitting(space, toy_treebank(english, 120)));
  const TaggerModel model = TaggerModel::load(space.path("model"));
  RawScore score;
  const std::string gold = treebank_sentence("It/PRON isn't/AUX a/X cat/NOUN +./PUNCT") +
                           treebank_sentence("Dr./PROPN Lee/PROPN sings/VERB +./PUNCT");
  add_raw_score(model, *open_sentences(lines_of(gold)), score);
  CHECK(score.sentences == Matches{2, 2, 2});
  CHECK(score.words == Matches{9, 10, 8});
  CHECK(score.columns.at(Column::upos) == Matches{9, 10, 7});
  CHECK_FAILS(add_raw_score(model, *open_sentences(lines_of(sentence({{"a", "X"}}))), score),
              FileError, "--raw needs the text");
}

}  // namespace tagger::test
