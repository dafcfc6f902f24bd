// For the updates of weights and averages, as formula.hpp describes. It needs `binade` too.

/// x + change, rounded so that small changes add up. The dither, from -1/2 to 1/2 of x's last
/// place, comes before the rounding. If dithers are spread evenly, nothing is lost on average.
template <class T, class V>
AUTODIFF_FORMULA V add_dithered(V x, V change, V dither) {
  const V nudged = mul_add(dither * V(std::numeric_limits<T>::epsilon()), binade(x), change);
  return select(abs(change) <= 0, x, x + nudged);
}
