#pragma once

// Checks of an elementwise function over all of a type's range, against one in long double.

#include <cfenv>
#include <functional>

#include "autodiff/tape/tape.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

using Real = long double;
using Exact = std::function<Real(Real)>;
using Function = std::function<Var(const Var&)>;

/// Every binade of the type, subnormals included, and a fine grid where functions bend.
template <class T>
Tensor whole_range() {
  using Limits = std::numeric_limits<T>;
  Values x{0, Limits::max()};
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power) {
    x.push_back(std::ldexp(1 + (power & 7) / 8.3, power));
  }
  for (int step = 1; step < 1200; ++step) x.push_back(step * (step < 800 ? 0.01003 : 0.0331));
  for (int step = 1; step < 300; ++step) x.push_back(step * 2.503);
  for (const double value : Values(x)) x.push_back(-value);
  return tensor(x).to(dtype_of<T>);
}

inline std::pair<Values, Values> value_and_slope(const Function& f, const Tensor& at) {
  Tape tape;
  const Var x = tape.variable(at);
  const Var y = f(x);
  tape.backward(y, ones_like(at));
  return {values(y.value()), values(tape.grad(x))};
}

/// Errors are relative, in epsilons, to |exact| + floor(x). Near underflow they are absolute.
template <class T>
void check_range(const Function& f, bool slope, const Exact& exact, double limit,
                 const Exact& floor) {
  using Limits = std::numeric_limits<T>;
  const Tensor points = whole_range<T>();
  const Values x = values(points);
  std::vector<Real> want(x.size());
  std::transform(x.begin(), x.end(), want.begin(), exact);
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    const Values got = slope ? value_and_slope(f, points).second : values(f(points).value());
    Real worst = 0;
    double worst_x = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (got[i] == static_cast<T>(want[i]) || (std::isnan(got[i]) && std::isnan(want[i])))
        continue;
      const Real size = std::abs(want[i]) + (floor ? floor(x[i]) : 0) + 1024 * Real{Limits::min()};
      const Real error = std::abs(got[i] - want[i]) / size / Limits::epsilon();
      if (error <= worst) continue;
      worst = std::isnan(error) ? std::numeric_limits<Real>::infinity() : error;
      worst_x = x[i];
    }
    INFO(set << ", " << to_string(dtype_of<T>) << (slope ? " slope" : " value") << " at "
             << worst_x);
    CHECK(worst <= limit);
  }
}

struct Case {
  std::string name;
  Function function;
  Exact value;
  Exact slope;
  Exact slope_floor;  // where a slope crosses zero
  double limit = 8;
};

inline void check_accuracy(const Case& c) {
  INFO(c.name);
  check_range<float>(c.function, false, c.value, c.limit, {});
  check_range<double>(c.function, false, c.value, c.limit, {});
  if (!c.slope) return;
  check_range<float>(c.function, true, c.slope, c.limit, c.slope_floor);
  check_range<double>(c.function, true, c.slope, c.limit, c.slope_floor);
}

/// No floating-point flag is raised where the function and its slope are finite.
inline void check_flags(const Case& c) {
  const RuntimeGuard guard;
  for (const Tensor& range : {whole_range<float>(), whole_range<double>()}) {
    const Values x = values(range);
    const auto [y, slope] = value_and_slope(c.function, range);
    Values valid;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (std::isfinite(y[i]) && std::isfinite(slope[i])) valid.push_back(x[i]);
    }
    const Tensor points = tensor(valid).to(range.dtype());
    for (const std::string& set : instruction_sets()) {
      CAPTURE(c.name, set, to_string(range.dtype()));
      set_instruction_set(set);
      std::feclearexcept(FE_ALL_EXCEPT);
      value_and_slope(c.function, points);
      CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    }
  }
}

}  // namespace autodiff::test
