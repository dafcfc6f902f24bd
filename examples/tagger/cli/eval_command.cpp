#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/cli/input_flags.hpp"
#include "tagger/model/tagger_model.hpp"
#include "tagger/scoring/scorecard_report.hpp"

namespace tagger {
namespace {

struct EvalCommand final : Command {
  void add_flags(Flags& flags) override {
    flags.path("--model", model_path, "A trained model").required().value_name("MODEL");
    flags.flag("--json", json, "Print one JSON object");
    flags.whole_number("--confusions", confusions, 0, 1'000'000'000,
                       "How many of the commonest confusions to list");
    add_tagged_input_flags(flags, input);
    device.add_to(flags);
    flags.path("FILE", path, "CoNLL-U or columns, with gold tags; - reads stdin").required();
  }

  ExitStatus run() override {
    const TaggerModel model = TaggerModel::load(model_path, device.start());
    const Scorecard card = score_file(model, *open_sentences(path, input), confusions);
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
