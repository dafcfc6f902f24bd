#include "tagger/spacy/settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "text/fields.hpp"
#include "text/printable.hpp"

namespace tagger::spacy {
namespace {

using Json = nlohmann::json;
bool is_deeper_than(int depth, const Json& json) {
  const auto is_deep = [&](const Json& inner) { return is_deeper_than(depth - 1, inner); };
  return json.is_structured() && (depth == 0 || std::any_of(json.begin(), json.end(), is_deep));
}

/// Discarded if the text is not JSON, or is nested so deep that copying it could fill the stack.
Json parse_json(std::string_view text, bool may_throw = false) {
  Json json = Json::parse(text, nullptr, may_throw);
  if (is_deeper_than(Settings::max_depth, json)) json = Json::value_t::discarded;
  return json;
}

bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }

}  // namespace

std::string Setting::text() const {
  if (!is_text()) refuse("it should be a string");
  return parse_json(json);
}

std::uint64_t Setting::number() const {
  const Json value = parse_json(json);
  if (!value.is_number_unsigned()) refuse("it should be a whole number");
  return value;
}

std::vector<Setting> Setting::items() const {
  const Json list = parse_json(json);
  if (!list.is_array()) refuse("it should be a list");
  if (list.size() > max_items) refuse(fmt::format("the limit is {} items", max_items));
  std::vector<Setting> items;
  for (const Json& item : list) {
    items.push_back({place, fmt::format("{}[{}]", name, items.size()), item.dump()});
  }
  return items;
}

void Setting::refuse(std::string_view reason) const {
  fail<FileError>("{}: {} is {}; {}", place, name, shortened(json, 80), reason);
}

Settings Settings::read_config(LineReader lines) {
  Settings settings;
  settings.file_ = lines.name();
  std::string section;
  Entry* last = nullptr;
  std::size_t last_indent = 0;
  lines.for_each(max_bytes, [&](std::string_view whole) {
    const std::string_view line = trimmed(whole);
    if (line.empty() || line[0] == '#' || line[0] == ';') return;
    const std::size_t indent = whole.find(line[0]);
    if (last != nullptr && indent > last_indent) {
      last->text.append("\n").append(line);
      return;
    }
    last = nullptr;
    last_indent = indent;
    if (const std::size_t close = line.rfind(']'); line[0] == '[' && close != npos) {
      section = line.substr(1, close - 1);
      return;
    }
    const std::size_t equals = line.find_first_of("=:");
    if (section.empty() || equals == npos || equals == 0) {
      lines.fail("{} is neither a [section] nor a key = value in one", in_quotes(line));
    }
    const std::string_view key = trimmed(line.substr(0, equals));
    const std::string name = fmt::format("{}.{}", section, key);
    if (name.size() > max_name_bytes || std::ranges::any_of(name, is_control)) {
      lines.fail("the name {} has a control character, or over {} bytes", in_quotes(name),
                 max_name_bytes);
    }
    const auto [entry, is_new] = settings.entries_.try_emplace(
        name, Entry{std::string(trimmed(line.substr(equals + 1))), lines.line_number()});
    if (!is_new) {
      lines.fail("{} was set already, on line {}", in_quotes(key), entry->second.line);
    }
    last = &entry->second;
  });
  return settings;
}

Settings Settings::read_json(LineReader lines) {
  std::string text;
  lines.for_each(max_bytes, [&](std::string_view line) { text.append(line).append("\n"); });
  if (!text.empty()) text.pop_back();
  Json object;
  try {
    object = parse_json(text, true);
  } catch (const Json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    lines.fail_at(1 + std::ranges::count(before, '\n'),
                  "not valid JSON; it is cut short or damaged");
  } catch (const Json::out_of_range&) {
    lines.fail_at(1, "a number in the file is too large");
  }
  if (!object.is_object()) {
    lines.fail_at(1, "not a JSON object, or one nested more than {} deep", max_depth);
  }
  Settings settings;
  settings.file_ = lines.name();
  for (const auto& member : object.items())
    settings.entries_[member.key()] = {member.value().dump()};
  return settings;
}

