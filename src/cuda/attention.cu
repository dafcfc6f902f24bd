// A warp takes one row of one head. It works out 32 weights at a time, one in each lane, and then
// adds the rows that they weigh, with a lane for each column. No matrix of scores is ever stored.
//
// With P the probabilities: Y = P V, dV = P' dY, dS = P (dY V' - rowsum(P dY V')) / sqrt(d),
// dQ = dS K and dK = dS' Q. Dropout masks dY V', and the P of Y and dV.

#include "kernels/attention.hpp"

#include "cuda/families.hpp"
#include "cuda/long_sum.cuh"
#include "cuda/sequences.cuh"
#include "kernels/dropout.hpp"

namespace autodiff::gpu {
namespace {

struct Rows {
  Index begin;
  Index end;
};

/// A matrix whose columns are divided among the heads.
template <class T>
struct Heads {
  Heads(const Tensor& x, Index heads)
      : data(input<T>(x)), stride(x.shape(1)), width(stride / heads) {}

  [[nodiscard]] __device__ Index start(Index row, Index head) const {
    return row * stride + head * width;
  }

  [[nodiscard]] __device__ T dot(Index head, Index row, const Heads& other, Index other_row) const {
    const T* a = data + start(row, head);
    const T* b = other.data + start(other_row, head);
    T sum = 0;
    for (Index i = 0; i < width; ++i) sum = mul_add(a[i], b[i], sum);
    return sum;
  }

  const T* data;
  Index stride;
  Index width;
};

template <class T>
struct Problem {
  Problem(const AttentionInputs& inputs, const AttentionOptions& options)
      : queries(inputs.queries, options.heads),
        keys(inputs.keys, options.heads),
        values(inputs.values, options.heads),
        of_queries(inputs.queries.device(), inputs.query_layout),
        of_keys(inputs.keys.device(), inputs.key_layout),
        query_count(inputs.queries.shape(0)),
        scale(1 / std::sqrt(static_cast<T>(std::max<Index>(1, keys.width)))),
        causal(options.causal),
        heads(options.heads),
        mask(DropoutMask::of(options.dropout, inputs.dropout_key)) {}

  // The causal mask aligns the last query with the last key.
  [[nodiscard]] __device__ Rows keys_seen_by(Index query) const {
    const Index* own = of_keys.offsets + of_queries.of_row[query];
    return {own[0], own[1] - (causal ? of_queries.end(query) - 1 - query : 0)};
  }

  [[nodiscard]] __device__ Rows queries_that_see(Index key) const {
    const Index* own = of_queries.offsets + of_keys.of_row[key];
    return {causal ? at_least(own[1] - (of_keys.end(key) - key), own[0]) : own[0], own[1]};
  }

  [[nodiscard]] __device__ T score(Index head, Index query, Index key) const {
    return queries.dot(head, query, keys, key);
  }

  [[nodiscard]] __device__ T kept(Index head, Index query, Index key) const {
    return mask.threshold == 0 ? T(1) : static_cast<T>(mask.for_key(key, head, heads)[query]);
  }

  Heads<T> queries;
  Heads<T> keys;
  Heads<T> values;
  Sequences of_queries;
  Sequences of_keys;
  Index query_count;
  T scale;
  bool causal;
  Index heads;
  DropoutMask mask;
};

/// Puts the sum of `weight(r)` times row r of x into one row of `sink`, which is as wide as x.
template <class T, class Weight>
__device__ void put_weighted_sum(Team warp, Index head, const Heads<T>& x, Rows rows,
                                 const Weight& weight, Sink<T> sink, Index sink_row) {
  constexpr int per_lane = 4;  // a wider head works its weights out again for each 128 columns
  T* weights = Team::shared<T>() + Team::warp() * warp_size;
  for (Index band = 0; band < x.width; band += per_lane * warp_size) {
    const auto column = [&](int k) { return band + k * warp_size + Team::lane(); };
    std::array<LongSum<T>, per_lane> totals;
    for (Index first = rows.begin; first < rows.end; first += warp_size) {
      const Index count = at_most<Index>(rows.end - first, warp_size);
      if (Team::lane() < count) weights[Team::lane()] = weight(first + Team::lane());
      warp.sync();
      std::array<T, per_lane> sums{};
      for (Index r = 0; r < count; ++r) {
        const T* row = x.data + x.start(first + r, head);
        for (int k = 0; k < per_lane; ++k) {
          if (column(k) < x.width) sums[k] = mul_add(weights[r], row[column(k)], sums[k]);
        }
      }
      for (int k = 0; k < per_lane; ++k) totals[k].add(sums[k]);
      warp.sync();
    }
    for (int k = 0; k < per_lane; ++k) {
      if (column(k) < x.width) sink.put(x.start(sink_row, head) + column(k), totals[k].total());
    }
  }
}

/// Calls `body(warp, task)` for task = head * rows + row.
template <class T, class Body>
void for_each_head_row(Device device, Index heads, Index rows, const Body& body) {
  for_each_team(device, Team::Kind::warp, heads * rows, body, block_size * sizeof(T));
}

template <class T>
void attend(const AttentionInputs& inputs, const AttentionOptions& options,
            AttentionResult& result) {
  const Problem<T> p(inputs, options);
  const Sink<T> y(overwrite(result.y));
  T* largest = output<T>(result.normalizers);
  T* inverse = largest + options.heads * p.query_count;
  const Device device = result.y.device();
  for_each_head_row<T>(device, options.heads, p.query_count, [=] __device__(Team warp, Index task) {
    const Index head = task / p.query_count;
    const Index query = task % p.query_count;
    const Rows keys = p.keys_seen_by(query);
    // Each lane keeps a running softmax (Milakov and Gimelshein, 2018) of its own keys.
    T own_top = std::numeric_limits<T>::lowest();
    double own_sum = 0;
    for (const Index i : warp.share(keys.end - keys.begin)) {
      const T score = p.score(head, query, keys.begin + i);
      const T raised = at_least(own_top, score);
      own_sum = own_sum * exp(p.scale * (own_top - raised)) + exp(p.scale * (score - raised));
      own_top = raised;
    }
    const T top = warp.max(own_top);
    const T sum = warp.sum(static_cast<T>(own_sum) * exp(p.scale * (own_top - top)));
    const T share = sum == 0 ? T(0) : 1 / sum;
    if (warp.leads()) {
      largest[task] = top;
      inverse[task] = share;
    }
    const auto weight = [&](Index key) {
      return p.kept(head, query, key) * share * exp(p.scale * (p.score(head, query, key) - top));
    };
    put_weighted_sum(warp, head, p.values, keys, weight, y, query);
  });
}

/// P and dS, an element at a time.
template <class T>
struct Slopes : Problem<T> {
  [[nodiscard]] __device__ T probability(Index head, Index query, Index key) const {
    const Index at = head * this->query_count + query;
    return inverse[at] * exp(this->scale * (this->score(head, query, key) - largest[at]));
  }

