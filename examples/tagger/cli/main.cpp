#include <csignal>
#include <cstdio>

#include "tagger/cli/command_line.hpp"

extern "C" [[gnu::weak]] int blas_thread_shutdown_();  // null in an OpenBLAS without threads

namespace tagger {
namespace {

ExitStatus run(int argc, char** argv) {
  const NamedCommand commands[] = {
      {"train", "Train a model on tagged text", train_command()},
      {"tag", "Tag CoNLL-U, a table, JSON Lines or plain text, and write it to stdout",
       tag_command()},
      {"eval", "Score a model on a tagged file", eval_command()},
      {"info", "Describe a model", info_command()},
      {"import-spacy", "Turn a spaCy pipeline's tagger into a model", import_spacy_command()},
  };
  Command* const chosen = parse_command_line(
      "Trains and runs taggers of parts of speech and entities.", commands, argc, argv);
  return chosen ? chosen->run() : ExitStatus::success;
}

ExitStatus run_and_report_errors(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const UsageError& error) {
    std::fprintf(stderr, "autodiff-tagger: %s\nRun with --help for more information.\n",
                 error.what());
    return ExitStatus::usage;
  } catch (const std::bad_alloc&) {
    std::fputs("autodiff-tagger: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "autodiff-tagger: %s\n", error.what());
  }
  return ExitStatus::failure;
}

}  // namespace
}  // namespace tagger

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // past a file size limit, report the failed write and clean up
  // OpenBLAS's threads, which get no work, would spin on our cores for a tenth of a second.
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
  return static_cast<int>(tagger::run_and_report_errors(argc, argv));
}
