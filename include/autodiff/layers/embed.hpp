#pragma once

// Embeddings. Both layers take integer ids, (N) or (N, C), and have one parameter, "weight" (rows,
// out). Their dropout draws one mask over the output's columns for the whole batch.

#include <cstdint>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// The table of an Embed, and the ids that it reads.
struct EmbedOptions {
  Index rows = 0;      ///< The number of ids. Required.
  Index out = 0;       ///< The width of a row. Required.
  Index column = 0;    ///< The first column of the ids to read.
  Index columns = 1;   ///< How many columns to read. Their rows are summed, as a bag.
  double dropout = 0;  ///< In training, the rate at which output columns are dropped.
  Initializer init = init::uniform(-0.1, 0.1);  ///< For the table.
};

/// Looks up the row that each id names. A negative id gives zeros; one past the table is an error.
class Embed : public Model {
 public:
  explicit Embed(const EmbedOptions& options);
};

/// The table of a HashEmbed, and the ids that it reads.
struct HashEmbedOptions {
  Index rows = 0;          ///< The number of rows that the hashes share. Required.
  Index out = 0;           ///< The width of a row. Required.
  Index column = 0;        ///< Which column of the ids to read.
  std::uint32_t salt = 0;  ///< Tables with different salts have different collisions.
  double dropout = 0;      ///< In training, the rate at which output columns are dropped.
  Initializer init = init::uniform(-0.1, 0.1);  ///< For the table.
};

/// Sums the four rows that an id's hash picks. Any 64-bit id will do, so there is no vocabulary:
/// `hash_string` makes one from a word.
class HashEmbed : public Model {
 public:
  explicit HashEmbed(const HashEmbedOptions& options);
};

}  // namespace autodiff
