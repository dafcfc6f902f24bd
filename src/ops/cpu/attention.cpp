// Attention by blocks of queries and keys, with a running softmax (Milakov and Gimelshein, 2018),
// so that only one block of scores exists at a time. A short sequence is one block. Scores are laid
// out (key, query): the softmax then runs down the rows, with one query in each lane.

#include "ops/kernels/attention.hpp"

#include <cmath>

#include "autodiff/core/create.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/attention.cpp"
#include <hwy/foreach_target.h>

#include "ops/cpu/band_product-inl.hpp"
#include "ops/cpu/math-inl.hpp"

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
        scale(1 / std::sqrt(static_cast<T>(std::max<Index>(1, keys.columns)))) {}

  /// This head's share of an array shaped as `like`; null stays null.
  template <class Element>
  Block<Element> part(Element* data, const Tensor& like, const Index* rows) const {
    const Index stride = like.shape(1);
    const Index width = stride / heads;
    if (data != nullptr) data += rows[0] * stride + number * width;
    return {data, rows[1] - rows[0], width, stride};
  }

  /// Short sequences are little work for their bytes, and a head reads them in pieces, which the
  /// processor cannot foresee. So between its steps each head asks for a share of the next
  /// sequence, in one array at a time. `own` is this head's whole part of that array.
  template <class Element>
  HWY_INLINE void fetch_next(Block<Element> own) const {
    if (own.data == nullptr || next_length == 0 || next_length > key_block) return;
    const Index share = next_length * own.columns;
    prefetch(own.data + (own.rows * own.stride + number * (share - own.columns)), share);
  }

  /// The (query, key) pairs that count, in the block that starts there.
  [[nodiscard]] Band band(Index query, Index key) const { return {.highest = query + lead - key}; }

  /// The keys that the queries before `query_end` see.
  [[nodiscard]] Block<const T> keys_for(Index query_end) const {
    return keys.slice(0, std::max<Index>(0, query_end + lead));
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
};

/// Buffers for one task, each large enough for a block of scores or of any operand.
template <class T>
class Workspace {
 public:
  Workspace(const AttentionInputs& inputs, Index heads, Index buffers) {
    const Index width = std::max(inputs.keys.shape(1), inputs.values.shape(1)) / heads;
    memory_ = empty({buffers, query_block * round_up(std::max(key_block, width), 16)}, dtype_of<T>);
  }

  T* operator[](Index buffer) { return output<T>(memory_) + buffer * memory_.shape(1); }

 private:
  Tensor memory_;
};

/// rows * columns, in `buffer`; the padding of `columns` is multiplied too.
template <class T>
Block<T> padded_product(Block<const T> rows, Block<const T> columns, T* buffer) {
  const Index padded = round_up(columns.columns, Vec<T>::lanes);
  band_product<T>(rows, {}, columns, {buffer, rows.rows, padded, padded}, Write::overwrite);
  return {buffer, rows.rows, columns.columns, padded};
}

/// What the softmax has seen so far, for a block of queries.
template <class T>
struct RunningSoftmax {
  RunningSoftmax() { largest.fill(std::numeric_limits<T>::lowest()); }

  /// Turns the next block of scores into shares of the total so far.
  void add(Block<T> scores, T scale, Band band) {
    for (Index query = 0; query < scores.columns; query += Vec<T>::lanes) {
      const Vec<T> before = Vec<T>::load(&largest[query]);
      const Vec<T> lane = hn::Iota(typename Vec<T>::Tag(), 0);
      Vec<T> top = before;
      for (Index key = 0; key < scores.rows; ++key) {
        Vec<T> score = Vec<T>::load(scores.row(key) + query);
        const Index first_lane = key - band.highest - query;
        if (first_lane > 0) score = select(lane < first_lane, Vec<T>(-infinity<T>), score);
        score.store(scores.row(key) + query);
        top = at_least(top, score);
      }
      const Vec<T> earlier = Vec<T>::load(&total[query]) * exp_of_negative(scale * (before - top));
      Vec<T> sum = earlier;
      for (Index key = 0; key < scores.rows; ++key) {
        const Vec<T> weight =
            exp_of_negative(scale * (Vec<T>::load(scores.row(key) + query) - top));
        weight.store(scores.row(key) + query);
        sum += weight;
      }
      const Vec<T> share = select(equal(sum, 0), Vec<T>(), 1 / sum);
      for (Index key = 0; key < scores.rows; ++key) {
        (share * Vec<T>::load(scores.row(key) + query)).store(scores.row(key) + query);
      }
      top.store(&largest[query]);
      sum.store(&total[query]);
      share.store(&inverse[query]);
      (earlier * share).store(&kept[query]);
    }
  }

  std::array<T, query_block> largest;
  std::array<T, query_block> total{};
  std::array<T, query_block> inverse;
  std::array<T, query_block> kept;  // the share that is left to the blocks before the last
};

