#include <fmt/core.h>

#include <cstdio>

#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/training/evaluate.hpp"

namespace tagger {
namespace {

struct EvalCommand : Command {
  void add_flags(Flags& flags) override {
    flags.path("--model", model_path, "A trained model").required().value_name("MODEL");
    flags.flag("--json", json, "Print one JSON object");
    device.add_to(flags);
    flags.path("FILE", path, "CoNLL-U with gold tags; - reads stdin").required();
  }

  ExitStatus run() override {
    const TaggerModel tagger = TaggerModel::load(model_path, device.start());
    const Corpus gold = Corpus::read(path, {tagger.column()});
    const Score score = Evaluation(tagger, gold).score();
    const std::string_view column = column_name(tagger.column());
    if (json) {
      fmt::print("{{\"words\": {}, \"correct\": {}, \"accuracy\": {:.6f}, \"column\": \"{}\"}}\n",
                 score.words, score.correct, score.accuracy(), column);
    } else {
      fmt::print("{} accuracy {:.2f}% ({} of {} words)\n", column, 100 * score.accuracy(),
                 score.correct, score.words);
    }
    if (std::fflush(stdout) != 0) throw autodiff::FileError("<stdout>: cannot write");
    return ExitStatus::success;
  }

  std::string model_path;
  DeviceFlags device;
  std::string path;
  bool json = false;
};

}  // namespace

std::unique_ptr<Command> eval_command() { return std::make_unique<EvalCommand>(); }

}  // namespace tagger
