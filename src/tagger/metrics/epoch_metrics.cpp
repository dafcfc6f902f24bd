#include "tagger/metrics/epoch_metrics.hpp"

#include <limits>
#include <nlohmann/json.hpp>

#include "tagger/scoring/score_json.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

using nlohmann::json;

double real(const json& value) {
  return value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
}

// The limit keeps sums of counts from overflowing.
std::int64_t count(const json& value) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 53;
  if (value.is_number_unsigned() && value.get<std::uint64_t>() <= limit) return value;
  throw FileError("an epoch's metrics hold a count that is not one");
}

Score read_score(const json& object) {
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
  JsonObject line;
  line.add("epoch", metrics.epoch)
      .add("loss", metrics.loss)
      .add("learning_rate", metrics.learning_rate)
      .add("seconds", metrics.seconds)
      .add("words_per_second", metrics.words_per_second);
  if (metrics.dev) line.add("dev", to_json(*metrics.dev, metrics.dev->unseen_words > 0));
  return line.add("best", metrics.best).text();
}

EpochMetrics from_json_line(std::string_view line) {
  try {
    const json object = json::parse(line);
    EpochMetrics metrics{.epoch = count(object.at("epoch")),
                         .loss = real(object.at("loss")),
                         .learning_rate = real(object.at("learning_rate")),
                         .seconds = real(object.at("seconds")),
                         .words_per_second = real(object.at("words_per_second")),
                         .best = object.at("best").get<bool>()};
    if (object.contains("dev")) metrics.dev = read_score(object.at("dev"));
    return metrics;
  } catch (const json::exception&) {
    throw FileError(in_quotes(line) + " is not the metrics of an epoch");
  }
}

}  // namespace tagger
