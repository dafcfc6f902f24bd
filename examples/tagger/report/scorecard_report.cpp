#include "report/scorecard_report.hpp"

#include <fmt/format.h>

#include "report/text_table.hpp"
#include "tagger/scoring/score_json.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

using enum Align;

// One overlong tag would widen every row.
std::string tag_cell(std::string_view tag) { return shortened(tag, 80); }

std::string headlines(const Scorecard& card) {
  const Score& score = card.score;
  std::string text = fmt::format("{} accuracy {} ({} of {} words)\n", column_name(card.column),
                                 percent(score.accuracy()), score.correct, score.words);
  if (score.unseen_words > 0) {
    text += fmt::format("on unseen words {} ({} of {})\n", percent(score.unseen_accuracy()),
                        score.unseen_correct, score.unseen_words);
  } else if (card.knows_unseen) {
    text += "no unseen words\n";
  }
  if (const auto& entities = score.entities) {
    text += fmt::format("entity F1 {}, precision {} ({} of {}), recall {} ({} of {})\n",
                        percent(entities->f1()), percent(entities->precision()), entities->correct,
                        entities->guessed, percent(entities->recall()), entities->correct,
                        entities->gold);
  }
  return text;
}

std::string matches_table(const std::string& heading, const MatchesByName& rows) {
  if (rows.empty()) return {};
  TextRows table{{heading, "Support", "Precision", "Recall", "F1"}};
  for (const auto& [name, matches] : rows) {
    table.push_back({tag_cell(name), std::to_string(matches.gold),
                     matches.guessed > 0 ? percent(matches.precision()) : "-",
                     matches.gold > 0 ? percent(matches.recall()) : "-", percent(matches.f1())});
  }
  return '\n' + text_table({left, right, right, right, right}, table);
}

std::string confusions_table(const std::vector<Confusion>& confusions) {
  if (confusions.empty()) return {};
  TextRows table{{"Gold", "Guess", "Count", "Examples"}};
  for (const auto& [gold, guess, count, examples] : confusions) {
    table.push_back({tag_cell(gold), tag_cell(guess), std::to_string(count),
                     fmt::format("{}", fmt::join(examples, "  "))});
  }
  return '\n' + text_table({left, left, right, left}, table);
}

Json card_json(const Scorecard& card) {
  Json report = score_json(card.score, card.knows_unseen);
  report["column"] = column_name(card.column);
  if (card.score.entities) report["entity_types"] = card.entity_types;
  report["tags"] = card.tags;
  Json& confusions = report["confusions"] = Json::array();
  for (const auto& [gold, guess, count, examples] : card.confusions) {
    confusions.push_back(
        {{"gold", gold}, {"guess", guess}, {"count", count}, {"examples", examples}});
  }
  return report;
}

}  // namespace

std::string text_report(std::span<const Scorecard> cards) {
  std::string text;
  for (const Scorecard& card : cards) text += headlines(card);
  for (const Scorecard& card : cards) {
    // There are hundreds of sets of features, so only their confusions are shown.
    text += matches_table("Entity", card.entity_types) +
            (card.column == Column::feats ? "" : matches_table("Tag", card.tags)) +
            confusions_table(card.confusions);
  }
  return text;
}

std::string json_report(std::span<const Scorecard> cards) {
  Json report = card_json(cards.front());
  for (const Scorecard& card : cards) {
    if (cards.size() > 1)
      report["columns"][std::string(column_name(card.column))] = card_json(card);
  }
  return json_line(report) + '\n';
}

}  // namespace tagger
