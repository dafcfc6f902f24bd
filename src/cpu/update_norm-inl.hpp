// The first pass of a step: the norms of the gradients, in float64.

#include <cmath>

#include "cpu/simd-inl.hpp"
#include "cpu/update_pieces.hpp"

#if defined(AUTODIFF_UPDATE_NORM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef AUTODIFF_UPDATE_NORM_INL
#undef AUTODIFF_UPDATE_NORM_INL
#else
#define AUTODIFF_UPDATE_NORM_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace autodiff::HWY_NAMESPACE {

template <class T>
HWY_INLINE Vec<double> load_wide(const T* from) {
  using Wide = Vec<double>;
  if constexpr (std::is_same_v<T, double>) {
    return Wide::load(from);
  } else {
    return hn::PromoteTo(Wide::Tag(), hn::LoadU(hn::Rebind<float, Wide::Tag>(), from));
  }
}

/// The sum of (scale (g + l2 w))^2 over a piece. Unless General, scale is 1 and l2 is 0.
template <class T, bool General>
double sum_of_squares(const GradientTerms& gradient, const UpdatePiece& piece, double scale) {
  using Wide = Vec<double>;
  constexpr int chains = 4;
  const T* g = input<T>(gradient.sum);
  const T* w = gradient.l2 != 0 ? input<T>(gradient.weights) : g;
  const double l2 = scale * gradient.l2;
  const Index width = row_width(gradient);

  std::array<Wide, chains> sums;
  double rest = 0;
  const Index spans = piece.listed ? piece.end - piece.begin : 1;
  for (Index span = 0; span < spans; ++span) {
    Index i = (piece.listed ? gradient.rows[piece.begin + span] : piece.begin) * width;
    const Index end = piece.listed ? i + width : piece.end * width;
    for (; i + chains * Wide::lanes <= end; i += chains * Wide::lanes) {
      HWY_UNROLL(4)
      for (int chain = 0; chain < chains; ++chain) {
        const Index at = i + chain * Wide::lanes;
        Wide x = load_wide(g + at);
        if constexpr (General) x = mul_add(l2, load_wide(w + at), scale * x);
        sums[chain] = mul_add(x, x, sums[chain]);
      }
    }
    for (; i < end; ++i) {
      const double x = General ? scale * g[i] + l2 * w[i] : g[i];
      rest += x * x;
    }
  }
  return (sums[0] + sums[1] + sums[2] + sums[3]).sum() + rest;
}

template <class T>
GradientNorm piece_norm(const GradientTerms& gradient, const UpdatePiece& piece) {
  const double squares = gradient.l2 != 0 ? sum_of_squares<T, true>(gradient, piece, 1)
                                          : sum_of_squares<T, false>(gradient, piece, 1);
  if (std::isfinite(squares)) return {std::sqrt(squares) / GradientNorm::unit};
  // Either an element is not finite, or float64 squares overflowed, which smaller ones will not.
  constexpr double scale = 0x1p-600;
  return {std::sqrt(sum_of_squares<T, true>(gradient, piece, scale)) /
          (scale * GradientNorm::unit)};
}

inline void measure_gradients(std::span<const UpdateJob> jobs, std::span<GradientNorm> norms) {
  const UpdatePieces pieces(jobs, [](const GradientTerms& gradient) {
    return gradient.lazy || (gradient.sparse && gradient.l2 == 0);
  });
  std::vector<GradientNorm> parts(pieces.size());
  pieces.run([&](Index position) {
    const GradientTerms& gradient = jobs[pieces[position].job].gradient;
    parts[position] = with_real_type(gradient.sum.dtype(), [&]<class T>(T) {
      return piece_norm<T>(gradient, pieces[position]);
    });
  });
  std::fill(norms.begin(), norms.end(), GradientNorm());
  for (Index position = 0; position < pieces.size(); ++position) {
    norms[pieces[position].job].join(parts[position]);
  }
}

}  // namespace autodiff::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
