
#include <cstdio>
#include <set>

#include "cli/commands.hpp"
#include "report/scorecard_report.hpp"
#include "tagger/model/tagger_model.hpp"
#include "text/printable.hpp"

namespace tagger {
namespace {

// A score near 0 from the wrong column would otherwise pass for the model's fault.
void warn_of_unknown_tags(const Scorecard& card, const TaggerModel& model,
                          const std::string& file) {
  const std::set<std::string> known(model.tags().begin(), model.tags().end());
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
  const std::unique_ptr<SentenceReader> gold = open_sentences(path, for_model(input, model));
  const Scorecard card = score_file(model, *gold, confusions);
  warn_of_unknown_tags(card, model, gold->name());
  print_result(json ? json_report(card) : text_report(card));
  return ExitStatus::success;
}

}  // namespace tagger
