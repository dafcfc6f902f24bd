#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tagger/model/network_spec.hpp"
#include "tagger/splitter/pair_counts.hpp"
#include "tagger/splitter/pieces.hpp"

namespace tagger {

/// What ends with a piece.
enum class Cut : std::uint8_t { nothing, token, sentence };
inline constexpr std::array<std::string_view, 3> cut_names{"nothing", "token", "sentence"};

/// What a splitter knows of text beside its network.
struct Orthography {
  Scripts unspaced;                   ///< Those in which tokens often end between two letters.
  bool has_spaces_in_tokens = false;  ///< If not, every space ends a token.
  PairCounts pairs = {};
};

/// All of a splitter but its weights. Its network tags pieces, and has two outputs: a Cut, and at
/// the end of a token the edit script that expands it (see expansion.hpp).
struct SplitterSpec {
  static constexpr const char* cuts = "cuts";
  static constexpr const char* expansions = "expansions";

  /// Of the names of its parameters and extras.
  static constexpr const char* prefix = "splitter-";

  /// Nothing if the model has no splitter. Throws ValueError.
  static std::optional<SplitterSpec> read(const autodiff::ModelFile& file);
  void write(autodiff::SaveOptions& file) const;

  NetworkSpec network;
  Orthography orthography = {};
};

}  // namespace tagger
