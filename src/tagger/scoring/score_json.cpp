#include "tagger/scoring/score_json.hpp"

#include <cmath>

#include "text/printable.hpp"

namespace tagger {
namespace {

Json six_decimals(double share) { return std::round(share * 1e6) / 1e6; }

}  // namespace

std::string json_line(const Json& json) {
  std::string line;
  for (const char byte : json.dump(0, ' ', false, Json::error_handler_t::replace)) {
    if (byte == '\n') {
      line += line.ends_with(',') ? " " : "";
    } else {
      line += byte == '\x7F' ? "\\u007F" : std::string_view(&byte, 1);
    }
  }
  return printable(line);  // beyond ASCII, its escapes are JSON's
}

void to_json(Json& json, const Matches& matches) {
  json = {{"support", matches.gold},
          {"guessed", matches.guessed},
          {"correct", matches.correct},
          {"precision", six_decimals(matches.precision())},
          {"recall", six_decimals(matches.recall())},
          {"f1", six_decimals(matches.f1())}};
}

Json score_json(const Score& score, bool with_unseen) {
  Json json{{"words", score.words},
            {"correct", score.correct},
            {"accuracy", six_decimals(score.accuracy())}};
  if (with_unseen) {
    json["unseen_words"] = score.unseen_words;
    json["unseen_correct"] = score.unseen_correct;
    json["unseen_accuracy"] =
        score.unseen_words > 0 ? six_decimals(score.unseen_accuracy()) : Json();
  }
  if (score.entities) json["entities"] = *score.entities;
  return json;
}

}  // namespace tagger
