#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tagger/model/features.hpp"

namespace tagger {

/// An embedding table, and the features of a word that pick its rows.
struct Table {
  enum class Lookup : std::uint8_t {
    vocabulary,  ///< Sums a row for each id that training saw often enough.
    hashed,      ///< Sums four rows for any id of its one feature.
    pretrained,  ///< Takes the frozen row of the first feature whose id it knows.
  };

  static constexpr Index max_width = 4096;  ///< Also the limit for any layer.

  /// The number of ids that a word has for this table.
  [[nodiscard]] Index columns() const;

  bool operator==(const Table&) const = default;

  std::vector<Feature> features;
  Lookup lookup = Lookup::vocabulary;
  Index width = 0;  ///< 0: the architecture's.
  Index rows = 0;   ///< This and `salt` apply only to a hashed table.
  std::uint32_t salt = 0;
};

/// From text such as "lower:96,suffix2+suffix3,shape@2500": each table's features, then its width
/// if it has its own, then its rows if it is hashed. Throws ValueError.
std::vector<Table> parse_tables(std::string_view text);
std::string to_string(const std::vector<Table>& tables);

enum class Encoder : std::uint8_t { cnn, lstm, gru, rnn, transformer, pretrained };
inline constexpr std::array<std::string_view, 6> encoder_names{"cnn", "lstm",        "gru",
                                                               "rnn", "transformer", "pretrained"};

/// Everything that fixes the network but its vocabularies and tags. A model file holds it, so a
/// model does not depend on what its preset means today.
struct Architecture {
  static constexpr Index max_pieces = 16;
  static constexpr Index max_depth = 64;
  static constexpr Index max_window = 16;

  [[nodiscard]] Index width_of(const Table& table) const {
    return table.width > 0 ? table.width : width;
  }
  [[nodiscard]] bool is_recurrent() const {
    return encoder == Encoder::lstm || encoder == Encoder::gru || encoder == Encoder::rnn;
  }

  [[nodiscard]] bool is_pretrained() const { return encoder == Encoder::pretrained; }

  /// Throws ValueError, naming the setting, if it is out of range or at odds with another.
  void check() const;

  /// The settings that apply to its encoder, as text under their flags' names.
  [[nodiscard]] std::map<std::string, std::string> settings() const;

  bool operator==(const Architecture&) const = default;

  std::vector<Table> tables = parse_tables("lower@5000,prefix1@1000,suffix3@2500,shape@2500");
  Normalization normalization = Normalization::nfc;
  Index width = 96;
  Index mix_pieces = 3;    ///< Pieces of the Maxout that mixes the tables' vectors.
  Index pieces = 3;        ///< Pieces of each Maxout in the CNN.
  Index convolutions = 0;  ///< Blocks of the CNN before an encoder of another kind.
  Encoder encoder = Encoder::cnn;
  Index depth = 4;
  Index window = 1;
  bool padded = false;  ///< As in spaCy, the CNN runs over rows of padding between sentences.
  Index hidden = 128;   ///< Units in a recurrent direction, or a transformer's feed-forward.
  Index heads = 1;
  bool residual = false;  ///< Each recurrent layer but the first adds to its input.
  double dropout = 0.1;
  double recurrent_dropout = 0;  ///< After each recurrent layer.
  bool crf = false;              ///< Whether the first output has one.
  bool plain_quotes = false;     ///< Whether words are seen through `to_plain`.
};

std::string to_json(const Architecture& architecture);

/// Throws ValueError if the text is not an architecture, or is one of absurd size.
Architecture architecture_from_json(const std::string& text);

}  // namespace tagger
