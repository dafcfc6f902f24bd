#include <csignal>
#include <cstdio>

#include "cli/command_line.hpp"

extern "C" [[gnu::weak]] int blas_thread_shutdown_();  // null in an OpenBLAS without threads

namespace tagger {
namespace {

ExitStatus run_and_report_errors(int argc, char** argv) {
  try {
    std::optional<Command> command = parse_command_line(argc, argv);
    if (!command) return ExitStatus::success;
    return std::visit([](auto& chosen) { return chosen.run(); }, *command);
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
