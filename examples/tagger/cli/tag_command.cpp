#include <filesystem>

#include "autodiff/core/runtime.hpp"
#include "tagger/cli/command.hpp"
#include "tagger/cli/device_flags.hpp"
#include "tagger/cli/tag_stream.hpp"

namespace tagger {
namespace {

struct TagCommand : Command {
  void add_flags(Flags& flags) override {
    flags.path("--model", model_path, "A trained model").required().value_name("MODEL");
    flags.whole_number("--batch-size", batch_size, 1, 1'000'000'000,
                       "Sentences to read before answering");
    device.add_to(flags);
    flags.path("FILE", path, "CoNLL-U; - or nothing reads stdin");
  }

  ExitStatus run() override {
    const TaggerModel tagger = TaggerModel::load(model_path, device.start());
    ConlluReader reader(path);
    ConlluWriter writer;
    const int batches_at_once = is_worth_reading_ahead() ? autodiff::threads() : 1;
    if (batches_at_once > 1) autodiff::set_threads(1);
    tag_stream(tagger, reader, writer, batch_size, batches_at_once);
    return ExitStatus::success;
  }

  // Nobody waits at the other end of a file, and with a batch for each thread even the reading and
  // writing overlap. But there must be enough batches to go round.
  [[nodiscard]] bool is_worth_reading_ahead() const {
    constexpr std::uintmax_t bytes_per_sentence = 1024;  // roughly, as in a treebank
    std::error_code not_a_file;
    const std::uintmax_t sentences =
        std::filesystem::file_size(path, not_a_file) / bytes_per_sentence;
    return path != "-" && !not_a_file && device.name == "cpu" &&
           static_cast<Index>(sentences) / batch_size >= 2 * autodiff::threads();
  }

  std::string model_path;
  DeviceFlags device;
  std::string path = "-";
  Index batch_size = 256;
};

}  // namespace

std::unique_ptr<Command> tag_command() { return std::make_unique<TagCommand>(); }

}  // namespace tagger
