#pragma once

// Kinds of flag, added to a CLI11 subcommand. A `target` may be a std::optional, and its present
// value is the default. CLI11 sets the given flags in the order in which they were added, so a
// later one may adjust what an earlier one set.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "tagger/common.hpp"
#include "text/cells.hpp"
#include "text/fields.hpp"
#include "text/printable.hpp"
#include "text/sentence.hpp"

namespace tagger::flags {

/// A decimal number in [least, most]. CLI11's own parser would read 010 as octal, and -1 as a huge
/// number. This and the other parsers throw ValueError.
template <class T>
T parse_within(std::string_view text, std::type_identity_t<T> least, std::type_identity_t<T> most) {
  if (const auto value = parse_as<T>(text); value >= least && value <= most) return *value;
  fail<ValueError>("{} is not a {}number from {} to {}", in_quotes(text),
                   std::is_integral_v<T> ? "whole " : "", least, most);
}

inline bool parse_bool(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  throw ValueError(in_quotes(text) + " is neither true nor false");
}

/// One row of CSV.
inline std::vector<std::string> parse_labels(const std::string& list) {
  Cells cells;
  const Cells::Quoting quoting = cells.split_quoted(list, ',');
  if (quoting == Cells::Quoting::open || quoting == Cells::Quoting::broken) {
    throw ValueError("a quoted name is not closed");
  }
  std::vector<std::string> labels;
  for (const Cell& cell : cells) {
    if (!fits_in_field(cell.value))
      throw ValueError("a name is empty, or holds a tab or a line break");
    labels.emplace_back(cell.value);
  }
  return labels;
}

/// A key of CoNLL-U's MISC column, with or without its "=".
inline std::string parse_misc_key(std::string key) {
  if (key.ends_with('=')) key.pop_back();
  if (!fits_in_field(key) || key.find_first_of("=| ") != std::string::npos) {
    throw ValueError(in_quotes(key) + " cannot be a key in MISC");
  }
  return key;
}

/// Takes the text that the user gave, and throws ValueError if that is invalid.
using Setter = std::function<void(const std::string&)>;

/// A Setter's error, with its flag.
struct BadValue : std::runtime_error {
  BadValue(std::string name, const char* cause) : runtime_error(cause), flag(std::move(name)) {}
  std::string flag;
};

inline Setter checked(CLI::App& app, const std::string& name, const Setter& set) {
  return [&app, name, set](const std::string& text) {
    // --help and an unknown argument are reported first.
    if (app.get_help_ptr()->count() > 0 || app.remaining_size() > 0) return;
    try {
      set(text);
    } catch (const ValueError& error) {
      throw BadValue(name, error.what());
    }
  };
}

/// An option ("--epochs") or a positional argument ("FILE"). The help calls its value `value_name`.
inline CLI::Option* option(CLI::App& app, const std::string& name, const std::string& value_name,
                           const Setter& set, const std::string& help) {
  return app.add_option_function<std::string>(name, checked(app, name, set), help)
      ->type_name(name.starts_with('-') ? value_name : "");
}

inline CLI::Option* text(CLI::App& app, const std::string& name, std::string& target,
                         const std::string& help) {
  return option(
             app, name, "NAME", [&target](const std::string& value) { target = value; }, help)
      ->default_str(target);
}

/// Refuses an empty path, which is usually a shell variable that was not set.
inline CLI::Option* path(CLI::App& app, const std::string& name, std::string& target,
                         const std::string& help, const std::string& value_name = "FILE") {
  const auto set = [&target](const std::string& value) {
    if (value.empty()) throw ValueError("the path is empty");
    target = value;
  };
  return option(app, name, value_name, set, help);
}

/// The same for one or more, which may also be given by repeating the flag.
inline CLI::Option* paths(CLI::App& app, const std::string& name, std::vector<std::string>& target,
                          const std::string& help) {
  const Setter add = checked(app, name, [&target](const std::string& value) {
    if (value.empty()) throw ValueError("the path is empty");
    if (value == "-" && std::ranges::count(target, value) > 0)
      throw ValueError("stdin is given twice");
    target.push_back(value);
  });
  const auto add_all = [add](const CLI::results_t& values) {
    std::ranges::for_each(values, add);
    return true;
  };
  return app.add_option(name, add_all, help)
      ->expected(1, -1)
      ->allow_extra_args()
      ->type_name(name.starts_with('-') ? "FILE..." : "");
}

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

template <class T>
CLI::Option* choice(CLI::App& app, const std::string& name, T& target,
                    const Choices<std::type_identity_t<T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  std::string current;
  for (const auto& [choice_name, value] : choices) {
    names.push_back(choice_name);
    if (value == target) current = choice_name;
  }
  const auto set = [&target, choices, names](const std::string& value) {
    const auto found = std::ranges::find(names, value);
    if (found == names.end()) {
      fail<ValueError>("{} is not one of {}", in_quotes(value), fmt::join(names, ", "));
    }
    target = choices[found - names.begin()].second;
  };
  return option(app, name, fmt::format("{}", fmt::join(names, "|")), set, help)
      ->default_str(current);
}

template <class T>
CLI::Option* whole_number(CLI::App& app, const std::string& name, T& target, std::uint64_t least,
                          std::uint64_t most, const std::string& help) {
  const auto set = [&target, least, most](const std::string& value) {
    target = static_cast<T>(parse_within<std::uint64_t>(value, least, most));
  };
  return option(app, name, "N", set, help)->default_str(std::to_string(target));
}

inline CLI::Option* real_number(CLI::App& app, const std::string& name, double& target,
                                double least, double most, const std::string& help) {
  const auto set = [&target, least, most](const std::string& value) {
    target = parse_within<double>(value, least, most);
  };
  return option(app, name, "X", set, help)->default_str(fmt::format("{:g}", target));
}

/// A switch. `names` may add its opposite, as in "--crf,!--no-crf".
template <class T>
CLI::Option* boolean(CLI::App& app, const std::string& names, T& target, const std::string& help) {
  const auto set = [&target](const std::string& value) { target = parse_bool(value); };
  return app.add_flag(names, help)->each(checked(app, names.substr(0, names.find(',')), set));
}

}  // namespace tagger::flags
