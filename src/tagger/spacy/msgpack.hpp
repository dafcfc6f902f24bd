#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <msgpack/object_fwd_decl.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace tagger::spacy {

/// A MessagePack value with checked accessors. Its strings are views of the parsed bytes, which
/// must outlive it. Errors are FileErrors that give the cause; the caller adds the file.
class MsgpackValue {
 public:
  static constexpr std::size_t max_depth = 32;
  static constexpr std::size_t max_items = std::size_t{1} << 21;   ///< In items() or entries().
  static constexpr std::size_t max_values = std::size_t{1} << 25;  ///< In all containers together.

  /// The bytes must be exactly one value.
  static MsgpackValue parse(std::string_view bytes);

  [[nodiscard]] bool is_nil() const;
  [[nodiscard]] bool is_number() const;

  /// A whole number that is not negative.
  [[nodiscard]] std::uint64_t number() const;

  /// The contents of a string or of binary data.
  [[nodiscard]] std::string_view bytes() const;

  /// The items of an array.
  [[nodiscard]] std::vector<MsgpackValue> items() const;

  /// The keys and values of a map.
  [[nodiscard]] std::vector<std::pair<MsgpackValue, MsgpackValue>> entries() const;

  /// A map's value for a key, which may be stored as a string or as binary data.
  [[nodiscard]] std::optional<MsgpackValue> find(std::string_view key) const;
  [[nodiscard]] MsgpackValue at(std::string_view key) const;

 private:
  template <class Owner>
  MsgpackValue(const std::shared_ptr<Owner>& owner, const msgpack::object& object)
      : object_(owner, &object) {}

  std::shared_ptr<const msgpack::object> object_;  // keeps the whole document alive
};

}  // namespace tagger::spacy
