// One model for several kinds of tags, from several files.

#include "autodiff/tagger.hpp"
#include "support/errors.hpp"
#include "tagger/scoring/scorecard.hpp"
#include "tagger/toy_treebank.hpp"
#include "tagger/workspace.hpp"

namespace tagger::test {
namespace {

using autodiff::Tagger;
using Strings = std::vector<std::string>;

const std::string treebank =
    toy_treebank({"The/DET/the *ies/NOUN/*y/Number=Plur *ed/VERB/*/Tense=Past +./PUNCT/.",
                  "Anna/PROPN/Anna went/VERB/go/Tense=Past to/ADP/to the/DET/the "
                  "*/NOUN/*/Number=Sing +./PUNCT/."},
                 80);

TrainOptions with_all_columns(const Workspace& space) {
  TrainOptions options = space.small(space.write("treebank.conllu", treebank), 12);
  options.preset.recipe.batch_sentences = 8;
  options.columns = {all_columns.begin(), all_columns.end()};
  options.may_lack_columns = true;
  return options;
}

std::string entity_table() {
  std::string table;
  for (int i = 0; i < 20; ++i) table += "Anna\tB-PER\nLee\tI-PER\nwent\t_\nto\t_\nRome\tB-LOC\n\n";
  return table;
}

}  // namespace

TEST_CASE("one model learns the columns of all its files, and gives unseen words a lemma") {
  const Workspace space;
  TrainOptions options = with_all_columns(space);
  options.train_paths.push_back(space.write("entities.tsv", entity_table()));
  options.dev_paths = options.train_paths;
  const EpochMetrics last = run(options).back();
  CHECK(from_json_line(to_json_line(last)).dev_columns == last.dev_columns);
  // The treebank has no entity tags, so its "Anna" is not outside one; the table's blanks are.
  CHECK(last.dev_columns.at(Column::ner).words == 100);
  CHECK(last.dev_columns.at(Column::ner).entities->f1() == 1);
  CHECK(last.dev_columns.at(Column::feats).words == last.dev->words);

  const Tagger tagger(options.model_path);
  CHECK(tagger.columns() == Strings{"upos", "feats", "lemma", "ner"});
  const auto words = tagger.tag_columns({{{"The", "ponies", "jumped", "."}}}).at(0);
  CHECK(words[0].at("feats").tag == "_");
  CHECK(words[1].at("feats").tag == "Number=Plur");
  CHECK(words[1].at("lemma").tag == "pony");
  CHECK(words[2].at("lemma").tag == "jump");
  CHECK(words[2].at("upos").tag == tagger.tag({"The", "ponies", "jumped", "."})[2].tag);

  const auto sentence = tagger.tag_text("Anna Lee went to Rome").at(0);
  CHECK(sentence.words[2].tags.at("lemma").tag == "go");
  REQUIRE(sentence.entities.size() == 2);
  const auto& [first_word, end_word, begin, end, type] = sentence.entities[0];
  CHECK((first_word == 0 && end_word == 2 && begin == 0 && end == 8 && type == "PER"));

  const TaggerModel model = TaggerModel::load(options.model_path);
  FileScorer scorer(model);
  for (const std::string& path : options.dev_paths) {
    scorer.add(*open_sentences(
        path, {.columns = model.columns(), .model = model.model_tags(), .needs_tags = true}));
  }
  Scores scores;
  for (const Scorecard& card : scorer.scorecards(0)) scores[card.column] = card.score;
  CHECK(scores == last.dev_columns);
}

TEST_CASE("two training files are one that has both") {
  const Workspace space;
  TrainOptions options = with_all_columns(space);
  options.preset.recipe.epochs = 1;
  run(options);
  const std::string whole = bytes_of(options.model_path);
  const std::size_t middle = treebank.find("# text", treebank.size() / 2);
  options.train_paths = {space.write("a", treebank.substr(0, middle)),
                         space.write("b", treebank.substr(middle))};
  run(options);
  CHECK((bytes_of(options.model_path) == whole));
}

TEST_CASE("a column that is asked for must be in some file, and each file must have one") {
  const Workspace space;
  TrainOptions options = with_all_columns(space);
  options.may_lack_columns = false;
  options.columns = {Column::upos, Column::xpos};
  CHECK_FAILS(run(options), FileError, "treebank.conllu: no word has a tag in the xpos column");
  options.columns = {Column::upos, Column::lemma};
  options.train_paths.push_back(space.write("entities.tsv", entity_table()));
  CHECK_FAILS(run(options), FileError,
              "entities.tsv: no word has a tag in the upos column, only in the ner");
  CHECK_FAILS(parse_columns("upos,head"), ValueError, "'head' is not one of");
  CHECK(parse_columns("lemma, upos,lemma") == options.columns);
}

TEST_CASE("further training keeps the columns that its data has, and says which it loses") {
  const Workspace space;
  TrainOptions options = with_all_columns(space);
  run(options);
  options.start_path = options.model_path;
  options.columns.clear();
  options.preset.recipe.epochs = 1;
  options.train_paths = {space.write("more", treebank_sentence("mice/NOUN/mouse"))};
  std::string warnings;
  train(options, {.on_warning = [&](const std::string& warning) { warnings += warning; }});
  CHECK(warnings.find("there are no feats tags") != std::string::npos);
  const Tagger tagger(options.model_path);
  CHECK(tagger.columns() == Strings{"upos", "lemma"});
  CHECK(tagger.tag_columns({{{"The", "ponies", "jumped"}}})[0][1].at("lemma").tag == "pony");
}

}  // namespace tagger::test
