// The integer half of the embedding family: hashes, and finding equal rows.

#include <algorithm>
#include <bit>
#include <limits>

#include "autodiff/ops/embedding.hpp"
#include "core/access.hpp"
#include "kernels/embedding.hpp"
#include "kernels/murmur.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

Tensor as_words(const Check& check, const Tensor& keys) {
  check.defined("the keys", keys);
  if (!is_integer(keys.dtype())) {
    check.fail<TypeError>("the keys must be integers, not {}", keys.dtype());
  }
  return size_of(keys.dtype()) == 8 ? keys : keys.to(DType::u64);
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    word |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  return word;
}

}  // namespace

std::uint64_t hash_string(std::string_view text) {
  Murmur2 hash(text.size(), 1);
  for (; text.size() >= 8; text.remove_prefix(8)) hash.add(little_endian(text.substr(0, 8)));
  if (!text.empty()) hash.add_rest(little_endian(text));
  return hash.result();
}

Tensor EmbeddingOps::hash(const Tensor& keys, std::uint32_t salt) {
  const Check check("hash");
  check.rank("the keys", keys, 1);
  const Tensor words = as_words(check, keys);
  Tensor hashes = empty({keys.size(), 4}, DType::u32, keys.device());
  kernels<EmbeddingKernels>(keys.device()).hash(words, salt, hashes);
  return hashes;
}

Tensor EmbeddingOps::hash_rows(const Tensor& keys, Index column, std::uint32_t salt, Index rows) {
  const Check check("hash");
  Tensor words = as_words(check, keys);
  if (words.rank() == 1) words = words.reshape({words.size(), 1});
  if (words.rank() != 2 || column < 0 || column >= words.shape(1)) {
    check.fail<ShapeError>("the keys are {}, which has no column {}", keys.shape(), column);
  }
  if (rows < 1 || rows > std::numeric_limits<std::uint32_t>::max()) {
    check.fail<ValueError>("the number of rows must be from 1 to 2^32 - 1, not {}", rows);
  }
  Tensor indices = empty({words.shape(0), 4}, DType::i64, keys.device());
  kernels<EmbeddingKernels>(keys.device()).hash_rows(words, column, salt, rows, indices);
  return indices;
}

Tensor EmbeddingOps::ngrams(Index n, const Tensor& keys) {
  const Check check("ngrams");
  check.rank("the keys", keys, 1);
  const Tensor words = as_words(check, keys);
  const Index count = n < 1 ? 0 : std::max<Index>(0, keys.size() - n + 1);
  Tensor hashes = empty({count}, DType::u64, keys.device());
  kernels<EmbeddingKernels>(keys.device()).ngrams(n, words, hashes);
  return hashes;
}

// Always on the host, since the size of the result depends on the values.
DistinctRows EmbeddingOps::distinct_rows(const Tensor& ids) {
  const Check check("distinct_rows");
  const Tensor words = as_words(check, ids).to(Device::cpu());
  if (ids.rank() == 0) check.fail<ShapeError>("the ids are a scalar, which has no rows");
  const Index count = ids.shape(0);
  const Index width = ids.shape().with(0, 1).size();

  Tensor distinct = empty_like(words);
  Tensor inverse = empty({count}, DType::i64);
  const auto capacity = std::bit_ceil(static_cast<std::uint64_t>(2 * count + 1));
  Tensor open_table = full({static_cast<Index>(capacity)}, -1, DType::i64);
  auto* kept = output<std::uint64_t>(distinct);
  auto* place_of_row = output<Index>(inverse);
  auto* places = output<Index>(open_table);
  Index kept_count = 0;
  for (Index n = 0; n < count; ++n) {
    const std::uint64_t* row = input<std::uint64_t>(words) + n * width;
    std::uint64_t cell = murmur2_64(row, width) & (capacity - 1);
    while (places[cell] >= 0 && !std::equal(row, row + width, kept + places[cell] * width)) {
      cell = (cell + 1) & (capacity - 1);
    }
    if (places[cell] < 0) {
      std::copy_n(row, width, kept + kept_count * width);
      places[cell] = kept_count++;
    }
    place_of_row[n] = places[cell];
  }
  return {distinct.rows(0, kept_count).to(ids.dtype()).to(ids.device()), inverse.to(ids.device())};
}

}  // namespace autodiff
