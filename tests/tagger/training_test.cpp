// What surrounds training: checkpoints, resuming, and warnings about the data.

#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "tagger/workspace.hpp"

namespace tagger::test {
namespace {

namespace ad = autodiff;
using Catch::Matchers::ContainsSubstring;

/// Stops before that many steps from now have been taken.
bool train_for(const TrainOptions& options, int steps) {
  return train(options, {.should_stop = [&] { return steps-- == 0; }});
}

std::string warnings_of(const TrainOptions& options) {
  std::string all;
  train(options, {.on_warning = [&](const std::string& warning) { all += warning + "\n"; },
                  .should_stop = [] { return true; }});
  return all;
}

std::string repeated(int count, const std::function<std::string(const std::string&)>& part) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part(std::to_string(i));
  return text;
}

}  // namespace

TEST_CASE("a run that is stopped again and again gives the same model and the same reports") {
  const ad::test::RuntimeGuard guard;
  const Workspace space;
  TrainOptions options = space.small(sample_dev, 3, GENERATE(Encoder::cnn, Encoder::lstm));
  options.dev_paths = {sample_dev};
  options.preset.recipe = presets().front().recipe;
  options.preset.recipe.epochs = 3;
  options.preset.recipe.min_steps = 0;
  options.preset.recipe.batch_sentences = 16;
  const std::vector<EpochMetrics> reports = run(options);
  const std::string model = bytes_of(options.model_path);

  options.model_path = space.path("resumed");
  options.resume = true;
  const int stride = GENERATE(1, 3);
  int steps = 0, stops = 0;
  std::size_t epochs = 0;
  const TrainHooks hooks{.on_epoch =
                             [&](const EpochMetrics& report) {
                               CHECK(report.loss == reports.at(epochs).loss);
                               CHECK(report.dev->correct == reports.at(epochs++).dev->correct);
                             },
                         .should_stop = [&] { return ++steps % (stride + 1) == 0; }};
  while (!train(options, hooks)) {
    REQUIRE_FALSE(fs::exists(options.model_path));
    ad::set_threads(1 + ++stops % 2);
  }
  CHECK(stops >= 2);
  CHECK(epochs == 3);
  CHECK((bytes_of(options.model_path) == model));

  fs::remove(options.model_path);
  CHECK(train_for(options, 0));  // a finished run only writes its model again
  CHECK((bytes_of(options.model_path) == model));
}

TEST_CASE("resuming with other data or options is refused by name") {
  const Workspace space;
  const std::string text = bytes_of(sample_dev);
  TrainOptions options = space.small(space.write("train", text), 2);
  options.resume = true;
  REQUIRE_FALSE(train_for(options, 1));
  const std::string checkpoint = bytes_of(options.checkpoint_path());
  const auto refused = [&](const std::function<void(TrainOptions&)>& change, const char* cause) {
    TrainOptions other = options;
    change(other);
    CHECK_FAILS(train(other), ad::FileError, cause);
    CHECK((bytes_of(options.checkpoint_path()) == checkpoint));
  };
  const auto data_with = [&](const std::string& from, const std::string& to) {
    return space.write("other", std::string(text).replace(text.find(from), from.size(), to));
  };
  refused([](auto& o) { o.seed = 1; }, "--seed was '0' but is now '1'");
  refused([](auto& o) { o.preset.recipe.epochs = 3; }, "--epochs was '2' but is now '3'");
  refused([](auto& o) { o.preset.name = "bigru"; }, "--preset was");
  refused([](auto& o) { o.preset.recipe.rate = 0.1; }, "rate was '0.02' but is now '0.1'");
  refused([](auto& o) { o.preset.recipe.batch_sentences = 5; },
          "--batch-size was '64' but is now '5'");
  refused([](auto& o) { o.preset.architecture.dropout = 0.5; }, "--dropout was '0.1'");
  refused([](auto& o) { o.dev_paths = {sample_dev}; }, "--dev was 'none'");
  refused([&](auto& o) { o.train_paths = {data_with("\tNOUN\t", "\tVERB\t")}; }, "--train was");
  refused([&](auto& o) { o.train_paths = {data_with("\tthe\t", "\tthy\t")}; }, "--train was");

  options.train_paths = {space.write("moved", "\xEF\xBB\xBF# the same words\n" + text)};
  CHECK(train(options));
  CHECK_FAILS(TaggerModel::load(options.checkpoint_path()), ad::FileError,
              "a checkpoint, not a model");
}

