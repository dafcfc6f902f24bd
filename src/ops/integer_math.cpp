#include "ops/integer_math.hpp"

#include <cmath>
#include <limits>

#include "autodiff/ops/arithmetic.hpp"
#include "core/access.hpp"
#include "ops/check.hpp"

namespace autodiff {

Var abs_of_integers(const Var& x) {
  return x.dtype() == DType::u32 || x.dtype() == DType::u64 ? x : maximum(x, 0 - x);
}

Var clamp_integers(const Var& x, double low, double high) {
  // The type holds [first, end), and a double holds both of those exactly.
  const auto [first, end] = with_any_type(x.dtype(), []<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return std::pair(static_cast<double>(Limits::lowest()), std::ldexp(1.0, Limits::digits));
  });
  const auto checked = [&, lowest = first, past = end](double bound) {
    if (bound != std::trunc(bound) || bound < lowest || bound >= past) {
      Check("clamp").fail<TypeError>("the bound {} does not fit {}; cast x first", bound,
                                     x.dtype());
    }
    return bound;
  };
  const Var raised = low <= first ? x : maximum(x, checked(low));
  return high >= end ? raised : minimum(raised, checked(high));
}

}  // namespace autodiff
