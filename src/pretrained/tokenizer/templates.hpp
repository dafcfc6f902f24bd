#pragma once

#include <span>
#include <vector>

#include "autodiff/pretrained.hpp"
#include "pretrained/json.hpp"

namespace autodiff::pretrained {

/// Where the special pieces go, around one text or a pair.
class Templates {
 public:
  /// From the file's "post_processor".
  explicit Templates(const Json& json);

  /// Joins one or two texts, of which only the ids and words are read.
  [[nodiscard]] Encoding join(std::span<const Encoding> texts, const EncodeOptions& options) const;

  /// One more than the largest id.
  [[nodiscard]] Index size() const;

 private:
  struct Item {
    Index text;  // 0 or 1, or -1 for a special piece
    Index type;
    Index id = 0;
  };
  using Items = std::vector<Item>;

  void read(const Json& json);
  static Items read_items(const Json& json, const std::string& key, Index texts);

  Items single_{{0, 0}};
  Items pair_{{0, 0}, {1, 1}};
};

}  // namespace autodiff::pretrained
