#include "cli/commands.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "autodiff/core/runtime.hpp"
#include "text/printable.hpp"

namespace tagger {

autodiff::Device DeviceFlags::start(int local_rank) const {
  const auto device =
      name == "cuda"
          ? autodiff::Device::cuda(local_rank % std::max(autodiff::cuda_device_count(), 1))
          : autodiff::Device::parse(name);
  autodiff::set_cuda_options(cuda);
  autodiff::synchronize(device);
  return device;
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  fail_with_errno("<stdout>: cannot write");
}

void report_choice(const std::string& choice) {
  std::fprintf(stderr, "reading %s\n", printable(choice).c_str());
}

void report_lack_of_splitter(const TaggerModel& model, const std::string& path) {
  if (model.splitter()) return;
  std::fprintf(
      stderr,
      "note: %s has not learnt to split text, so Unicode's rules do; `train` learns it from "
      "a treebank that shows its spacing\n",
      printable(path).c_str());
}

InputOptions for_model(InputOptions options, const TaggerModel& model) {
  options.columns = model.columns();
  options.model = model.model_tags();
  options.tokenizer = &model.tokenizer();
  options.on_choice = report_choice;
  return options;
}

}  // namespace tagger
