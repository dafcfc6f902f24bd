#pragma once

#include <memory>
#include <span>
#include <string>

#include "tagger/cli/command.hpp"

namespace tagger {

struct NamedCommand {
  std::string name;
  std::string summary;
  std::unique_ptr<Command> command;
};

/// Sets the flags of the command that the arguments name, and returns it; null if they ask for
/// help, which has then been printed. Throws UsageError.
Command* parse_command_line(const std::string& summary, std::span<const NamedCommand> commands,
                            int argc, const char* const* argv);

}  // namespace tagger
