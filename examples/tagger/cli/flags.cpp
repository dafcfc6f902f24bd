#include "tagger/cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "tagger/cli/config_file.hpp"
#include "tagger/text/printable.hpp"

namespace tagger {
namespace {

using autodiff::ValueError;

template <class T>
T parse_number(std::string_view text, T least, T most, std::string_view kind) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool in_range = value >= least && value <= most;  // which NaN is not
  if (error == std::errc() && end == text.data() + text.size() && in_range) return value;
  throw ValueError(fmt::format("{} is not a {} from {} to {}", in_quotes(text), kind, least, most));
}

const std::string config_flag = "--config";

/// A flag's text, and what a message calls the place where it stands.
struct Setting {
  std::string text;
  std::string place;
};
using Settings = std::map<std::string, Setting>;

Settings settings_in_file(const std::string& path, const std::deque<Flag>& flags) {
  std::vector<std::string> names;
  for (const Flag& flag : flags) {
    if (!flag.is_positional() && flag.name != config_flag) names.push_back(flag.name.substr(2));
  }
  LineReader lines(path);
  Settings settings;
  try {
    for (const auto& [name, value] : read_config(lines, names)) {
      settings["--" + name] = {value.text,
                               fmt::format("{}:{}: {}", lines.name(), value.line, name)};
    }
  } catch (const autodiff::FileError& error) {
    throw UsageError(error.what());
  }
  return settings;
}

}  // namespace

std::uint64_t parse_whole_number(std::string_view text, std::uint64_t least, std::uint64_t most) {
  return parse_number(text, least, most, "whole number");
}

double parse_real_number(std::string_view text, double least, double most) {
  return parse_number(text, least, most, "number");
}

bool parse_truth(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  throw ValueError(in_quotes(text) + " is neither true nor false");
}

Flag& Flags::option(const std::string& name, Flag::Setter set, const std::string& help) {
  Flag& added = flags_.emplace_back();
  added.name = name;
  added.help = help;
  added.group = group_;
  added.set = std::move(set);
  return added;
}

Flag& Flags::text(const std::string& name, std::string& target, const std::string& help) {
  const auto set = [&target](const std::string& text) { target = text; };
  return option(name, set, help).shown_default(target);
}

Flag& Flags::path(const std::string& name, std::string& target, const std::string& help) {
  const auto set = [&target](const std::string& text) {
    if (text.empty()) throw ValueError("the path is empty");
    target = text;
  };
  return option(name, set, help).value_name("FILE");
}

Flag& Flags::choice(const std::string& name, std::string& target, std::vector<std::string> names,
                    const std::string& help) {
  const auto set = [&target, names](std::size_t index) { target = names[index]; };
  return one_of(name, std::move(names), set, help).shown_default(target);
}

Flag& Flags::one_of(const std::string& name, std::vector<std::string> names,
                    std::function<void(std::size_t)> set, const std::string& help) {
  const std::string listed = fmt::format("{}", fmt::join(names, "|"));
  const auto look_up = [names = std::move(names), set = std::move(set)](const std::string& text) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) {
      throw ValueError(fmt::format("{} is not one of {}", in_quotes(text), fmt::join(names, ", ")));
    }
    set(found - names.begin());
  };
  return option(name, look_up, help).value_name(listed);
}

void Flags::allow_config_file() {
  path(config_flag, config_path_, "Read flags from lines of name = value; the command line wins");
}

void Flags::set(const Given& given) {
  Settings settings;
  if (const auto config = given.find(config_flag);
      config != given.end() && !config->second.empty()) {
    settings = settings_in_file(config->second, flags_);
  }
  for (const auto& [name, text] : given) settings[name] = {text, name};
  for (Flag& flag : flags_) {
    const auto found = settings.find(flag.name);
    if (found == settings.end()) {
      if (flag.is_required) throw UsageError(flag.name + " is required");
      continue;
    }
    flag.was_given = true;
    try {
      flag.set(found->second.text);
    } catch (const ValueError& error) {
      throw UsageError(fmt::format("{}: {}", found->second.place, error.what()));
    }
  }
}

bool Flags::was_given(std::string_view name) const {
  return std::ranges::any_of(flags_,
                             [&](auto& flag) { return flag.was_given && flag.name == name; });
}

std::string Flags::show_real(double number) { return fmt::format("{:g}", number); }

}  // namespace tagger
