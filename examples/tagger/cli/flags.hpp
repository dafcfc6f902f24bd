#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "autodiff/core/error.hpp"

namespace tagger {

/// A wrong command line. A command may throw one too, for flags that do not go together.
class UsageError : public autodiff::Error {
  using Error::Error;
};

/// An option ("--epochs"), a switch ("--json") or a positional argument ("FILE").
struct Flag {
  /// Takes the text that the user gave, and throws ValueError if that will not do.
  using Setter = std::function<void(const std::string&)>;

  Flag& required() { return is_required = true, *this; }

  /// What the help calls the value: "FILE", "N".
  Flag& value_name(std::string text) { return value_text = std::move(text), *this; }

  /// What the help gives as the default; nothing if this is empty.
  Flag& shown_default(std::string text) { return default_text = std::move(text), *this; }

  /// Gives the switch "--crf" the opposite "--no-crf".
  Flag& negatable() { return is_negatable = true, *this; }

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }

  std::string name;
  std::string help;
  std::string group;
  Setter set;
  std::string value_text = "TEXT";
  std::string default_text;
  bool is_switch = false;  ///< Its text is "true" or "false".
  bool is_negatable = false;
  bool is_required = false;
  bool was_given = false;
};

/// These throw ValueError. Numbers are decimal, and both ends of a range belong to it.
std::uint64_t parse_whole_number(std::string_view text, std::uint64_t least, std::uint64_t most);
double parse_real_number(std::string_view text, double least, double most);
bool parse_truth(std::string_view text);

/// The flags of one command. Each is bound to a `target`, which may be a std::optional. Its present
/// value is the default, and it must last as long as this. Those that the user gives are set once
/// each, in the order in which they were added, so a later one may adjust what an earlier one set.
class Flags {
 public:
  /// The help lists the flags that are added from now on under this title.
  void group(std::string title) { group_ = std::move(title); }

  /// The general case.
  Flag& option(const std::string& name, Flag::Setter set, const std::string& help);

  Flag& text(const std::string& name, std::string& target, const std::string& help);

  /// Refuses an empty one, which is usually a shell variable that was not set.
  Flag& path(const std::string& name, std::string& target, const std::string& help);

  Flag& choice(const std::string& name, std::string& target, std::vector<std::string> names,
               const std::string& help);

  /// A choice among values that have names, such as an enum's.
  template <class T>
  Flag& choice(const std::string& name, T& target,
               const std::vector<std::pair<std::string, std::type_identity_t<T>>>& values,
               const std::string& help) {
    std::vector<std::string> names;
    std::string current;
    for (const auto& [value_name, value] : values) {
      names.push_back(value_name);
      if (value == target) current = value_name;
    }
    const auto set = [&target, values](std::size_t index) { target = values[index].second; };
    return one_of(name, std::move(names), set, help).shown_default(current);
  }

  template <class T>
  Flag& whole_number(const std::string& name, T& target, std::uint64_t least, std::uint64_t most,
                     const std::string& help) {
    const auto set = [&target, least, most](const std::string& text) {
      assign(target, parse_whole_number(text, least, most));
    };
    return option(name, set, help).value_name("N").shown_default(show(target));
  }

  template <class T>
  Flag& real_number(const std::string& name, T& target, double least, double most,
                    const std::string& help) {
    const auto set = [&target, least, most](const std::string& text) {
      assign(target, parse_real_number(text, least, most));
    };
    return option(name, set, help).value_name("X").shown_default(show(target));
  }

  /// A switch, which takes no value.
  template <class T>
  Flag& flag(const std::string& name, T& target, const std::string& help) {
    const auto set = [&target](const std::string& text) { target = parse_truth(text); };
    Flag& added = option(name, set, help);
    added.is_switch = true;
    return added;
  }

  /// Adds --config FILE, from which the others may be set too: see config_file.hpp.
  void allow_config_file();

  [[nodiscard]] const std::deque<Flag>& all() const { return flags_; }

  /// The text of each flag that is on the command line, by its name.
  using Given = std::map<std::string, std::string>;

  /// Sets these, and any others that their config file has. Throws UsageError, or FileError if that
  /// file cannot be opened.
  void set(const Given& given);

  /// Whether that set the flag of this name.
  [[nodiscard]] bool was_given(std::string_view name) const;

  /// Empty if there was none.
  [[nodiscard]] const std::string& config_path() const { return config_path_; }

 private:
  Flag& one_of(const std::string& name, std::vector<std::string> names,
               std::function<void(std::size_t)> set, const std::string& help);

  template <class T>
  static void assign(T& target, auto number) {
    target = static_cast<T>(number);
  }
  template <class T>
  static void assign(std::optional<T>& target, auto number) {
    target = static_cast<T>(number);
  }

  static std::string show_real(double number);
  template <class T>
  static std::string show(const T& value) {
    if constexpr (std::is_integral_v<T>) return std::to_string(value);
    if constexpr (std::is_floating_point_v<T>) return show_real(value);
    return {};
  }

  std::deque<Flag> flags_;
  std::string config_path_;
  std::string group_ = "Options";
};

}  // namespace tagger
