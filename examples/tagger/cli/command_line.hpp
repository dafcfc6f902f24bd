#pragma once

#include <optional>
#include <variant>

#include "cli/commands.hpp"

namespace tagger {

using Command = std::variant<TrainCommand, TagCommand, EvalCommand, InfoCommand, ImportSpacyCommand,
                             ImportTransformerCommand, QuantizeCommand>;

/// The command that the arguments name, with its flags set; nothing if they ask for the help or the
/// version, which has then been printed. Throws UsageError, or FileError for a config file that
/// cannot be opened.
std::optional<Command> parse_command_line(int argc, const char* const* argv);

}  // namespace tagger
