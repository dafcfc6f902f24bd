#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "autodiff/io/save.hpp"
#include "tagger/model/vocabulary.hpp"
#include "text/tokenizer.hpp"

namespace tagger {

/// How often the training data has two neighbouring pieces in one token, and how often in two. It
/// is the splitter's dictionary, and costs the network a few rows where a row for each pair would
/// cost it thousands.
class PairCounts {
 public:
  struct Counts {
    std::uint64_t joined = 0;
    std::uint64_t parted = 0;
  };

  /// The id of each piece with the next: their letters but for case, and whether a space is
  /// between.
  static std::vector<std::uint64_t> ids(std::string_view text, std::span<const Span> pieces);

  /// Counts as the network sees them: 0 for none, or else a class by their sum and their ratio.
  static std::uint8_t pairing(Counts counts);

  /// Throws ValueError.
  static PairCounts read(const autodiff::ModelFile& file, const std::string& name);
  void write(autodiff::SaveOptions& file, const std::string& name) const;

  void add(std::uint64_t id, bool is_joined);
  [[nodiscard]] Counts find(std::uint64_t id) const;

 private:
  Vocabulary ids_;
  std::vector<std::uint64_t> counts_;  // joined and parted, for each id
};

}  // namespace tagger