// One look-up. It follows a limited number of references, which also ends any cycle.
class Settings::Search {
 public:
  explicit Search(const Settings& settings) : file_(settings.file_), entries_(settings.entries_) {}

  std::optional<Setting> find(const std::string& name) {
    // A start of the name may be an entry whose value holds the rest.
    for (std::size_t end = 0; end < name.size();) {
      end = std::min(name.find('.', end + 1), name.size());
      const auto entry = entries_.find(name.substr(0, end));
      if (entry != entries_.end()) return find_within(*entry, name.substr(end));
    }
    const auto first = entries_.lower_bound(name + '.');
    if (first == entries_.end() || !first->first.starts_with(name + '.')) return std::nullopt;
    return Setting{place_of(*first), name, "{...}"};
  }

 private:
  using Named = Entries::value_type;

  // `path` is empty, or the members to go down through, as in ".embed.width".
  std::optional<Setting> find_within(const Named& entry, const std::string& path) {
    const std::string& text = entry.second.text;
    if (text.starts_with("${") && text.find('}') == text.size() - 1) {
      const Setting target = follow(entry, text);
      return path.empty() ? target : find(target.name + path);
    }
    const std::string expanded = entry.second.line == 0 ? text : expand(entry);
    Json value = parse_json(expanded);
    if (value.is_discarded()) value = expanded;
    for (std::size_t dot = 0; dot < path.size();) {
      const std::size_t next = std::min(path.find('.', dot + 1), path.size());
      const auto member = value.find(path.substr(dot + 1, next - dot - 1));
      if (member == value.end()) return std::nullopt;
      value = Json(*member);
      dot = next;
    }
    return Setting{place_of(entry), entry.first + path, value.dump()};
  }

  // The entry's text, with the references inside it written out.
  std::string expand(const Named& entry) {
    std::string text;
    std::string_view rest = entry.second.text;
    while (true) {
      const std::size_t open = rest.find("${");
      const std::size_t close = rest.find('}', open);
      if (close == npos) return text.append(rest);
      const Setting target = follow(entry, rest.substr(open, close + 1 - open));
      text.append(rest.substr(0, open)).append(target.is_text() ? target.text() : target.json);
      if (text.size() > max_bytes) refuse(entry, "is too long once its references are written out");
      rest.remove_prefix(close + 1);
    }
  }

  Setting follow(const Named& from, std::string_view reference) {
    if (++followed_ > max_references) {
      refuse(from, fmt::format("refers to itself, or to more than {} values", max_references));
    }
    std::string name(reference.substr(2, reference.size() - 3));
    std::ranges::replace(name, ':', '.');
    const std::string neighbour = from.first.substr(0, from.first.rfind('.') + 1) + name;
    if (name.find('.') == npos && entries_.contains(neighbour)) name = neighbour;
    if (name.size() <= max_name_bytes) {
      if (std::optional<Setting> target = find(name)) return std::move(*target);
    }
    refuse(from, fmt::format("refers to {}, which is not set", in_quotes(name)));
  }

  [[nodiscard]] std::string place_of(const Named& entry) const {
    return entry.second.line == 0 ? file_ : fmt::format("{}:{}", file_, entry.second.line);
  }

  [[noreturn]] void refuse(const Named& entry, std::string_view cause) const {
    fail<FileError>("{}: {} {}", place_of(entry), entry.first, cause);
  }

  const std::string& file_;
  const Entries& entries_;
  int followed_ = 0;
};

std::optional<Setting> Settings::find(const std::string& name) const {
  return Search(*this).find(name);
}

Setting Settings::at(const std::string& name) const {
  if (std::optional<Setting> setting = find(name)) return std::move(*setting);
  fail<FileError>("{}: {} is missing", file_, name);
}

}  // namespace tagger::spacy
