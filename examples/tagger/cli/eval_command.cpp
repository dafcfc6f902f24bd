#include <cstdio>
#include <set>

#include "cli/commands.hpp"
#include "report/raw_report.hpp"
#include "report/scorecard_report.hpp"
#include "tagger/tagger_model.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

// A score near 0 from the wrong column would otherwise pass for the model's fault.
void warn_of_unknown_tags(const Scorecard& card, const TaggerModel& model,
                          const std::string& file) {
  const std::vector<std::string>& tags =
      model.network().spec().output(column_name(card.column))->tags;
  const std::set<std::string> known(tags.begin(), tags.end());
  std::int64_t words = 0;
  std::string_view example;
  for (const auto& [tag, matches] : card.tags) {
    if (known.contains(tag)) continue;
    words += matches.gold;
    example = tag;
  }
  if (2 * words <= card.score.words) return;
  const std::string cause = fmt::format("{} of {} words have tags that the model lacks, such as {}",
                                        words, card.score.words, in_quotes(example));
  std::fprintf(stderr, "warning: %s: %s; is the column right?\n", file.c_str(), cause.c_str());
}

}  // namespace

ExitStatus EvalCommand::run() const {
  const TaggerModel model = TaggerModel::load(model_path, device.start());
  if (int8) model.quantize();
  const InputOptions options = for_model(input, model);
  if (raw) {
    report_lack_of_splitter(model, model_path);
    RawScore score;
    for (const std::string& path : paths)
      add_raw_score(model, *open_sentences(path, options), score);
    print_result(json ? json_report(score) : text_report(score));
    return ExitStatus::success;
  }
  FileScorer scorer(model);
  std::string names;
  for (const std::string& path : paths) {
    const std::unique_ptr<SentenceReader> gold = open_sentences(path, options);
    scorer.add(*gold);
    names += (names.empty() ? "" : ", ") + gold->name();
  }
  const std::vector<Scorecard> cards = scorer.scorecards(confusions);
  for (const Scorecard& card : cards) warn_of_unknown_tags(card, model, names);
  print_result(json ? json_report(cards) : text_report(cards));
  return ExitStatus::success;
}

}  // namespace tagger
