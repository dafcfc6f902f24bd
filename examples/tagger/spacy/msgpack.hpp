#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace tagger::spacy {

/// A view of one MessagePack value, whose bytes must outlive it. Nothing is copied, and containers
/// are opened only on request. (nlohmann's reader refuses the binary and integer keys that spaCy
/// writes.) Errors are FileErrors that give the cause; the caller knows the place.
class Packed {
 public:
  static constexpr int max_depth = 32;
  static constexpr std::size_t max_items = std::size_t{1}
                                           << 21;  ///< Of a container that is opened.

  /// Checks that the bytes are one whole value.
  static Packed parse(std::string_view bytes);

  [[nodiscard]] bool is_nil() const;
  [[nodiscard]] bool is_number() const;

  /// A whole number that is not negative.
  [[nodiscard]] std::uint64_t number() const;

  /// Of a string or of binary data.
  [[nodiscard]] std::string_view bytes() const;

  /// Of an array.
  [[nodiscard]] std::vector<Packed> items() const;

  /// Of a map.
  [[nodiscard]] std::vector<std::pair<Packed, Packed>> entries() const;

  /// A map's value for a key, which may be stored as a string or as binary data.
  [[nodiscard]] std::optional<Packed> find(std::string_view key) const;
  [[nodiscard]] Packed at(std::string_view key) const;

 private:
  explicit Packed(std::string_view encoded) : encoded_(encoded) {}

  std::string_view encoded_;
};

}  // namespace tagger::spacy
