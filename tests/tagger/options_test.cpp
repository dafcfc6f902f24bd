// What training offers beyond the plain run, and the class for other programs.

#include <future>

#include "autodiff/autodiff.hpp"
#include "autodiff/tagger.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "tagger/training/allowed_transitions.hpp"
#include "tagger/training/best_epoch.hpp"
#include "tagger/training/examples.hpp"
#include "tagger/training/starting_model.hpp"
#include "tagger/workspace.hpp"

namespace tagger::test {
namespace {

namespace ad = autodiff;
using Strings = std::vector<std::string>;

Strings tags_of(const ad::Tagger& tagger, const Strings& words) {
  Strings tags;
  for (const auto& word : tagger.tag(words)) tags.push_back(word.tag);
  return tags;
}

TaggerModel untrained(const TrainOptions& options, Corpus corpus,
                      const std::optional<TaggerModel>& earlier = {}) {
  std::optional<Corpus> pieces;
  return starting_model(options, earlier, {}, corpus, pieces);
}

const std::string entities = "Ada B-PER\nKing I-PER\nsaw O\nRome B-LOC\n\nRome B-LOC\nfell O\n";

}  // namespace

TEST_CASE("the gradient of each kind of network agrees with finite differences") {
  const auto [encoder, padded] = GENERATE(
      table<Encoder, bool>({{Encoder::cnn, true}, {Encoder::lstm, false}, {Encoder::gru, false}}));
  NetworkSpec spec{{.tables = parse_tables("lower+ngrams2:2,shape:2@3"),
                    .width = 3,
                    .convolutions = 1,
                    .encoder = encoder,
                    .depth = 2,
                    .padded = padded,
                    .hidden = 2,
                    .residual = true},
                   {{"upos", {"A", "B"}}}};
  const std::vector<Word> words{{"aba"}, {"Bab"}, {"aba"}, {"c"}};
  spec.lexicon.learn(spec.architecture, words, std::vector<Index>(4, 1));
  const Network model(spec, {.dtype = ad::DType::f64});
  const ad::Ragged ids(model.encode(words), {3, 0, 1});
  const ad::Model& body = model.body();
  const auto vectors = [&](ad::Tape& tape, std::span<const ad::Var>) {
    return std::vector{body(tape.input(ids))};
  };
  CHECK_THAT(ad::check_gradients(vectors, std::vector<ad::Var>{}, body.parameters()),
             ad::GradientsAgree());
}

TEST_CASE("early stopping saves the best epoch, also across a resume") {
  const Workspace space;
  // The dev data agrees with the first guess, and not with the exception that is learnt later.
  const std::string rule = sentence({20, {"a", "NOUN"}});
  TrainOptions options =
      space.small(space.write("train", rule + sentence({{"b", "NOUN"}, {"a", "VERB"}})), 200);
  options.dev_paths = {space.write("dev", sentence({{"b", "NOUN"}, {"a", "NOUN"}}))};
  options.preset.recipe.patience = 40;
  options.preset.recipe.keep_best = true;
  const auto reports = run(options);
  const auto correct = [](const EpochMetrics& report) { return report.dev->correct; };
  const auto best = std::ranges::max_element(reports, {}, correct);
  CHECK(reports.back().epoch == best->epoch + 40);
  REQUIRE(correct(reports.back()) < correct(*best));
  CHECK(score_of(options.model_path, options.dev_paths[0]).correct == correct(*best));

  const std::string model = bytes_of(options.model_path);
  options.model_path = space.path("resumed");
  options.metrics_path = space.path("metrics");
  options.resume = true;
  for (int steps = 0; !train(options, {.should_stop = [&] { return ++steps % 12 == 0; }});) {
  }
  CHECK((bytes_of(options.model_path) == model));
  CHECK(std::ranges::count(bytes_of(options.metrics_path), '\n') == std::ssize(reports));
}

TEST_CASE("small data gets more epochs, and large data less table decay") {
  const Recipe recipe{.epochs = 5, .min_steps = 100, .batch_sentences = 10};
  CHECK(recipe.for_data(1000).epochs == 5);
  CHECK(recipe.for_data(101).epochs == 10);
  CHECK(Recipe{.min_steps = 10'000}.for_data(1).epochs == Recipe::max_added_epochs);
  const Recipe decaying{.batch_sentences = 1, .table_decay = 3, .full_decay_steps = 100};
  CHECK(decaying.for_data(10).table_decay == 3);
  CHECK(decaying.for_data(200).table_decay == 1.5);
}

TEST_CASE("batches grow with the tables, so that a word costs the same") {
  const Recipe& recipe = preset_named("default").recipe;
  CHECK(recipe.for_data(12'544, 7'100'000).batch_sentences == 32);
  CHECK(recipe.for_data(125'440, 32'000'000).batch_sentences == 160);
  CHECK(preset_named("reference-cnn").recipe.for_data(125'440, 32'000'000).batch_sentences == 64);
}

TEST_CASE("word dropout hides an id as often as its count says") {
  const Workspace space;
  const Corpus corpus =
      read_corpus(space.write("train", sentence({{"a", "X"}, {"a", "X"}, {"a", "X"}, {"b", "X"}})));
  const TrainOptions options{.preset = {.architecture = {.tables = parse_tables("lower,shape@9")}}};
  const Examples examples(corpus, untrained(options, corpus).network(),
                          {.word_dropout = 0.2, .rare_dropout = 1});
  const ad::Tensor all = examples.ids(corpus.words).data();
  std::vector<double> hidden(8);
  for (int seed = 0; seed < 2000; ++seed) {
    const ad::Tensor some = examples.ids_with_dropout(corpus.words, ad::Rng(seed)).data();
    for (int i = 0; i < 8; ++i)
      hidden[i] += some.values<Index>()[i] != all.values<Index>()[i] ? 0.0005 : 0;
  }
  CHECK(hidden[0] == Catch::Approx(0.2 + 0.8 / 4).margin(0.04));
  CHECK(hidden[6] == Catch::Approx(0.2 + 0.8 / 2).margin(0.04));
  CHECK(hidden[7] == 0);

  const Corpus capitals = read_corpus(space.write("capitals", sentence({{"B", "X"}})));
  const TaggerModel model = untrained(options, corpus);
  const auto shown = [&](const Recipe& recipe) {
    return Examples(capitals, model.network(), recipe)
        .ids_with_dropout(capitals.words, {})
        .data()
        .to_vector<Index>();
  };
  CHECK(shown({.case_dropout = 1}) == all.rows(3, 4).to_vector<Index>());
  CHECK(shown({.feature_dropout = 1}) == std::vector<Index>{-1, shown({})[1]});
}

TEST_CASE("further training starts from the model's scores, and learns new words and tags") {
  const Workspace space;
  TrainOptions options =
      space.small(space.write("old", sentence({{"Ducks", "NOUN"}, {"duck", "VERB"}})), 20);
  options.crf = GENERATE(false, true);
  run(options);
  const TaggerModel old = TaggerModel::load(options.model_path);

  options.start_path = options.model_path;
  options.crf.reset();
  options.train_paths = {space.write("new", sentence({{"red", "ADJ"}, {"Ducks", "NOUN"}}))};
  const TaggerModel grown = untrained(options, read_corpus(options.train_paths[0]), old);
  CHECK(grown.tags() == Strings{"NOUN", "VERB", "ADJ"});
  const auto scores = [](const TaggerModel& model) {
    const ad::Tensor all = model.network().scores({{{"red"}}, {1}})[0].data();
    return all.reshape({all.size()}).rows(0, 2);
  };
  for (const auto& [name, parameter] : old.network().main().named_parameters()) {
    CHECK(ad::test::values(grown.network().main().parameter(name).value())[0] ==
          ad::test::values(parameter.value())[0]);
  }
  CHECK(ad::test::distance(scores(grown), scores(old)) < 1e-6);

  run(options);
  CHECK(tags_of(ad::Tagger(options.model_path), {"red", "Ducks"}) == Strings{"ADJ", "NOUN"});
  CHECK_FALSE(TaggerModel::load(options.model_path).is_unseen("duck"));
  options.columns = {Column::xpos};
  run(options);
  CHECK(ad::Tagger(options.model_path).tags() == Strings{"ADJ", "NOUN"});
  options.columns.clear();
  options.train_paths = {space.write("entities.iob2", entities)};
  run(options);
  CHECK(ad::Tagger(options.model_path).tags() == Strings{"B-LOC", "B-PER", "I-PER", "O"});
}

TEST_CASE("patience does not run out while nothing is found") {
  BestEpoch best(TaggerModel::load("tests/tagger/format-1.safetensors").parameters(), false);
  for (const Index epoch : {1, 2, 3}) best.offer(epoch, 0);
  CHECK(best.last_gain() == 3);
  for (const Index epoch : {4, 5}) best.offer(epoch, 0.5);
  CHECK(best.last_gain() == 4);
  CHECK(best.epoch() == 5);
}

TEST_CASE("word vectors stay as they are, and tag words that training lacked") {
  const Workspace space;
  TrainOptions options = space.small(
      space.write("train", sentence({{"cat", "NOUN"}}) + sentence({{"run", "VERB"}})), 40);
  options.preset.architecture.tables = parse_tables("shape");
  options.vectors_path =
      space.write("vectors", "cat 3 0\nrun 0 3\ncat 9 9\ndog 3 0\nsit 0 3\nlate 1 1\n");
  options.max_vectors = 4;
  run(options);
  const ad::Tagger tagger(options.model_path);
  CHECK(tags_of(tagger, {"dog"}) == Strings{"NOUN"});
  CHECK(tags_of(tagger, {"Sit"}) == Strings{"VERB"});
  CHECK(ad::ModelFile(options.model_path).read("embed.1.weight").to_vector<float>() ==
        std::vector<float>{1, 0, 0, 1, 1, 0, 0, 1});

  options.resume = true;
  options.vectors_path = space.write("vectors", "cat 3 0\nrun 0 3\ndog 0 3\nsit 0 3\n");
  CHECK_FAILS(run(options), ad::FileError, "--vectors was");
}

TEST_CASE("entity tags in a column file get a CRF that keeps to their scheme") {
  const Workspace space;
  TrainOptions options = space.small(space.write("train.iob2", entities), 30);
  options.dev_paths = options.train_paths;
  CHECK(run(options).back().dev->entities->f1() == 1);
  CHECK(TaggerModel::load(options.model_path).columns() == std::vector{Column::ner});
  const auto king = ad::Tagger(options.model_path).tag({"King"}, {.runners_up = 9}).at(0);
  REQUIRE(king.runners_up.size() == 3);
  CHECK(king.runners_up.back().tag == "I-PER");
  CHECK(king.runners_up.back().probability == 0);
}

TEST_CASE("a CRF allows the moves that its data needs, and no others outside the scheme") {
  const Workspace space;
  const Strings tags{"B-X", "I-X", "O"};
  const auto allowed = [&](const std::string& text, const ad::Tensor& earlier = {}) {
    const Corpus corpus = read_corpus(space.write("a.iob", text));
    return allowed_transitions(corpus.columns[0].among(tags), corpus.words.layout(), earlier);
  };
  const auto forbidden = [&](const std::string& text) {
    const ad::Tensor transitions = allowed(text);
    return std::ranges::count(transitions.values<bool>(), false);
  };
  const auto strict = forbidden("a B-X\nb I-X\nc O\n");
  CHECK(forbidden("a O\nb _\nc I-X\n") == strict);
  CHECK(forbidden("a O\nb I-X\n") == strict - 1);
  CHECK(forbidden("a I-X\nb O\nc I-X\n") == strict - 2);
  const ad::Tensor iob1 = allowed("a I-X\nb O\nc I-X\n");
  const ad::Tensor later = allowed("a O\n", iob1);
  CHECK(later.to_vector<int>() == iob1.to_vector<int>());
}

TEST_CASE("threads share an embedded tagger, which gives probabilities and runners-up") {
  const ad::Tagger tagger("tests/tagger/format-1.safetensors");
  const Strings words{"The", "dog", "is", "in", "a", "garden", "."};
  const auto alone = tagger.tag(words, {.runners_up = 1000});
  for (const auto& word : alone) {
    REQUIRE(word.runners_up.size() == tagger.tags().size() - 1);
    CHECK(std::ranges::is_sorted(word.runners_up, std::greater(), &ad::Tagger::Guess::probability));
    double total = word.probability;
    for (const auto& other : word.runners_up) total += other.probability;
    CHECK(total == Catch::Approx(1).margin(1e-4));
  }
  std::vector<ad::Tagger::Sentence> many(700, {words});
  many[1] = {};
  auto other_thread = std::async(std::launch::async, [&] { return tagger.tag_all(many); });
  for (const auto& all : {tagger.tag_all(many), other_thread.get()}) {
    REQUIRE(all.size() == 700);
    CHECK(all[1].empty());
    CHECK(all.back().at(5).tag == alone[5].tag);
    CHECK(all.back().at(5).probability == Catch::Approx(alone[5].probability).margin(1e-4));
  }
  CHECK_FAILS(tagger.tag({"caf\xE9"}), ad::ValueError, R"('caf\xE9' is not valid UTF-8)");
  CHECK_FAILS(tagger.tag(words, {.runners_up = -1}), ad::ValueError, "negative");
  CHECK(tagger.tag({"", "a"}).size() == 2);
  CHECK_FAILS(tagger.tag_all({{words, {true}}}), ad::ValueError, "7 words but 1 spaces");
  CHECK_FAILS(ad::Tagger("no such file"), ad::FileError, "no such file");
}

}  // namespace tagger::test
