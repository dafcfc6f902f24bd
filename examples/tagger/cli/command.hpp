#pragma once

#include <memory>
#include <string_view>

#include "tagger/cli/flags.hpp"

namespace tagger {

enum class ExitStatus { success = 0, failure = 1, usage = 2, stopped = 3 };

/// One of the things that the program does. Results go to stdout, progress and errors to stderr.
class Command {
 public:
  virtual ~Command() = default;

  /// Binds the flags to the command's members. It is called for every command, so it does no work.
  virtual void add_flags(Flags& flags) = 0;

  /// Called once the flags are set, while they last. Throws UsageError if they do not go together.
  virtual void review(const Flags& /*flags*/) {}

  /// Called after that. A failure is an exception.
  virtual ExitStatus run() = 0;
};

/// Writes to stdout and flushes it. Throws FileError if that fails.
void print_result(std::string_view text);

// Each is in the file of its name.
std::unique_ptr<Command> train_command();
std::unique_ptr<Command> tag_command();
std::unique_ptr<Command> eval_command();
std::unique_ptr<Command> info_command();
std::unique_ptr<Command> import_spacy_command();

}  // namespace tagger
