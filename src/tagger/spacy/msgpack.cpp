// Uses msgpack-cxx, as nlohmann-json refuses the binary and integer keys that spaCy writes.

#include "tagger/spacy/msgpack.hpp"

#include <array>
#include <msgpack/null_visitor.hpp>
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>
#include <span>

#include "tagger/common.hpp"

namespace tagger::spacy {
namespace {

namespace type = msgpack::type;

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): how msgpack's visitors work
/// A first pass that allocates nothing: unpacking would trust the sizes that containers claim.
struct Validator : msgpack::null_visitor {
  bool start_array(std::uint64_t size) {
    values += size;
    if (++depth <= MsgpackValue::max_depth) return true;
    fail<FileError>("the data is nested more than {} deep", MsgpackValue::max_depth);
  }
  bool start_map(std::uint64_t size) { return start_array(2 * size); }
  bool end_array() { return --depth, true; }
  bool end_map() { return end_array(); }
  void parse_error(std::size_t, std::size_t) {
    throw FileError("the data is not MessagePack; it is damaged");
  }

  std::size_t depth = 0;
  std::uint64_t values = 0;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

void require(const msgpack::object& object, type::object_type wanted) {
  if (object.type == wanted) return;
  const auto name = [](std::size_t kind) {  // by msgpack's numbers, the last being FLOAT32
    return std::array{"nil",           "a boolean",    "a whole number", "a negative number",
                      "a real number", "a string",     "a string",       "an array",
                      "a map",         "an extension", "a real number"}
        .at(kind);
  };
  fail<FileError>("there is {} where {} belongs", name(object.type), name(wanted));
}

template <class Container>
auto limited(const Container& container, std::string_view what) {
  if (container.size <= MsgpackValue::max_items) return std::span(container.ptr, container.size);
  fail<FileError>("{} has {} items; the limit is {}", what, container.size,
                  MsgpackValue::max_items);
}

}  // namespace

MsgpackValue MsgpackValue::parse(std::string_view bytes) {
  Validator validator;
  std::size_t end = 0;
  if (!msgpack::parse(bytes.data(), bytes.size(), end, validator)) {
    throw FileError("the data ends too soon; it is cut short or damaged");
  }
  if (end < bytes.size()) throw FileError("the data is not one MessagePack value; it is damaged");
  if (validator.values > max_values) {
    fail<FileError>("it has {} values; the limit is {}", validator.values, max_values);
  }
  const auto never_copy = [](type::object_type, std::size_t, void*) { return true; };
  const auto document = std::make_shared<msgpack::object_handle>(
      msgpack::unpack(bytes.data(), bytes.size(), never_copy));
  return {document, document->get()};
}

bool MsgpackValue::is_nil() const { return object_->is_nil(); }

bool MsgpackValue::is_number() const { return object_->type == type::POSITIVE_INTEGER; }

std::uint64_t MsgpackValue::number() const {
  require(*object_, type::POSITIVE_INTEGER);
  return object_->via.u64;
}

std::string_view MsgpackValue::bytes() const {
  if (object_->type == type::BIN) return {object_->via.bin.ptr, object_->via.bin.size};
  require(*object_, type::STR);
  return {object_->via.str.ptr, object_->via.str.size};
}

std::vector<MsgpackValue> MsgpackValue::items() const {
  require(*object_, type::ARRAY);
  std::vector<MsgpackValue> items;
  for (const auto& item : limited(object_->via.array, "an array")) items.push_back({object_, item});
  return items;
}

std::vector<std::pair<MsgpackValue, MsgpackValue>> MsgpackValue::entries() const {
  require(*object_, type::MAP);
  std::vector<std::pair<MsgpackValue, MsgpackValue>> entries;
  for (const auto& entry : limited(object_->via.map, "a map")) {
    entries.emplace_back(MsgpackValue(object_, entry.key), MsgpackValue(object_, entry.val));
  }
  return entries;
}

std::optional<MsgpackValue> MsgpackValue::find(std::string_view key) const {
  for (const auto& [name, value] : entries()) {
    const bool is_text = name.object_->type == type::STR || name.object_->type == type::BIN;
    if (is_text && name.bytes() == key) return value;
  }
  return std::nullopt;
}

MsgpackValue MsgpackValue::at(std::string_view key) const {
  if (const std::optional<MsgpackValue> value = find(key)) return *value;
  fail<FileError>("'{}' is missing", key);
}

}  // namespace tagger::spacy
