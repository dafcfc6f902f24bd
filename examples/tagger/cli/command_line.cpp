// The only file that includes CLI11, which is slow to compile. CLI11 sorts the arguments by flag
// and writes the help. The values are ours to read: it would take 010 as octal, and -1 as a huge
// number.

#include "tagger/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>

#include "autodiff/version.hpp"

namespace tagger {
namespace {

CLI::Option* declare(const Flag& flag, CLI::App& parser, Flags::Given& given) {
  const auto note = [&](const std::string& text) { given[flag.name] = text; };
  if (flag.is_switch) {
    const std::string opposite = flag.is_negatable ? ",!--no-" + flag.name.substr(2) : "";
    return parser.add_flag(flag.name + opposite, flag.help)->take_last()->each(note);
  }
  std::string help = flag.help;
  if (flag.is_required) help += " (required)";
  if (!flag.default_text.empty()) help += fmt::format(" (default: {})", flag.default_text);
  return parser.add_option_function<std::string>(flag.name, note, help)
      ->type_name(flag.is_positional() ? "" : flag.value_text);
}

/// Shows a switch as "--crf, --no-crf", without CLI11's note of the value that each stands for.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    if (is_positional) return option->get_name(true);
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    return fmt::format("{}", fmt::join(names, ", "));
  }
};

}  // namespace

Command* parse_command_line(const std::string& summary, std::span<const NamedCommand> commands,
                            int argc, const char* const* argv) {
  CLI::App program(summary, "autodiff-tagger");
  program.formatter(std::make_shared<HelpFormatter>());
  program.set_version_flag("--version",
                           fmt::format("autodiff-tagger {}.{}.{}", AUTODIFF_VERSION_MAJOR,
                                       AUTODIFF_VERSION_MINOR, AUTODIFF_VERSION_PATCH));
  program.require_subcommand(0, 1);  // so that a mistyped one is named in the error
  std::map<std::string, Flags> flags;
  std::vector<std::string> names;
  Flags::Given given;
  for (const auto& [name, command_summary, command] : commands) {
    names.push_back(name);
    command->add_flags(flags[name]);
    CLI::App& parser = *program.add_subcommand(name, command_summary);
    for (const Flag& flag : flags[name].all()) declare(flag, parser, given)->group(flag.group);
  }
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  for (const NamedCommand& named : commands) {
    if (!program.got_subcommand(named.name)) continue;
    flags[named.name].set(given);
    named.command->review(flags[named.name]);
    return named.command.get();
  }
  throw UsageError(fmt::format("a subcommand is required: {}", fmt::join(names, ", ")));
}

}  // namespace tagger
