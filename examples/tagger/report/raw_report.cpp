#include "report/raw_report.hpp"

#include "report/text_table.hpp"
#include "tagger/scoring/score_json.hpp"
#include "text/fields.hpp"

namespace tagger {
namespace {

std::vector<std::pair<std::string, Matches>> rows_of(const RawScore& score) {
  constexpr PerColumn<const char*> names{"UPOS", "XPOS", "UFeats", "Lemmas", "Entities"};
  std::vector<std::pair<std::string, Matches>> rows{
      {"Tokens", score.tokens}, {"Sentences", score.sentences}, {"Words", score.words}};
  for (const auto& [column, matches] : score.columns)
    rows.emplace_back(names[index_of(column)], matches);
  return rows;
}

}  // namespace

std::string text_report(const RawScore& score) {
  using enum Align;
  TextRows table{{"From raw text", "Support", "Precision", "Recall", "F1"}};
  for (const auto& [name, matches] : rows_of(score)) {
    table.push_back({name, std::to_string(matches.gold), percent(matches.precision()),
                     percent(matches.recall()), percent(matches.f1())});
  }
  return text_table({left, right, right, right, right}, table);
}

std::string json_report(const RawScore& score) {
  Json report;
  for (const auto& [name, matches] : rows_of(score)) report[ascii_lower(name)] = matches;
  return json_line(report) + '\n';
}

}  // namespace tagger
