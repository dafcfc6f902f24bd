#pragma once

#include <cstdint>

#include "autodiff/layers/model.hpp"

namespace autodiff {

// Both layers take integer ids, (N) or (N, C), and have one parameter, "weight" (rows, out). Their
// dropout draws one mask over the output's columns for the whole batch.

struct EmbedOptions {
  Index rows = 0;
  Index out = 0;
  Index column = 0;   ///< Which column of the ids to read,
  Index columns = 1;  ///< and how many from there on. Their rows are summed, as a bag.
  double dropout = 0;
  Initializer init = init::uniform(-0.1, 0.1);
};

/// Looks up the row that each id names. A negative id gives zeros; one past the table is an error.
class Embed : public Model {
 public:
  explicit Embed(const EmbedOptions& options);
};

struct HashEmbedOptions {
  Index rows = 0;
  Index out = 0;
  Index column = 0;        ///< Which column of the ids to read.
  std::uint32_t salt = 0;  ///< Tables with different salts have different collisions.
  double dropout = 0;
  Initializer init = init::uniform(-0.1, 0.1);
};

/// Sums the four rows that an id's hash picks. Any 64-bit id will do, so there is no vocabulary:
/// `hash_string` makes one from a word.
class HashEmbed : public Model {
 public:
  explicit HashEmbed(const HashEmbedOptions& options);
};

}  // namespace autodiff