TEST_CASE("a checkpoint that cannot be written is reported before the data is read") {
  const Workspace space;
  const TrainOptions options = space.small("no such file", 1);
  fs::create_directory(options.checkpoint_path());
  CHECK_FAILS(train(options), ad::FileError, "model.checkpoint: cannot write: it is a folder");
}

TEST_CASE("data that is legal but surely a mistake gets a warning") {
  const Workspace space;
  const auto warns = [&](const std::string& text, const std::string& cause,
                         const std::string& dev = "") {
    TrainOptions options = space.small(space.write("train", text), 1);
    if (!dev.empty()) options.dev_paths = {space.write("dev", dev)};
    CHECK_THAT(warnings_of(options), ContainsSubstring(cause));
  };
  const std::string fine = sentence({{"Ducks", "NOUN"}, {"duck", "VERB"}});
  warns(sentence({{"a", "X"}, {"b", "X"}}), "train: the only tag in the upos column is 'X'");
  warns(fine + sentence({{"a", "DET"}, {"b", "Noun\x1b"}}), "universal ones: 'Noun\\x1B' (line 5)");
  warns(sentence({{"a", "O"}, {"b", "B-X"}, {"c", "0"}}), "B-TYPE or I-TYPE: '0' (line 3)");
  warns(fine + sentence({{"a", "_"}, {"b", "_"}, {"c", "_"}}), "train:4: 3 of 5 words have no tag");
  warns(sentence({{"_", "NOUN"}, {"_", "VERB"}}), "2 of 2 words have the form '_'");
  warns(sentence({{"\"a\"", "DET"}, {"\"b\"", "NOUN"}}), "2 of 2 words are in double quotes");
  warns(sentence({{"NOUN", "NOUN"}, {"VERB", "VERB"}}), "their own form as their tag");
  warns(fine + sentence({{"cafÃ©", "NOUN"}}), "train:4: 1 of the 1 words that are not ASCII");
  warns(fine + sentence({{"caf\uFFFD", "NOUN"}}), "wrong encoding");
  warns(repeated(20,
                 [](auto& n) {
                   return sentence({{n, "NUM"}});
                 }),
        "every sentence has one word");
  warns(repeated(100, [](auto& n) { return sentence({{"a", n}}); }), "100 different tags for 100");
  warns(fine + sentence({1001, {"a", "DET"}}), "train:4: a sentence of over 1000 words");
  warns(fine, "dev: 2 of 2 words are in sentences of the training data", fine);
  warns(fine, "training data lacks: 'ADJ' (line 1)", sentence({{"red", "ADJ"}}));
}

TEST_CASE("sound data gets no warning") {
  const Workspace space;
  TrainOptions options = space.small(sample_train, 1);
  options.dev_paths = {sample_dev};
  CHECK(warnings_of(options).empty());
}

TEST_CASE("a treebank with spaces in its words gets no warning", "[.vietnamese-treebank]") {
  const fs::path folder = "../shared/data/ud-vietnamese-vtb";
  skip_without(folder);
  const Workspace space;
  TrainOptions options = space.small(folder / "vi_vtb-ud-train.conllu", 1);
  options.dev_paths = {folder / "vi_vtb-ud-test.conllu"};
  CHECK(warnings_of(options).empty());
}

}  // namespace tagger::test