  /// Without dropout's scale: a product here could be fused with the subtraction of the mean, and
  /// the two would then not cancel.
  [[nodiscard]] __device__ T slope(Index head, Index query, Index key) const {
    return this->kept(head, query, key) == 0 ? T(0) : dy.dot(head, query, this->values, key);
  }

  [[nodiscard]] __device__ T dscore(Index head, Index query, Index key) const {
    return static_cast<T>(this->mask.scale) * this->scale * probability(head, query, key) *
           (slope(head, query, key) - mean_slopes[head * this->query_count + query]);
  }

  Heads<T> dy;
  const T* largest;
  const T* inverse;
  T* mean_slopes;
};

template <class T>
void attend_backward(const Tensor& dy, const AttentionInputs& inputs, const AttentionResult& result,
                     const AttentionOptions& options, Into dqueries, Into dkeys, Into dvalues) {
  const Device device = dy.device();
  const Index heads = options.heads;
  const Index queries = dy.shape(0);
  const Index keys = inputs.keys.shape(0);
  const Buffer<T> means(device, heads * queries);
  const T* largest = input<T>(result.normalizers);
  const Slopes<T> p{
      {inputs, options}, {dy, heads}, largest, largest + heads * queries, means.data()};
  // This sum equals dY . Y, but only in this form does it cancel where one key has all the weight.
  for_each_head_row<T>(device, heads, queries, [=] __device__(Team warp, Index task) {
    const Index head = task / queries;
    const Index query = task % queries;
    const Rows seen = p.keys_seen_by(query);
    LongSum<T> own;
    for (const Index i : warp.share(seen.end - seen.begin)) {
      const Index key = seen.begin + i;
      own.add(p.probability(head, query, key) * p.slope(head, query, key));
    }
    const T mean = warp.sum(own.total());
    if (warp.leads()) p.mean_slopes[task] = mean;
  });

  const Sink<T> dq(dqueries);
  for_each_head_row<T>(
      device, heads, dqueries ? queries : 0, [=] __device__(Team warp, Index task) {
        const Index head = task / queries;
        const Index query = task % queries;
        const auto dscore = [&](Index key) { return p.dscore(head, query, key); };
        put_weighted_sum(warp, head, p.keys, p.keys_seen_by(query), dscore, dq, query);
      });

  const Sink<T> dk(dkeys);
  const Sink<T> dv(dvalues);
  for_each_head_row<T>(device, heads, keys, [=] __device__(Team warp, Index task) {
    const Index head = task / keys;
    const Index key = task % keys;
    const Rows readers = p.queries_that_see(key);
    const auto dscore = [&](Index query) { return p.dscore(head, query, key); };
    const auto probability = [&](Index query) {
      return p.kept(head, query, key) * p.probability(head, query, key);
    };
    if (dk) put_weighted_sum(warp, head, p.queries, readers, dscore, dk, key);
    if (dv) put_weighted_sum(warp, head, p.dy, readers, probability, dv, key);
  });
}

struct DeviceAttention final : AttentionKernels {
  void attention(const AttentionInputs& inputs, const AttentionOptions& options,
                 AttentionResult& result) const override {
    with_real_type(inputs.queries.dtype(), [&]<class T>(T) { attend<T>(inputs, options, result); });
  }

  void backprop_attention(const Tensor& dy, const AttentionInputs& inputs,
                          const AttentionResult& result, const AttentionOptions& options,
                          Into dqueries, Into dkeys, Into dvalues) const override {
    with_real_type(dy.dtype(), [&]<class T>(T) {
      attend_backward<T>(dy, inputs, result, options, dqueries, dkeys, dvalues);
    });
  }
};

}  // namespace

AUTODIFF_DEVICE_KERNELS(AttentionKernels, DeviceAttention)

}  // namespace autodiff::gpu
