#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "autodiff/core/error.hpp"
#include "io/scratch.hpp"
#include "support/catch.hpp"
#include "tagger/metrics/axis.hpp"
#include "tagger/metrics/learning_curves.hpp"
#include "tagger/metrics/metrics_log.hpp"

namespace tagger::test {
namespace {

using autodiff::test::bytes_of;
using autodiff::test::Scratch;
using Catch::Matchers::ContainsSubstring;

const EpochMetrics first{.epoch = 1, .loss = 2, .dev = Score{10, 5}, .best = true};
const EpochMetrics second{.epoch = 2, .loss = 1, .dev = Score{10, 4}};

std::string line_of(const EpochMetrics& metrics) { return to_json_line(metrics) + '\n'; }

std::string labels(const Axis& axis) {
  std::string text;
  for (const double tick : axis.ticks()) text += axis.label(tick) + ' ';
  return text;
}

TEST_CASE("an epoch's metrics come back from their JSON line") {
  const EpochMetrics metrics{3, 0.1, 1e-5, 2.5, 4000, Score{8, 6, 2, 1, Matches{4, 2, 1}}, true};
  CHECK(to_json_line(metrics) ==
        R"({"epoch": 3, "loss": 0.1, "learning_rate": 1e-05, "seconds": 2.5, )"
        R"("words_per_second": 4000.0, "dev": {"words": 8, "correct": 6, "accuracy": 0.75, )"
        R"("unseen_words": 2, "unseen_correct": 1, "unseen_accuracy": 0.5, "entities": )"
        R"({"support": 4, "guessed": 2, "correct": 1, "precision": 0.5, "recall": 0.25, )"
        R"("f1": 0.333333}}, "best": true})");
  for (const EpochMetrics& each : {metrics, first, EpochMetrics{.loss = 1.0 / 3}}) {
    CHECK(from_json_line(to_json_line(each)) == each);
  }
  CHECK(std::isnan(from_json_line(to_json_line({.loss = INFINITY})).loss));
  for (const char* damaged :
       {"", "[]", "{}", R"({"epoch": 1e300})", R"({"epoch": 1, "loss": "a"})"}) {
    CHECK_THROWS_AS(from_json_line(damaged), autodiff::FileError);
  }
}

TEST_CASE("an axis has a few round ticks") {
  CHECK(labels({0.12, 0.58, 1e-4}) == "0.1 0.2 0.3 0.4 0.5 0.6 ");
  CHECK(labels({94.31, 95.2, 0.01}) == "94.2 94.4 94.6 94.8 95.0 95.2 ");
  CHECK(labels({1, 1000, 1}) == "0 200 400 600 800 1000 ");
  CHECK(labels({1, 3, 1}) == "1 2 3 ");
  CHECK(labels({1, 1, 1}) == "0 1 ");
  CHECK(labels({100, 100, 0.01}) == "99 100 ");
  CHECK(labels({0, 0, 0.01}) == "0.00 0.01 ");
}

TEST_CASE("learning curves plot the loss, and any dev score with its best epoch") {
  const std::string svg = draw_learning_curves(std::vector{first, second}, "model");
  // Each falls from the top left corner of its plot to the bottom right.
  const std::string curve = "<polyline points='76.0,40.0 688.0,222.0 '/>";
  CHECK(svg.find(curve) < svg.rfind(curve));
  CHECK_THAT(svg, ContainsSubstring("Dev accuracy") &&
                      ContainsSubstring("best 50.00%, at epoch 1") &&
                      ContainsSubstring("class='best' cx='76.0' cy='40.0'"));

  const EpochMetrics with_entities{
      .epoch = 1, .dev = Score{8, 6, 0, 0, Matches{3, 1, 1}}, .best = true};
  CHECK_THAT(draw_learning_curves({&with_entities, 1}, ""),
             ContainsSubstring("Dev entity F1") && ContainsSubstring("best 50.00%"));

  const std::vector<EpochMetrics> flat{{.epoch = 1, .loss = NAN}, {.epoch = 2}, {.epoch = 3}};
  CHECK_THAT(draw_learning_curves(flat, ""),
             ContainsSubstring("points='382.0,222.0 688.0,222.0 '") && !ContainsSubstring("Dev"));
}

TEST_CASE("the title of learning curves stays text") {
  CHECK_THAT(draw_learning_curves({}, "<b>&é\x01\xFF"),
             ContainsSubstring(">&lt;b&gt;&amp;é\\x01\\xFF<") && !ContainsSubstring("<b>"));
}

TEST_CASE("the files of a resumed run hold all its epochs") {
  const Scratch folder;
  const std::string path = folder.holding(line_of(second));
  MetricsLog log({.metrics_path = path, .curves_path = folder / "curves", .title = "title"});
  CHECK(bytes_of(path) == line_of(second));
  log.resume({first});
  CHECK(bytes_of(path) == line_of(first));
  log.add(second);
  CHECK(bytes_of(path) == line_of(first) + line_of(second));
  CHECK(bytes_of(folder / "curves") == draw_learning_curves(log.epochs(), "title"));
  CHECK(folder.file_count() == 2);
}

TEST_CASE("a full disk leaves the last whole metrics, and one warning") {
  const Scratch folder;
  std::vector<std::string> warnings;
  MetricsLog log({.metrics_path = folder / "metrics",
                  .on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  log.add(first);
  {
    const autodiff::test::FileSizeLimit limit(line_of(first).size() + 5);
    log.add(second);
    log.add(second);
  }
  CHECK(bytes_of(folder / "metrics") == line_of(first));
  CHECK(warnings == std::vector{folder / "metrics: cannot write: File too large"});
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a pipe gets each new line of metrics once") {
  const Scratch folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const int reader = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  MetricsLog log({.metrics_path = folder / "pipe"});
  log.resume({first});
  log.add(second);
  log.add(second);
  std::string text(1000, '\0');
  text.resize(read(reader, text.data(), text.size()));
  close(reader);
  CHECK(text == line_of(second) + line_of(second));
}

TEST_CASE("metrics are refused a path that cannot be written, or that the run needs") {
  const Scratch folder;
  const auto start = [&](const std::string& metrics, const std::string& curves) {
    return MetricsLog(
        {folder / metrics, folder / curves, "", {"", folder.holding("data"), folder / "model"}});
  };
  CHECK_THROWS_WITH(start("no/such", "b"), ContainsSubstring("no/such: cannot write"));
  CHECK_THROWS_WITH(start("a", "."), ContainsSubstring("a folder"));
  for (const char* taken : {"bytes", "./model", "a"}) {
    CHECK_THROWS_WITH(start("a", taken), ContainsSubstring("also uses this file"));
  }
  CHECK(folder.file_count() == 1);
}

}  // namespace
}  // namespace tagger::test
