// Attention for a block of queries at a time, so that only its scores exist. They are laid out
// (key, query): the softmax then runs down the rows, with one query in each lane. Each pass over
// them takes a block of keys at a time, which stays in cache between a product and the softmax.

#include "kernels/attention.hpp"

#include <cmath>
#include <optional>

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include "cpu/attention_softmax-inl.hpp"
#include "cpu/band_product-inl.hpp"
#include "cpu/dropout-inl.hpp"
#include "cpu/long_sums.hpp"

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {
namespace {

constexpr Index query_block = 96;
constexpr Index key_block = 64;

/// One head of one sequence.
template <class T>
struct Head {
  Head(const AttentionInputs& inputs, const AttentionOptions& options, Index unit)
      : heads(options.heads),
        number(unit % heads),
        query_rows(inputs.query_layout.offsets().data() + unit / heads),
        key_rows(inputs.key_layout.offsets().data() + unit / heads),
        queries(part(input<T>(inputs.queries), inputs.queries, query_rows)),
        keys(part(input<T>(inputs.keys), inputs.keys, key_rows)),
        values(part(input<T>(inputs.values), inputs.values, key_rows)),
        next_length(unit / heads + 1 < inputs.query_layout.count()
                        ? std::min(query_rows[2] - query_rows[1], key_rows[2] - key_rows[1])
                        : 0),
        lead(options.causal ? keys.rows - queries.rows : Band::unbounded),
        scale(1 / std::sqrt(static_cast<T>(std::max<Index>(1, keys.columns)))) {
    if (options.dropout > 0) mask = DropoutMask::of(options.dropout, inputs.dropout_key);
  }

  /// This head's share of an array shaped as `like`; null stays null.
  template <class Element>
  Block<Element> part(Element* data, const Tensor& like, const Index* rows) const {
    const Index stride = like.shape(1);
    const Index width = stride / heads;
    if (data != nullptr) data += rows[0] * stride + number * width;
    return {data, rows[1] - rows[0], width, stride};
  }

  /// Prefetches this head's share of the next sequence. Short sequences are memory-bound, and a
  /// head's strided reads defeat the hardware prefetcher, so a head calls this between its steps,
  /// for one array at a time. `own` is this head's whole part of that array.
  template <class Element>
  HWY_INLINE void fetch_next(Block<Element> own) const {
    if (own.data == nullptr || next_length == 0 || next_length > key_block) return;
    const Index share = next_length * own.columns;
    prefetch(own.data + (own.rows * own.stride + number * (share - own.columns)), share);
  }

  /// The unmasked pairs of the block whose first query and key are given.
  [[nodiscard]] Band band(Index query, Index key) const { return {.highest = query + lead - key}; }

  /// The keys that the queries before `query_end` see.
  [[nodiscard]] Block<const T> keys_for(Index query_end) const {
    return keys.slice(0, std::max<Index>(0, query_end + lead));
  }

  /// Multiplies the block whose first query and key are given by the dropout's mask, if any.
  void drop(Block<T> pairs, Index query, Index key) const {
    for (Index row = 0; mask && row < pairs.rows; ++row) {
      const DropoutMask own = mask->for_key(key_rows[0] + key + row, number, heads);
      for (Index i = 0; i < pairs.columns; i += Vec<T>::lanes) {
        const Vec<T> kept = mask_factors<T>(own, own.key, query_rows[0] + query + i);
        (kept * Vec<T>::load(pairs.row(row) + i)).store(pairs.row(row) + i);
      }
    }
  }

  Index heads;
  Index number;
  const Index* query_rows;
  const Index* key_rows;
  Block<const T> queries;
  Block<const T> keys;
  Block<const T> values;
  Index next_length;  // of the next sequence
  Index lead;         // query i sees the keys up to i + lead
  T scale;
  std::optional<DropoutMask> mask;
};

/// Buffers for one task.
template <class T>
class Workspace {
 public:
  Workspace(const AttentionInputs& inputs, Index heads, Index buffers) {
    const Index width = std::max(inputs.keys.shape(1), inputs.values.shape(1)) / heads;
    memory_ = empty({buffers, query_block * round_up(width, 16)}, dtype_of<T>);
  }

  /// A buffer large enough for a block of any operand.
  T* operator[](Index buffer) { return output<T>(memory_) + buffer * memory_.shape(1); }

  /// A (key, query) matrix in buffer 0 or 1.
  Block<T> pairs(Index buffer, Index keys, Index queries) {
    const Index stride = round_up(queries, Vec<T>::lanes);
    const Index size = std::max(key_block, keys) * stride;
    Tensor& memory = pairs_[buffer];
    if (!memory.defined() || memory.size() < size) memory = empty({size}, dtype_of<T>);
    return {output<T>(memory), keys, queries, stride};
  }

 private:
  Tensor memory_;
  std::array<Tensor, 2> pairs_;
};

template <class T>
LongSums<T> long_sums_in(Block<T> block) {
  return {block.data, block.rows, block.columns, block.stride};
}

/// Calls `body(first_key)`, which adds to `sums`, for each block of keys. It is called once even
/// if there are no keys.
template <class T, class Body>
HWY_INLINE void for_key_blocks(Index keys, LongSums<T>&& sums, const Body& body) {
  for (Index key = 0; key == 0 || key < keys; key += key_block) {
    sums.next_block();
    body(key);
  }
}

/// pairs = rows * columns; the padding of `columns` is multiplied too.
template <class T>
void padded_product(Block<const T> rows, Block<const T> columns, Block<T> pairs) {
  pairs.columns = pairs.stride;
  band_product<T>(rows, {}, columns, pairs, Write::overwrite);
}

/// A number for each query of a block.
template <class T>
using PerQuery = std::array<T, query_block>;

template <class T>
void attend(const Head<T>& head, Index query, Block<T> y, T* largest, T* inverse,
            Workspace<T>& space) {
  const auto queries = pad_rows(head.queries.slice(query, y.rows).transposed(), space[0]);
  const auto keys = head.keys_for(query + y.rows);
  const Block<T> p = space.pairs(0, keys.rows, y.rows);
  PerQuery<T> tops;
  tops.fill(std::numeric_limits<T>::lowest());
  for (Index key = 0; key < keys.rows; key += key_block) {
    head.fetch_next(head.queries);
    padded_product(keys.slice(key, key_block), queries, p.slice(key, key_block));
    head.fetch_next(head.keys);
    find_largest(p.slice(key, key_block), head.band(query, key), tops.data());
  }
  for_lanes<T>(y.rows, [&](auto at) { at.store(largest, Vec<T>::load(&tops[at.index])); });

  PerQuery<T> totals{};
  for_key_blocks(keys.rows, LongSums<T>(totals.data(), y.rows), [&](Index key) {
    exponentiate(p.slice(key, key_block), head.scale, tops.data(), totals.data());
  });
  head.fetch_next(head.values);
  for_key_blocks(keys.rows, long_sums_in(y), [&](Index key) {
    const Block<T> weights = p.slice(key, key_block);
    normalize(weights, totals.data(), inverse);
    head.drop(weights, query, key);
    band_product<T>(weights.transposed(), head.band(query, key),
                    pad_rows(head.values.slice(key, weights.rows), space[1]), y,
                    key == 0 ? Write::overwrite : Write::add);
  });
}

/// A head's part of a gradient. Its data is null if it is not wanted.
template <class T>
struct HeadGradient {
  Block<T> block;
  Write write;
};

template <class T>
struct HeadGradients {
  HeadGradient<T> queries;
  HeadGradient<T> keys;
  HeadGradient<T> values;
};

// With P the probabilities: dV = P^T dY, dP = dY V^T, dS = P (dP - rowsum(P dP)) / sqrt(d),
// dQ = dS K and dK = dS^T Q. Dropout masks dP, and the P of dV. Pairs outside the band hold
// anything, and the products skip them.
template <class T>
void backprop_block(const Head<T>& head, Index query, Block<const T> dy, const T* largest,
                    const T* inverse, const HeadGradients<T>& into, Workspace<T>& space) {
  const auto queries = pad_rows(head.queries.slice(query, dy.rows), space[0]);
  const auto query_columns = pad_rows(queries.transposed(), space[1]);
  head.fetch_next(head.queries);
  const auto dy_rows = pad_rows(dy, space[2]);
  const auto dy_columns = pad_rows(dy_rows.transposed(), space[3]);
  const auto keys = head.keys_for(query + dy.rows);
  const Block<T> all_p = space.pairs(0, keys.rows, dy.rows);
  const Block<T> all_ds = space.pairs(1, keys.rows, dy.rows);
  PerQuery<T> means{};
  for_key_blocks(keys.rows, LongSums<T>(means.data(), dy.rows), [&](Index key) {
    const Block<T> p = all_p.slice(key, key_block);
    const Block<T> dp = all_ds.slice(key, key_block);
    head.fetch_next(head.keys);
    padded_product(keys.slice(key, key_block), query_columns, p);
    head.fetch_next(head.values);
    padded_product(head.values.slice(key, p.rows), dy_columns, dp);
    head.drop(dp, query, key);
    find_probabilities(p, dp, head.scale, head.band(query, key), largest, inverse, means.data());
  });

  const auto add_product = [&](Block<T> a, Band band, Block<const T> b, HeadGradient<T> c,
                               Index row) {
    if (c.block.data == nullptr) return;
    head.fetch_next(c.block);
    band_product<T>(a, band, b, c.block.slice(row, a.rows), c.write);
  };
  Block<T> dq = into.queries.block;
  if (dq.data != nullptr) dq = dq.slice(query, dy.rows);
  for_key_blocks(keys.rows, long_sums_in(dq), [&](Index key) {
    const Block<T> p = all_p.slice(key, key_block);
    const Block<T> ds = all_ds.slice(key, key_block);
    const Band band = head.band(query, key);
    backprop_softmax(p, ds, head.scale, means.data());
    head.drop(p, query, key);
    add_product(p, band.transposed(), dy_rows, into.values, key);
    add_product(ds, band.transposed(), queries, into.keys, key);
    add_product(ds.transposed(), band, pad_rows(keys.slice(key, key_block), space[4]), into.queries,
                query);
  });
}

/// The fewest heads, counted over all sequences, that a parallel task should take.
Index head_grain(const AttentionInputs& inputs) {
  const Index count = std::max<Index>(1, inputs.query_layout.count());
  return row_grain(4 * (inputs.queries.shape(0) / count + 1) *
                   std::min(inputs.keys.shape(0) / count + 1, element_grain));
}

template <class T>
void forward(const AttentionInputs& inputs, const AttentionOptions& options,
             AttentionResult& result) {
  T* y = output<T>(result.y);
  T* largest = output<T>(result.normalizers);
  T* inverse = largest + result.normalizers.size() / 2;
  // A few long sequences would leave threads idle, so their query blocks become separate tasks.
  const Index units = inputs.query_layout.count() * options.heads;
  const Index hands =
      std::min(ceil_div(64, units), ceil_div(inputs.query_layout.max_length(), query_block));
  parallel_for(units * hands, head_grain(inputs), [&](Index begin, Index end) {
    Workspace<T> space(inputs, options.heads, 2);
    for (Index task = begin; task < end; ++task) {
      const Head<T> head(inputs, options, task / hands);
      const Block<T> rows = head.part(y, result.y, head.query_rows);
      const Index first = head.number * inputs.queries.shape(0) + head.query_rows[0];
      for (Index query = task % hands * query_block; query < rows.rows;
           query += hands * query_block) {
        attend(head, query, rows.slice(query, query_block), largest + first + query,
               inverse + first + query, space);
      }
      head.fetch_next(rows);
    }
  });
}

// A task takes whole heads, so that each gradient has one writer.
template <class T>
void backward(const Tensor& dy, const AttentionInputs& inputs, const AttentionResult& result,
              const AttentionOptions& options, Sink<T> dqueries, Sink<T> dkeys, Sink<T> dvalues) {
  const T* largest = input<T>(result.normalizers);
  const T* inverse = largest + result.normalizers.size() / 2;
  const Index units = inputs.query_layout.count() * options.heads;
  const bool are_apart =
      dqueries.data != dkeys.data && dkeys.data != dvalues.data && dvalues.data != dqueries.data;
  parallel_for(units, head_grain(inputs), [&](Index begin, Index end) {
    Workspace<T> space(inputs, options.heads, 5);
    for (Index unit = begin; unit < end; ++unit) {
      const Head<T> head(inputs, options, unit);
      // With one block, each gradient row is written once. With several, they must accumulate.
      const bool is_one_block = head.queries.rows > 0 && head.queries.rows <= query_block &&
                                head.keys.rows > 0 && head.keys.rows <= key_block;
      const auto prepare = [&](Sink<T> sink, const Tensor& like, const Index* rows) {
        const Block<T> block = head.part(sink.data, like, rows);
        if (!sink.add && is_one_block && are_apart) return HeadGradient<T>{block, Write::overwrite};
        for (Index row = 0; sink && !sink.add && row < block.rows; ++row) {
          for_lanes<T>(block.columns, [&](auto at) { at.store(block.row(row), Vec<T>()); });
        }
        return HeadGradient<T>{block, Write::add};
      };
      const HeadGradients<T> into{prepare(dqueries, inputs.queries, head.query_rows),
                                  prepare(dkeys, inputs.keys, head.key_rows),
                                  prepare(dvalues, inputs.values, head.key_rows)};
      const auto dy_rows = head.part(input<T>(dy), dy, head.query_rows);
      const Index first = head.number * dy.shape(0) + head.query_rows[0];
      head.fetch_next(dy_rows);
      LongSums<T> key_sums = long_sums_in(into.keys.block);
      LongSums<T> value_sums = long_sums_in(into.values.block);
      for (Index query = 0; query < dy_rows.rows; query += query_block) {
        key_sums.next_block();
        value_sums.next_block();
        backprop_block(head, query, dy_rows.slice(query, query_block), largest + first + query,
                       inverse + first + query, into, space);
      }
    }
  });
}

struct HostAttention final : AttentionKernels {
  void attention(const AttentionInputs& inputs, const AttentionOptions& options,
                 AttentionResult& result) const override {
    if (inputs.queries.shape(0) == 0) return;
    with_real_type(inputs.queries.dtype(),
                   [&]<class T>(T) { forward<T>(inputs, options, result); });
  }

  void backprop_attention(const Tensor& dy, const AttentionInputs& inputs,
                          const AttentionResult& result, const AttentionOptions& options,
                          Into dqueries, Into dkeys, Into dvalues) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      backward(dy, inputs, result, options, Sink<T>(dqueries), Sink<T>(dkeys), Sink<T>(dvalues));
    });
  }
};

}  // namespace
}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

AUTODIFF_EXPORT_KERNELS(AttentionKernels, HostAttention)
