// A run loses nothing: neither a file that is not its own, nor another run.

#include "autodiff/core/create.hpp"
#include "autodiff/io/save.hpp"
#include "autodiff/io/write_file.hpp"
#include "support/errors.hpp"
#include "tagger/workspace.hpp"

namespace tagger::test {
namespace {

namespace ad = autodiff;

struct Runs : Workspace {
  Runs() {
    options.metrics_path = path("metrics");
    options.curves_path = path("curves");
  }

  /// Trains, and calls `meanwhile` before the first step.
  bool train_and(const std::function<void()>& meanwhile) {
    return train(options, {.on_ready = meanwhile});
  }

  std::string stop_after(int steps) {
    REQUIRE_FALSE(train(options, {.should_stop = [&] { return steps-- == 0; }}));
    return bytes_of(options.checkpoint_path());
  }

  TrainOptions options = small(write("data", sentence({{"Ducks", "NOUN"}, {"duck", "VERB"}})), 3);
};

}  // namespace

TEST_CASE_METHOD(Runs, "a file of another kind is not replaced, even through a link") {
  const std::string name = GENERATE("model", "model.checkpoint", "metrics", "curves");
  const bool is_link = GENERATE(false, true);
  const std::string file = path(is_link ? "target" : name);
  if (is_link) fs::create_symlink("target", path(name));

  ad::save(std::vector{ad::Parameter(ad::ones({1}), "weight")}, path("weights"));
  for (const std::string& contents :
       {sentence({{"a", "X"}}), bytes_of(path("weights")), std::string("{\"epoch\": 1}\n"),
        std::string("<svg xmlns='http://www.w3.org/2000/svg'></svg>\n")}) {
    ad::write_file(contents, file);
    CHECK_FAILS(train(options), ad::FileError, name + ": will not overwrite a file that is not");
    CHECK((bytes_of(file) == contents));
    CHECK(folder.file_count() == (is_link ? 4 : 3));
  }

  ad::write_file("", file);  // as mktemp leaves it
  CHECK(train(options));
  CHECK(train(options));  // and over its own
  CHECK(fs::is_symlink(path(name)) == is_link);
  CHECK_FALSE(fs::is_empty(file));
}

TEST_CASE_METHOD(Runs, "a model does not replace a checkpoint") {
  stop_after(1);
  options.model_path = options.checkpoint_path();
  CHECK_FAILS(train(options), ad::FileError, "not a tagger's model");
}

TEST_CASE_METHOD(Runs, "a second run is refused each file of the first, while that one lives") {
  TrainOptions second = small(options.train_paths[0], 1);
  second.model_path = path("second");
  fs::create_symlink("model", path("link"));
  CHECK(train_and([&] {
    CHECK(train(second));
    for (const char* name : {"model", "./model", "link", "model.checkpoint", "metrics", "curves"}) {
      second.model_path = path(name);
      CHECK_FAILS(train(second), ad::FileError, "another run is writing this file");
    }
  }));
  CHECK(folder.file_count() == 8);
  second.model_path = path("link");
  CHECK(train(second));
}

TEST_CASE_METHOD(Runs, "a file that appears during a run stays, and the run is not lost") {
  REQUIRE(train(options));
  const std::string model = bytes_of(options.model_path);
  const auto intrude = [&](const std::string& name) {
    CHECK_FAILS(train_and([&] { ad::write_file("notes", path(name)); }), ad::FileError,
                name + ": will not overwrite what another program has written");
    CHECK(bytes_of(path(name)) == "notes");
    fs::remove(path(name));
  };
  intrude("model.checkpoint");
  intrude("model");
  options.resume = true;
  CHECK(run(options).empty());
  CHECK((bytes_of(options.model_path) == model));
}

TEST_CASE_METHOD(Runs, "starting afresh keeps the checkpoint of every unfinished run") {
  REQUIRE(train(options));
  const std::string two = stop_after(2), one = stop_after(1);
  const auto crash = [] { throw std::runtime_error("before the first checkpoint"); };
  for (int i = 0; i < 3; ++i) CHECK_THROWS_AS(train_and(crash), std::runtime_error);
  std::string warning;
  CHECK(train(options, {.on_warning = [&](const std::string& text) { warning = text; }}));
  CHECK_THAT(warning, Catch::Matchers::ContainsSubstring("model.checkpoint.old.2 "));
  CHECK((bytes_of(path("model.checkpoint.old")) == two));
  CHECK((bytes_of(path("model.checkpoint.old.2")) == one));
  CHECK_FALSE(fs::exists(path("model.checkpoint.old.3")));
}

TEST_CASE_METHOD(Runs, "resuming a finished run does not replace a newer model") {
  options.dev_paths = options.train_paths;
  options.preset.recipe.keep_best = GENERATE(false, true);
  options.preset.recipe.average = GENERATE(false, true);
  options.resume = true;
  REQUIRE(train(options));
  const std::string own = bytes_of(options.model_path);
  CHECK(train(options));
  CHECK((bytes_of(options.model_path) == own));

  TrainOptions other = small(options.train_paths[0], 1);
  other.model_path = path("newer");
  other.metrics_path = options.metrics_path;
  REQUIRE(train(other));
  const std::string newer = bytes_of(other.model_path), metrics = bytes_of(other.metrics_path);
  fs::rename(other.model_path, options.model_path);
  CHECK_FAILS(train(options), ad::FileError, "this is not the model that it wrote");
  CHECK((bytes_of(options.model_path) == newer));
  CHECK(bytes_of(options.metrics_path) == metrics);
}

TEST_CASE_METHOD(Runs, "a resumed run that had not finished replaces the model from before it") {
  REQUIRE(train(options));
  const std::string older = bytes_of(options.model_path);
  options.seed = 1;
  stop_after(2);
  options.resume = true;
  CHECK(train(options));
  CHECK((bytes_of(options.model_path) != older));
}

}  // namespace tagger::test
