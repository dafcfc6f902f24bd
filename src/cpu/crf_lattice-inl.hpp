// The sums over all paths of a linear chain, for one sequence at a time, in float64.
//
// The forward recursion is alpha'[j] = emission[j] + log sum_i exp(alpha[i] + transition[i, j]).
// The sum is a product of exp(alpha), scaled to at most 1, with exp(transition), whose columns are
// scaled likewise: K exponentials a step and not K^2. A sum small enough to have lost terms to
// underflow is recomputed in log space.

#include <cmath>

#include "autodiff/core/create.hpp"
#include "autodiff/kernels/crf.hpp"
#include "cpu/math-inl.hpp"

#if defined(AUTODIFF_CRF_LATTICE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_CRF_LATTICE_INL
#undef AUTODIFF_CRF_LATTICE_INL
#else
#define AUTODIFF_CRF_LATTICE_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

using Doubles = Vec<double>;

inline constexpr double forbidden = -infinity<double>;

/// Rows with one number per tag, padded to whole vectors.
class TagRows {
 public:
  TagRows(Index rows, Index tags)
      : stride_(round_up(tags, Doubles::lanes)),
        memory_(empty({rows, stride_}, DType::f64)),
        data_(output<double>(memory_)) {}

  TagRows(Index rows, Index tags, double value) : TagRows(rows, tags) {
    std::fill_n(data_, rows * stride_, value);
  }

  double* operator[](Index row) const { return data_ + row * stride_; }

  /// Calls `body(at)` for each vector of a row.
  template <class Body>
  HWY_INLINE HWY_FLATTEN void for_vectors(const Body& body) const {
    for (Index index = 0; index < stride_; index += Doubles::lanes) {
      body(Lanes<double, true>{index, Doubles::lanes});
    }
  }

  /// A row's maximum, ignoring NaN, or 0 if all tags are forbidden, so it is safe to subtract.
  [[nodiscard]] double peak(Index row) const {
    Doubles top = forbidden;
    for_vectors([&](auto at) { top = at_least(top, at.load((*this)[row])); });
    const double largest = top.max();
    return largest == forbidden ? 0 : largest;
  }

  /// y = x times the first `count` rows.
  void multiply(const double* x, Index count, double* y) const {
    for_vectors([&](auto at) {
      Doubles even;  // two chains hide the latency of the additions
      Doubles odd;
      for (Index i = 0; i + 1 < count; i += 2) {
        even = mul_add(Doubles(x[i]), at.load((*this)[i]), even);
        odd = mul_add(Doubles(x[i + 1]), at.load((*this)[i + 1]), odd);
      }
      if (count % 2 == 1) even = mul_add(Doubles(x[count - 1]), at.load((*this)[count - 1]), even);
      at.store(y, even + odd);
    });
  }

 private:
  Index stride_;
  Tensor memory_;
  double* data_;
};

/// Copies a row of a real matrix.
inline void read_row(const Tensor& matrix, Index row, Index width, double* to) {
  with_real_type(matrix.dtype(),
                 [&]<class T>(T) { std::copy_n(input<T>(matrix) + row * width, width, to); });
}

/// The scores that do not depend on the position. Rows i < tags are the moves from tag i, and the
/// two after them are the start and the end.
struct Moves {
  explicit Moves(const CRFScores& given)
      : tags(given.start.size()), start(tags), end(tags + 1), scores(tags + 2, tags, forbidden) {
    for (Index i = 0; i < tags; ++i) read_row(given.transitions, i, tags, scores[i]);
    read_row(given.start, 0, tags, scores[start]);
    read_row(given.end, 0, tags, scores[end]);
  }

  Index tags;
  Index start;
  Index end;
  TagRows scores;
};

/// Moves, plus their exponentials: factors[i][j] = exp(scores[i][j] - shift[j]).
struct ScaledMoves : Moves {
  explicit ScaledMoves(const CRFScores& given)
      : Moves(given), shift(1, tags), factors(tags, tags), transposed(tags, tags, 0) {
    scores.for_vectors([&](auto at) {
      Doubles top = forbidden;
      for (Index i = 0; i < tags; ++i) top = at_least(top, at.load(scores[i]));
      top = select(equal(top, forbidden), Doubles(), top);
      at.store(shift[0], top);
      for (Index i = 0; i < tags; ++i) at.store(factors[i], exp(at.load(scores[i]) - top));
    });
    for (Index i = 0; i < tags; ++i) {
      for (Index j = 0; j < tags; ++j) transposed[j][i] = factors[i][j];
    }
  }

  TagRows shift;
  TagRows factors;
  TagRows transposed;
};

/// The paths through a sequence that is not empty.
class Lattice {
 public:
  Lattice(const ScaledMoves& moves, Index max_length)
      : moves_(moves),
        alpha_(max_length, moves.tags),
        weights_(max_length, moves.tags),
        sums_(max_length, moves.tags),
        steps_(1, max_length + 1),
        spare_(4, moves.tags, 0) {}

