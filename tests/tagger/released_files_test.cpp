// What the first release wrote still means the same. See tests/released-files.md.

#include <fstream>

#include "autodiff/tagger.hpp"
#include "support/catch.hpp"
#include "tagger/workspace.hpp"
#include "text/cells.hpp"
#include "text/fields.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {
namespace {

using autodiff::Tagger;

const std::string folder = "tests/tagger/format-1/";

std::vector<Tagger::Sentence> dev_sentences() {
  std::vector<Tagger::Sentence> all;
  for (const Sentence& sentence : read_all(open_conllu(LineReader(folder + "dev.conllu")))) {
    auto& [words, spaces] = all.emplace_back();
    for (std::size_t word = 0; word < sentence.size(); ++word) {
      words.emplace_back(sentence.form(word));
      spaces.push_back(sentence.space_after(word));
    }
  }
  return all;
}

/// The file has a word, its tag and that tag's probability on each line.
void check_answers(const Tagger& tagger, const std::string& answers_path) {
  std::ifstream answers(answers_path);
  std::string line;
  Cells fields;
  for (const auto& sentence : tagger.tag_all(dev_sentences())) {
    for (const Tagger::TaggedWord& word : sentence) {
      std::getline(answers, line);
      CAPTURE(line);
      fields.split(line, '\t');
      REQUIRE(fields.size() == 3);
      CHECK(word.tag == fields[1].text);
      CHECK(word.probability == Catch::Approx(std::stod(std::string(fields[2].text))).margin(1e-4));
    }
    std::getline(answers, line);
  }
  CHECK_FALSE(std::getline(answers, line));
}

}  // namespace

TEST_CASE("models of format 1 give the tags and probabilities that they always did") {
  const auto [name, column] = GENERATE(table<std::string, std::string>({
      {"features", "upos"},
      {"cnn", "xpos"},
      {"lstm", "upos"},
      {"gru-vectors", "upos"},
      {"gru-residual", "upos"},
      {"rnn-residual", "upos"},
      {"transformer", "upos"},
      {"entities", "ner"},
      {"spacy", "xpos"},
  }));
  CAPTURE(name);
  const Tagger tagger(folder + name + ".safetensors");
  CHECK(tagger.column() == column);
  check_answers(tagger, folder + name + ".tsv");
}

TEST_CASE("a model of format 1 knows its training words and where it came from") {
  const TaggerModel trained = TaggerModel::load(folder + "cnn.safetensors");
  CHECK_FALSE(trained.is_unseen("cafe\u0301"));
  CHECK(trained.is_unseen("MÜLLER"));
  CHECK(trained.provenance().at("trained on") == "6 sentences, 40 words");
  const TaggerModel imported = TaggerModel::load(folder + "spacy.safetensors");
  CHECK_FALSE(imported.knows_its_training_words());
  CHECK(imported.provenance().at("pipeline name") == "tiny");
}

// A checkpoint resumes only with the values that it was made with.
TEST_CASE("the released presets keep their values") {
  std::ifstream released(folder + "presets.txt");
  Fields fields;
  int count = 0;
  for (std::string line; std::getline(released, line); ++count) {
    split_at_blanks(line, fields);
    const auto& [name, architecture, recipe, splits, splitter_epochs] = preset_named(fields.at(0));
    autodiff::Metadata now = recipe.settings();
    for (const auto& [flag, value] : architecture.settings()) now["--" + flag] = value;
    now["least-steps"] = std::to_string(recipe.min_steps);
    now["full-decay-steps"] = std::to_string(recipe.full_decay_steps);
    for (std::size_t i = 1; i < fields.size(); i += 2) {
      CAPTURE(name, fields[i]);
      CHECK(now[std::string(fields[i])] == fields.at(i + 1));
    }
  }
  CHECK(count == 7);
}

}  // namespace tagger::test
