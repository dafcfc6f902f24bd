#include "tagger/metrics/epoch_metrics.hpp"

#include <limits>

#include "tagger/scoring/score_json.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

double real(const Json& value) {
  return value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
}

// The limit keeps sums of counts from overflowing.
std::int64_t count(const Json& value) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 53;
  if (value.is_number_unsigned() && value.get<std::uint64_t>() <= limit) return value;
  throw FileError("an epoch's metrics hold a count that is not one");
}

Score read_score(const Json& object) {
  Score score{.words = count(object.at("words")), .correct = count(object.at("correct"))};
  if (object.contains("unseen_words")) {
    score.unseen_words = count(object.at("unseen_words"));
    score.unseen_correct = count(object.at("unseen_correct"));
  }
  if (const auto entities = object.find("entities"); entities != object.end()) {
    score.entities = {.gold = count(entities->at("support")),
                      .guessed = count(entities->at("guessed")),
                      .correct = count(entities->at("correct"))};
  }
  return score;
}

}  // namespace

std::string to_json_line(const EpochMetrics& metrics) {
  Json line{{"epoch", metrics.epoch},
            {"loss", metrics.loss},
            {"learning_rate", metrics.learning_rate},
            {"seconds", metrics.seconds},
            {"words_per_second", metrics.words_per_second}};
  if (metrics.dev) line["dev"] = score_json(*metrics.dev, metrics.dev->unseen_words > 0);
  for (const auto& [column, score] : metrics.dev_columns) {
    line["dev"]["columns"][std::string(column_name(column))] =
        score_json(score, score.unseen_words > 0);
  }
  line["best"] = metrics.best;
  return json_line(line);
}

EpochMetrics from_json_line(std::string_view line) {
  try {
    const Json object = Json::parse(line);
    EpochMetrics metrics{.epoch = count(object.at("epoch")),
                         .loss = real(object.at("loss")),
                         .learning_rate = real(object.at("learning_rate")),
                         .seconds = real(object.at("seconds")),
                         .words_per_second = real(object.at("words_per_second")),
                         .best = object.at("best").get<bool>()};
    if (!object.contains("dev")) return metrics;
    metrics.dev = read_score(object.at("dev"));
    const Json columns = object.at("dev").value("columns", Json::object());
    for (const Column column : all_columns) {
      const auto score = columns.find(column_name(column));
      if (score != columns.end()) metrics.dev_columns[column] = read_score(*score);
    }
    return metrics;
  } catch (const Json::exception&) {
    throw FileError(in_quotes(line) + " is not the metrics of an epoch");
  }
}

}  // namespace tagger