  /// Sums over the paths that agree with the labels; null labels allow every path.
  void forward(const TagRows& emissions, Index length, const Index* labels) {
    length_ = length;
    for (Index t = 0; t < length; ++t) {
      double* alpha = alpha_[t];
      if (t == 0) std::copy(moves_.scores[moves_.start], moves_.scores[moves_.end], alpha);
      if (t > 0) arrive(t, emissions[t]);
      alpha_.for_vectors([&](auto at) { at.store(alpha, at.load(alpha) + at.load(emissions[t])); });
      for (Index j = 0; labels != nullptr && labels[t] >= 0 && j < moves_.tags; ++j) {
        if (j != labels[t]) alpha[j] = forbidden;
      }
      const Doubles top = steps_[0][t] = alpha_.peak(t);
      alpha_.for_vectors([&](auto at) {
        at.store(alpha, at.load(alpha) - top);
        at.store(weights_[t], exp(at.load(alpha)));
      });
    }
    steps_[0][length] = share_out(length - 1, moves_.scores[moves_.end], 1, spare_[0]);
  }

  /// log sum(paths) is the sum of step(t) for t from 0 to the length. Only the last step can be
  /// `forbidden`.
  [[nodiscard]] double step(Index t) const { return steps_[0][t]; }

  /// Adds `weight` times the gradient of that logarithm: how often the paths use each score.
  void backward(double weight, const TagRows& demissions, const TagRows& dmoves) {
    double* marginal = spare_[0];
    double* earlier = spare_[1];
    const auto add_marginal = [&](double* to) {
      alpha_.for_vectors([&](auto at) { at.store(to, at.load(to) + weight * at.load(marginal)); });
    };
    add_marginal(dmoves[moves_.end]);
    for (Index t = length_ - 1; t > 0; --t, std::swap(marginal, earlier)) {
      add_marginal(demissions[t]);
      step_back(t, weight, marginal, earlier, dmoves);
    }
    add_marginal(demissions[0]);
    add_marginal(dmoves[moves_.start]);
  }

 private:
  // Terms lost to underflow are below 1e-307, which is negligible in a sum of at least this.
  static constexpr double smallest_sum = 1e-200;

  /// Returns log sum_i exp(alpha[t][i] + scores[i * stride]), and stores each term's fraction.
  double share_out(Index t, const double* scores, Index stride, double* shares) const {
    double top = std::numeric_limits<double>::lowest();
    for (Index i = 0; i < moves_.tags; ++i) {
      shares[i] = alpha_[t][i] + scores[i * stride];
      top = std::max(top, shares[i]);
    }
    double sum = 0;
    for (Index i = 0; i < moves_.tags; ++i) {
      sum += shares[i] = shares[i] == forbidden ? 0 : std::exp(shares[i] - top);
    }
    if (sum == 0) return forbidden;
    for (Index i = 0; i < moves_.tags; ++i) shares[i] /= sum;
    return top + std::log(sum);
  }

  double share_out_moves_to(Index j, Index t, double* shares) const {
    return share_out(t - 1, moves_.scores[0] + j, moves_.scores[1] - moves_.scores[0], shares);
  }

  void arrive(Index t, const double* emissions) {
    moves_.factors.multiply(weights_[t - 1], moves_.tags, sums_[t]);
    alpha_.for_vectors(
        [&](auto at) { at.store(alpha_[t], log(at.load(sums_[t])) + at.load(moves_.shift[0])); });
    for (Index j = 0; j < moves_.tags; ++j) {
      if (sums_[t][j] < smallest_sum && emissions[j] != forbidden) {
        alpha_[t][j] = share_out_moves_to(j, t, spare_[3]);
      }
    }
  }

  // The marginal of tag j at t flows back to each tag i by i's share of the sum that reached j.
  void step_back(Index t, double weight, const double* marginal, double* earlier,
                 const TagRows& dmoves) {
    double* ratios = spare_[2];
    alpha_.for_vectors([&](auto at) {
      const Doubles sum = at.load(sums_[t]);
      at.store(ratios, select(sum < smallest_sum, Doubles(),
                              at.load(marginal) / at_least(sum, smallest_sum)));
    });
    const double* weights = weights_[t - 1];
    moves_.transposed.multiply(ratios, moves_.tags, earlier);
    alpha_.for_vectors([&](auto at) {
      at.store(earlier, at.load(earlier) * at.load(weights));
      const Doubles ratio = weight * at.load(ratios);
      for (Index i = 0; i < moves_.tags; ++i) {
        const Doubles flow = ratio * at.load(moves_.factors[i]);
        at.store(dmoves[i], mul_add(Doubles(weights[i]), flow, at.load(dmoves[i])));
      }
    });
    for (Index j = 0; j < moves_.tags; ++j) {
      if (!(sums_[t][j] < smallest_sum) || marginal[j] == 0) continue;
      share_out_moves_to(j, t, spare_[3]);
      for (Index i = 0; i < moves_.tags; ++i) {
        earlier[i] += marginal[j] * spare_[3][i];
        dmoves[i][j] += weight * marginal[j] * spare_[3][i];
      }
    }
  }

  const ScaledMoves& moves_;
  Index length_ = 0;
  TagRows alpha_;    // minus the steps so far, so that each row's maximum is 0
  TagRows weights_;  // exp(alpha)
  TagRows sums_;     // the weights of the row before, times the factors
  TagRows steps_;
  TagRows spare_;  // after forward, row 0 holds the marginals of the last tag
};

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
