#include "tagger/spacy/msgpack.hpp"

#include <fmt/core.h>

#include <array>

#include "autodiff/core/error.hpp"

namespace tagger::spacy {
namespace {

using autodiff::FileError;

enum class Kind : std::uint8_t {
  nil,
  boolean,
  number,
  negative,
  real,
  bytes,
  extension,
  array,
  map
};

std::string_view describe(Kind kind) {
  constexpr std::array names{"nil",           "a boolean", "a whole number", "a negative number",
                             "a real number", "a string",  "an extension",   "an array",
                             "a map"};
  return names[static_cast<std::size_t>(kind)];
}

struct Head {
  Kind kind;
  std::uint64_t value = 0;  // the number itself, or a count of bytes, items or entries
};

std::string_view take(std::string_view& rest, std::uint64_t size) {
  if (size > rest.size()) throw FileError("the data ends too soon; it is cut short or damaged");
  const std::string_view start = rest.substr(0, size);
  rest.remove_prefix(size);
  return start;
}

std::uint64_t take_big_endian(std::string_view& rest, std::uint64_t size) {
  std::uint64_t value = 0;
  for (const char byte : take(rest, size)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

Head take_head(std::string_view& rest) {
  const std::uint64_t code = take_big_endian(rest, 1);
  // The codes of a family run on from its `first`, each with a field twice as wide as the last.
  const auto field = [&](std::uint64_t first, std::uint64_t first_size) {
    return take_big_endian(rest, first_size << (code - first));
  };
  if (code <= 0x7F) return {Kind::number, code};
  if (code <= 0x8F) return {Kind::map, code - 0x80};
  if (code <= 0x9F) return {Kind::array, code - 0x90};
  if (code <= 0xBF) return {Kind::bytes, code - 0xA0};
  if (code == 0xC0) return {Kind::nil};
  if (code == 0xC1) throw FileError("the data is not MessagePack; it is damaged");
  if (code <= 0xC3) return {Kind::boolean};
  if (code <= 0xC6) return {Kind::bytes, field(0xC4, 1)};
  if (code <= 0xC9) return {Kind::extension, 1 + field(0xC7, 1)};
  if (code <= 0xCB) return {Kind::real, field(0xCA, 4)};
  if (code <= 0xCF) return {Kind::number, field(0xCC, 1)};
  if (code <= 0xD3) {
    const bool is_negative = !rest.empty() && static_cast<unsigned char>(rest[0]) > 0x7F;
    return {is_negative ? Kind::negative : Kind::number, field(0xD0, 1)};
  }
  if (code <= 0xD8) return {Kind::extension, 1 + (std::uint64_t{1} << (code - 0xD4))};
  if (code <= 0xDB) return {Kind::bytes, field(0xD9, 1)};
  if (code <= 0xDD) return {Kind::array, field(0xDC, 2)};
  if (code <= 0xDF) return {Kind::map, field(0xDE, 2)};
  return {Kind::negative};
}

std::string_view take_value(std::string_view& rest, int depth = 0) {
  if (depth > Packed::max_depth) {
    throw FileError(fmt::format("the data is nested more than {} deep", Packed::max_depth));
  }
  const std::string_view start = rest;
  const auto [kind, count] = take_head(rest);
  if (kind == Kind::bytes || kind == Kind::extension) take(rest, count);
  const std::uint64_t inner = kind == Kind::array ? count : kind == Kind::map ? 2 * count : 0;
  for (std::uint64_t i = 0; i < inner; ++i) take_value(rest, depth + 1);
  return start.substr(0, start.size() - rest.size());
}

Kind kind_of(std::string_view encoded) { return take_head(encoded).kind; }

std::uint64_t take_head_of(Kind wanted, std::string_view& rest) {
  const auto [kind, value] = take_head(rest);
  if (kind != wanted) {
    throw FileError(fmt::format("there is {} where {} belongs", describe(kind), describe(wanted)));
  }
  if ((kind == Kind::array || kind == Kind::map) && value > Packed::max_items) {
    throw FileError(
        fmt::format("{} has {} items; the limit is {}", describe(kind), value, Packed::max_items));
  }
  return value;
}

}  // namespace

Packed Packed::parse(std::string_view bytes) {
  const Packed value(take_value(bytes));
  if (!bytes.empty()) throw FileError("the data is not one MessagePack value; it is damaged");
  return value;
}

bool Packed::is_nil() const { return kind_of(encoded_) == Kind::nil; }

bool Packed::is_number() const { return kind_of(encoded_) == Kind::number; }

std::uint64_t Packed::number() const {
  std::string_view rest = encoded_;
  return take_head_of(Kind::number, rest);
}

std::string_view Packed::bytes() const {
  std::string_view rest = encoded_;
  take_head_of(Kind::bytes, rest);
  return rest;
}

std::vector<Packed> Packed::items() const {
  std::string_view rest = encoded_;
  std::vector<Packed> items;
  items.reserve(take_head_of(Kind::array, rest));
  while (!rest.empty()) items.push_back(Packed(take_value(rest)));
  return items;
}

std::vector<std::pair<Packed, Packed>> Packed::entries() const {
  std::string_view rest = encoded_;
  std::vector<std::pair<Packed, Packed>> entries;
  entries.reserve(take_head_of(Kind::map, rest));
  while (!rest.empty()) {
    const Packed key(take_value(rest));
    entries.emplace_back(key, Packed(take_value(rest)));
  }
  return entries;
}

std::optional<Packed> Packed::find(std::string_view key) const {
  for (const auto& [name, value] : entries()) {
    if (kind_of(name.encoded_) == Kind::bytes && name.bytes() == key) return value;
  }
  return std::nullopt;
}

Packed Packed::at(std::string_view key) const {
  if (const std::optional<Packed> value = find(key)) return *value;
  throw FileError(fmt::format("'{}' is missing", key));
}

}  // namespace tagger::spacy
