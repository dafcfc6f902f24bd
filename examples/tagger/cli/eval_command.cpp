#include <fmt/core.h>

#include <cstdio>
#include <set>

#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/cli/input_flags.hpp"
#include "tagger/model/tagger_model.hpp"
#include "tagger/scoring/scorecard_report.hpp"
#include "tagger/text/printable.hpp"

namespace tagger {
namespace {

// A score near 0 from the wrong column would otherwise pass for the model's fault.
void warn_of_foreign_tags(const Scorecard& card, const TaggerModel& model,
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

struct EvalCommand final : Command {
  void add_flags(Flags& flags) override {
    flags.path("--model", model_path, "A trained model").required().value_name("MODEL");
    flags.flag("--json", json, "Print one JSON object");
    flags.whole_number("--confusions", confusions, 0, 1'000'000'000,
                       "How many of the commonest confusions to list");
    add_tagged_input_flags(flags, input);
    device.add_to(flags);
    flags.path("FILE", path, "CoNLL-U, a table or JSON Lines, with gold tags; - reads stdin")
        .required();
  }

  ExitStatus run() override {
    const TaggerModel model = TaggerModel::load(model_path, device.start());
    const std::unique_ptr<SentenceReader> gold = open_sentences(path, for_model(input, model));
    const Scorecard card = score_file(model, *gold, confusions);
    warn_of_foreign_tags(card, model, gold->name());
    print_result(json ? json_report(card) : text_report(card));
    return ExitStatus::success;
  }

  std::string model_path;
  std::string path;
  InputOptions input;
  DeviceFlags device;
  std::size_t confusions = 10;
  bool json = false;
};

}  // namespace

std::unique_ptr<Command> eval_command() { return std::make_unique<EvalCommand>(); }

}  // namespace tagger
