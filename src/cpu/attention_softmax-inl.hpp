// The steps of attention's softmax and of its backprop, on a block of (key, query) pairs. Its rows
// are padded to whole vectors, and so are the arrays that these steps add to.

#include "cpu/band_product-inl.hpp"
#include "cpu/math-inl.hpp"

#if defined(AUTODIFF_ATTENTION_SOFTMAX_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_ATTENTION_SOFTMAX_INL
#undef AUTODIFF_ATTENTION_SOFTMAX_INL
#else
#define AUTODIFF_ATTENTION_SOFTMAX_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

/// Loads a key's scores from `query` on, with `hidden` for the queries that cannot see the key.
template <class T>
HWY_INLINE Vec<T> load_seen(Block<T> pairs, Band band, Index key, Index query, T hidden) {
  const Vec<T> row = Vec<T>::load(pairs.row(key) + query);
  const Index first_lane = key - band.highest - query;
  if (first_lane <= 0) return row;
  const auto is_hidden = hn::FirstN(typename Vec<T>::Tag(), std::min(first_lane, Vec<T>::lanes));
  return select(is_hidden, Vec<T>(hidden), row);
}

/// Masks the scores outside the band, and updates `largest` with the rest.
template <class T>
void find_largest(const Block<T> scores, Band band, T* largest) {
  for (Index query = 0; query < scores.columns; query += Vec<T>::lanes) {
    Vec<T> top = Vec<T>::load(largest + query);
    for (Index key = 0; key < scores.rows; ++key) {
      const Vec<T> score = load_seen(scores, band, key, query, -infinity<T>);
      score.store(scores.row(key) + query);
      top = at_least(top, score);
    }
    top.store(largest + query);
  }
}

/// Replaces scores by their exponentials, and adds those to `totals`.
template <class T>
void exponentiate(const Block<T> scores, T scale, const T* largest, T* totals) {
  for (Index query = 0; query < scores.columns; query += Vec<T>::lanes) {
    const Vec<T> top = Vec<T>::load(largest + query);
    Vec<T> sum;
    for (Index i = query; i < scores.rows * scores.stride; i += scores.stride) {
      const Vec<T> weight = exp_of_negative(scale * (Vec<T>::load(scores.data + i) - top));
      weight.store(scores.data + i);
      sum += weight;
    }
    (Vec<T>::load(totals + query) + sum).store(totals + query);
  }
}

/// Divides exponentials by their totals, and stores 1 / total, which is 0 for a query with no keys.
template <class T>
void normalize(const Block<T> weights, const T* totals, T* inverse) {
  for_lanes<T>(weights.columns, [&](auto at) {
    const Vec<T> total = Vec<T>::load(totals + at.index);
    const Vec<T> share = select(equal(total, 0), Vec<T>(), 1 / at_least(total, 1));
    for (Index i = at.index; i < weights.rows * weights.stride; i += weights.stride) {
      (share * Vec<T>::load(weights.data + i)).store(weights.data + i);
    }
    at.store(inverse, share);
  });
}

/// Turns scores into P, and adds sum(P dP) to `means`. That sum equals dY . Y, but only in this
/// form does it cancel dP exactly where one key has all the weight.
template <class T>
void find_probabilities(const Block<T> p, const Block<T> dp, T scale, Band band, const T* largest,
                        const T* inverse, T* means) {
  for_lanes<T>(p.columns, [&](auto at) {
    const Vec<T> top = at.load(largest);
    const Vec<T> share = at.load(inverse);
    Vec<T> sum;
    for (Index key = 0; key < p.rows; ++key) {
      const Vec<T> score = load_seen(p, band, key, at.index, -infinity<T>);
      const Vec<T> probability = share * exp_of_negative(scale * (score - top));
      probability.store(p.row(key) + at.index);
      sum = mul_add(probability, load_seen(dp, band, key, at.index, T{0}), sum);
    }
    (Vec<T>::load(means + at.index) + sum).store(means + at.index);
  });
}

/// Turns dP into dS.
template <class T>
void backprop_softmax(const Block<T> p, const Block<T> ds, T scale, const T* means) {
  for (Index query = 0; query < p.columns; query += Vec<T>::lanes) {
    const Vec<T> mean = Vec<T>::load(means + query);
    for (Index i = query; i < p.rows * p.stride; i += p.stride) {
      (scale * Vec<T>::load(p.data + i) * (Vec<T>::load(ds.data + i) - mean)).store(ds.data + i);
    }
  }
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
