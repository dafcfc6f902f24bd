#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "tagger/common.hpp"
#include "text/sentence.hpp"

namespace tagger {

/// The tags of a file as it is read, checked against what a model could hold. Spellings that differ
/// only in their Unicode normalisation are one tag, and so are those of one entity tag. Errors are
/// FileErrors.
class GoldTags {
 public:
  struct Tag {
    std::string_view name;  ///< In NFC. It lasts as long as the table.
    std::int64_t number;    ///< In the order in which they came; -1 for a word that has none.
    std::int64_t line;      ///< Where it first stands.
  };

  /// Entity tags take their spelling from `known`, a model's tags, where it has them.
  GoldTags(std::string file, Column column, std::span<const std::string> known = {});
  GoldTags(const GoldTags&) = delete;
  GoldTags& operator=(const GoldTags&) = delete;

  /// Whether any of its words has a tag. Every sentence of the file passes through here.
  bool is_tagged(const Sentence& sentence);

  /// Throws for one that is too long, or one too many. For FEATS, `no_tag` is a tag like any other.
  Tag add(const Sentence& sentence, std::size_t word);

  /// Among entity tags with no "O" anywhere, a word without a tag is outside. Only the end of the
  /// file tells, so both readings are followed for as long as this holds.
  [[nodiscard]] bool blanks_may_be_outside() const { return blanks_may_be_outside_; }

  /// The tag of such words, in that reading.
  [[nodiscard]] std::string_view outside() const { return outside_; }

  [[nodiscard]] bool has_any() const { return any_tags_; }

  /// At the end of the file: throws if no sentence was tagged, and says why that may be.
  void check_any() const;

  [[nodiscard]] const std::map<std::string, Tag>& sorted() const { return tags_; }

 private:
  std::string usual_spelling(std::string tag);
  [[noreturn]] void refuse(std::int64_t line, const std::string& cause) const;

  std::string file_;
  Column column_;
  std::map<std::string, Tag> tags_;
  std::map<std::string, Tag, std::less<>> spellings_;
  std::map<std::string, std::string> entity_spellings_;  // by what they mean
  std::string outside_;
  bool blanks_may_be_outside_;
  bool any_words_ = false;
  bool any_tags_ = false;
  std::optional<Column> other_column_;  // one that does have tags
  std::string other_key_;               // in MISC, that has entity tags
};

}  // namespace tagger