template <class T>
void attend(const Head<T>& head, Index query, Block<T> y, T* largest, T* inverse,
            Workspace<T>& space) {
  const auto queries = pad_rows(head.queries.slice(query, y.rows).transposed(), space[0]);
  const auto keys = head.keys_for(query + y.rows);
  RunningSoftmax<T> softmax;
  for (Index key = 0; key == 0 || key < keys.rows; key += key_block) {
    head.fetch_next(head.queries);
    const Block<T> weights = padded_product(keys.slice(key, key_block), queries, space[1]);
    head.fetch_next(head.keys);
    softmax.add(weights, head.scale, head.band(query, key));
    head.fetch_next(head.values);
    for (Index row = 0; key > 0 && row < y.rows; ++row) {
      const Vec<T> kept = softmax.kept[row];
      for_lanes<T>(y.columns, [&](auto at) { at.store(y.row(row), kept * at.load(y.row(row))); });
    }
    band_product<T>(weights.transposed(), head.band(query, key),
                    pad_rows(head.values.slice(key, weights.rows), space[2]), y,
                    key == 0 ? Write::overwrite : Write::add);
  }
  std::copy_n(softmax.largest.data(), y.rows, largest);
  std::copy_n(softmax.inverse.data(), y.rows, inverse);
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

// With P the probabilities: dV = P^T dY, dP = dY V^T, dS = P (dP - rowsum(dY Y)) / sqrt(d),
// dQ = dS K and dK = dS^T Q. Pairs outside the band hold anything, and are never read.
template <class T>
void backprop_block(const Head<T>& head, Index query, Block<const T> dy, Block<const T> y,
                    const T* largest, const T* inverse, const HeadGradients<T>& into,
                    Workspace<T>& space) {
  const auto queries = pad_rows(head.queries.slice(query, dy.rows), space[0]);
  const auto query_columns = pad_rows(queries.transposed(), space[1]);
  head.fetch_next(head.queries);
  const auto dy_rows = pad_rows(dy, space[2]);
  const auto dy_columns = pad_rows(dy_rows.transposed(), space[3]);
  std::array<T, query_block> mean_slope;
  for (Index row = 0; row < dy.rows; ++row) {
    Vec<T> sum;
    for_lanes<T>(dy.columns, [&](auto at) { sum += at.load(dy.row(row)) * at.load(y.row(row)); });
    mean_slope[row] = sum.sum();
  }
  const auto visible = head.keys_for(query + dy.rows);
  for (Index key = 0; key < visible.rows; key += key_block) {
    const auto keys = pad_rows(visible.slice(key, key_block), space[4]);
    head.fetch_next(head.keys);
    const Block<T> p = padded_product(keys, query_columns, space[5]);
    head.fetch_next(head.values);
    const Block<T> ds = padded_product(head.values.slice(key, keys.rows), dy_columns, space[6]);
    for_lanes<T>(dy.rows, [&](auto at) {
      const Vec<T> top = at.load(largest);
      const Vec<T> share = at.load(inverse);
      const Vec<T> mean = at.load(mean_slope.data());
      const Vec<T> scale = head.scale;
      for (Index i = at.index; i < p.rows * p.stride; i += p.stride) {
        const Vec<T> probability =
            share * exp_of_negative(scale * (Vec<T>::load(p.data + i) - top));
        probability.store(p.data + i);
        (scale * probability * (Vec<T>::load(ds.data + i) - mean)).store(ds.data + i);
      }
    });
    const Band band = head.band(query, key);
    const auto add_product = [&](Block<T> a, Band a_band, Block<const T> b, HeadGradient<T> c,
                                 Index row) {
      if (c.block.data == nullptr) return;
      head.fetch_next(c.block);
      band_product<T>(a, a_band, b, c.block.slice(row, a.rows), c.write);
    };
    add_product(p, band.transposed(), dy_rows, into.values, key);
    add_product(ds, band.transposed(), queries, into.keys, key);
    add_product(ds.transposed(), band, keys, into.queries, query);
  }
}

/// How many heads, counted over all sequences, are worth a task.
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
  // A few long sequences would leave threads idle, so their blocks of queries are dealt out.
  const Index units = inputs.query_layout.count() * options.heads;
  const Index hands =
      std::min(ceil_div(64, units), ceil_div(inputs.query_layout.max_length(), query_block));
  parallel_for(units * hands, head_grain(inputs), [&](Index begin, Index end) {
    Workspace<T> space(inputs, options.heads, 3);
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
    Workspace<T> space(inputs, options.heads, 7);
    for (Index unit = begin; unit < end; ++unit) {
      const Head<T> head(inputs, options, unit);
      // One block writes each row of each gradient once. Several must add.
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
      const auto y_rows = head.part(input<T>(result.y), dy, head.query_rows);
      const Index first = head.number * dy.shape(0) + head.query_rows[0];
      head.fetch_next(dy_rows);
      for (Index query = 0; query < dy_rows.rows; query += query_block) {
        backprop_block(head, query, dy_rows.slice(query, query_block),
                       y_rows.slice(query, query_block), largest + first + query,
                       inverse + first + query, into, space);
      }
      head.fetch_next(y_rows);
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
