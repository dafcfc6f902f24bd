// The mathematical functions, against the C library in long double.

#include "autodiff/ops/math.hpp"

#include "autodiff/core/error.hpp"
#include "autodiff/ops/reduce.hpp"
#include "autodiff/tape/functional.hpp"
#include "ops/whole_range.hpp"

namespace autodiff::test {
namespace {

Real lgamma_of(Real x) {
  int sign = 0;
  return lgammal_r(x, &sign);
}

// clang-format off
std::vector<Case> math_cases() {
  const auto arc = [](Real x) { return 1 / std::sqrt((1 - x) * (1 + x)); };
  const auto flat = [](Real) { return 0; };
  return {
      {"log1p", autodiff::log1p, log1pl, [](Real x) { return 1 / (1 + x); }, {}, 4},
      {"expm1", autodiff::expm1, expm1l, expl, {}, 2},
      {"log2", autodiff::log2, log2l, [](Real x) { return 1 / (x * std::log(2.0L)); }, {}, 2},
      {"log10", autodiff::log10, log10l, [](Real x) { return 1 / (x * std::log(10.0L)); }, {}, 2},
      {"rsqrt", rsqrt, [](Real x) { return 1 / std::sqrt(x); }, {}, {}, 2},
      {"tan", autodiff::tan, tanl, [](Real x) { return std::pow(std::cos(x), -2); }},
      {"asin", autodiff::asin, asinl, arc, {}, 4},
      {"acos", autodiff::acos, acosl, [=](Real x) { return -arc(x); }, {}, 4},
      {"atan", autodiff::atan, atanl, [](Real x) { return 1 / (1 + x * x); }, {}, 4},
      {"sinh", autodiff::sinh, sinhl, coshl, {}, 4},
      {"cosh", autodiff::cosh, coshl, sinhl, {}, 4},
      {"asinh", autodiff::asinh, asinhl, [](Real x) { return 1 / std::hypot(x, 1.0L); }, {}, 4},
      {"acosh", autodiff::acosh, acoshl,
       [](Real x) { return 1 / (std::sqrt(x - 1) * std::sqrt(x + 1)); }, {}, 4},
      {"atanh", autodiff::atanh, atanhl, [](Real x) { return 1 / ((1 - x) * (1 + x)); },
       [](Real x) { return std::abs(x) > 1 ? 1 : 0; }, 4},
      {"erfc", autodiff::erfc, erfcl,
       [](Real x) { return -2 * std::exp(-x * x) / std::sqrt(std::acos(-1.0L)); }},
      {"lgamma", autodiff::lgamma, lgamma_of},
      {"floor", autodiff::floor, floorl, flat, {}, 0},
      {"ceil", autodiff::ceil, ceill, flat, {}, 0},
      {"trunc", autodiff::trunc, truncl, flat, {}, 0},
      {"round", autodiff::round, rintl, flat, {}, 0}};
}
// clang-format on

const Values special_values{0,      -0.0,    0.5,   -0.5,   1,           -1,   1.5,   -1.5,  2.5,
                            2,      -2,      3,     -3,     0.49999997F, 88.5, 89.25, 709.5, 710.25,
                            1e-42F, -1e-42F, 3e38F, -3e38F, inf,         -inf, nan};

/// Within `limit` epsilons; but a zero, an infinity or NaN exactly, with the zero's sign.
template <class T>
bool agrees(double got, Real want, double limit) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(want)) return std::isnan(got);
  if (want == 0) return got == 0 && std::signbit(got) == std::signbit(want);
  if (std::isinf(static_cast<T>(want))) return got == static_cast<T>(want);
  return std::abs(got - want) <= limit * Limits::epsilon() * (std::abs(want) + Limits::min());
}

using PairFunction = std::function<Var(const Var&, const Var&)>;

template <class T>
void check_pairs(const PairFunction& f, const std::function<Real(T, T)>& exact, double limit,
                 const Values& first, const Values& second) {
  const Tensor left = tensor(first).to(dtype_of<T>);
  const Tensor right = tensor(second).to(dtype_of<T>);
  std::vector<Real> want;
  for (const T a : left.values<T>()) {
    for (const T b : right.values<T>()) want.push_back(exact(a, b));
  }
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    const Values got = values(f(left.reshape({left.size(), 1}), right).value());
    std::size_t i = 0;
    while (i + 1 < got.size() && agrees<T>(got[i], want[i], limit)) ++i;
    CAPTURE(set, dtype_of<T>, first[i / second.size()], second[i % second.size()], got[i], want[i]);
    CHECK(agrees<T>(got[i], want[i], limit));
  }
}

/// The special values, and others of every size.
void check_pairs(const PairFunction& f, const auto& exact, double limit) {
  Values x = special_values;
  Rng rng(1);
  for (const double spread : {0.01, 1.0, 7.0, 80.0, 700.0}) {
    for (int i = 0; i < 25; ++i)
      x.push_back((i % 3 == 0 ? -1 : 1) * std::exp(rng.uniform(-spread, spread)));
  }
  check_pairs<float>(f, exact, limit, x, x);
  check_pairs<double>(f, exact, limit, x, x);
}

template <class T>
T python_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(T(0), b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

}  // namespace

TEST_CASE("mathematical functions are accurate over the whole range, and raise no needless flag") {
  for (const Case& c : math_cases()) {
    check_accuracy(c);
    check_flags(c);
  }
}

TEST_CASE("mathematical functions treat zeros, infinities and NaN as the C library does") {
  for (const Case& c : math_cases()) {
    INFO(c.name);
    const auto f = [&](const Var& x, const Var&) { return c.function(x); };
    const auto exact = [&](Real x, Real) { return c.value(x); };
    check_pairs<float>(f, exact, c.limit, special_values, {0});
    check_pairs<double>(f, exact, c.limit, special_values, {0});
  }
}

TEST_CASE("functions of two operands agree with the C library") {
  check_pairs(autodiff::atan2, atan2l, 4);
  check_pairs(autodiff::hypot, hypotl, 2);
  check_pairs([](Var a, Var b) { return pow(a, b); }, powl, 2);
  check_pairs(
      autodiff::remainder, [](auto a, auto b) { return python_remainder(a, b); }, 0);
}

TEST_CASE("exact powers and their logarithms come out exactly") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const DType dtype : {DType::f32, DType::f64}) {
      CAPTURE(set, dtype);
      const Tensor k = arange(0, 11, 1, dtype);
      for (const double base : {2, 3, 4, 10}) {
        Values powers{1};
        while (powers.size() < 11) powers.push_back(powers.back() * base);
        CHECK(values(pow(base, k).value()) == powers);
      }
      CHECK(values(log2(pow(2, k)).value()) == values(k));
      CHECK(values(log10(pow(10, k)).value()) == values(k));
    }
  }
}

TEST_CASE("functions that level off or straighten have no curvature at infinity") {
  const Tensor x = tensor({inf, -inf});
  const auto check = [&](const auto& f, const Values& slopes) {
    const auto first = grad([&](Var v) { return sum(f(v)); });
    CHECK(values(first(x)) == slopes);
    CHECK(values(grad([&](Var v) { return sum(first(v)); })(x)) == Values{0, 0});
    CHECK(values(jvp(first, x, ones_like(x)).second) == Values{0, 0});
  };
  check([](Var v) { return atan(v); }, {0, 0});
  check([](Var v) { return asinh(v); }, {0, 0});
  check([](Var v) { return hypot(v, 2); }, {1, -1});
  check([](Var v) { return atan2(2, v); }, {0, 0});

  // In the finite operand too, and across the two.
  const Tensor point = tensor({-inf, 3.0});
  const auto radius = [](Var v) { return hypot(v[0], v[1]); };
  const auto angle = [](Var v) { return atan2(v[0], v[1]); };
  CHECK(values(grad(radius)(point)) == Values{-1, 0});
  CHECK(values(grad(angle)(point)) == Values{0, 0});
  CHECK(values(hessian(radius)(point)) == Values{0, 0, 0, 0});
  CHECK(values(hessian(angle)(point)) == Values{0, 0, 0, 0});
}

TEST_CASE("logaddexp neither overflows nor makes NaN of infinities") {
  const Tensor a = tensor({1000.0, -1000.0, -inf, -inf, inf, inf, 0.0, nan, 1.0});
  const Tensor b = tensor({1000.0, -1000.0, -inf, 2.0, inf, -inf, -80.0, 1.0, nan});
  const double ln2 = std::log(2.0);
  const Tensor y = logaddexp(a, b).value();
  CHECK(distance(y, tensor({1000 + ln2, ln2 - 1000, -inf, 2.0, inf, inf, 0.0, nan, nan})) < 1e-15);
  CHECK(agrees<double>(values(y)[6], std::exp(-80.0L), 2));
}

TEST_CASE("digamma and polygamma have their known values") {
  struct Point {
    int order;
    double x;
    double value;  // from mpmath
  };
  const std::vector<Point> points{{0, 1e-300, -9.999999999999999e+299},
                                  {0, 0.3, -3.502524222200133},
                                  {0, 1, -0.5772156649015329},
                                  {0, 1.4616321449683622, -9.241265521729427e-17},
                                  {0, 7.7, 1.9748820949131018},
                                  {0, 10, 2.251752589066721},
                                  {0, 1e+300, 690.7755278982137},
                                  {0, -0.75, -2.894120200042932},
                                  {0, -1000.125, 14.492855717113763},
                                  {0, -1e-20, 1e+20},
                                  {1, 1e-100, 1e+200},
                                  {1, 1, 1.6449340668482264},
                                  {1, 11.9, 0.08766320119000419},
                                  {1, 12, 0.08690187287176838},
                                  {1, 1e+300, 1e-300},
                                  {1, -1e-20, 1.0000000000000002e+40},
                                  {1, -1000.25, 19.738209551699786},
                                  {2, 0.5, -16.82879664423432},
                                  {2, -3.25, 123.95521103942203},
                                  {3, 16, 0.0005359612597642189},
                                  {7, 2.5, 3.565236352523131},
                                  {20, 50, -1.5484472745325126e-17},
                                  {0, 0.0, -inf},
                                  {0, -0.0, inf},
                                  {0, -2, nan},
                                  {0, inf, inf},
                                  {0, -inf, nan},
                                  {0, nan, nan},
                                  {1, 0, inf},
                                  {1, -3, inf},
                                  {2, 0, -inf},
                                  {1, inf, 0},
                                  {1, nan, nan}};
  for (const Point& p : points) {
    const double got = polygamma(p.order, scalar(p.x)).item();
    CAPTURE(p.order, p.x, got);
    CHECK(agrees<double>(got, p.value, 4 + p.order));
  }
}

TEST_CASE("digamma is accurate over the whole range") {
  const auto exact = [](Real x) -> Real {
    const Real pi = std::acos(-1.0L);
    if (x == 0) return -1 / x;
    if (x < 0 && x == std::floor(x)) return nan;
    Real sum = x < 0 ? -pi / std::tan(pi * (x - std::rint(x))) : 0;
    if (x < 0) x = 1 - x;
    while (x < 200) sum -= 1 / x++;
    const Real r = 1 / (x * x);
    return sum + std::log(x) - 0.5 / x - r * (1.0L / 12 - r * (1.0L / 120 - r / 252));
  };
  const auto floor = [](Real x) { return x < 0 ? std::log(1 - x) : 0.01; };
  check_range<float>(digamma, false, exact, 8, floor);
  check_range<double>(digamma, false, exact, 8, floor);
}

TEST_CASE("floor_divide and remainder are Python's") {
  for (const DType dtype : {DType::f32, DType::f64, DType::i32, DType::i64}) {
    const Tensor a = tensor({7, -7, 7, -7, 6, 0}).to(dtype);
    const Tensor b = tensor({2, 2, -2, -2, -3, 5}).to(dtype);
    CHECK(values(floor_divide(a, b).value()) == Values{3, -4, -4, 3, -2, 0});
    CHECK(values(remainder(a, b).value()) == Values{1, 1, -1, -1, 0, 0});
  }
  const Tensor quotients =
      floor_divide(tensor({1.0, 1.0, -1.0, 0.0, 1e300}), tensor({0.1, 0.0, inf, 0.0, 0.5})).value();
  CHECK(distance(quotients, tensor({9.0, inf, -1.0, nan, 2e300})) == 0);

  constexpr Index lowest = std::numeric_limits<Index>::lowest();
  CHECK(floor_divide(scalar(lowest), -1).item<Index>() == lowest);
  CHECK(remainder(scalar(lowest), -1).item<Index>() == 0);
  CHECK(remainder(scalar(~std::uint64_t{0}), 10).item() == 5);
}

TEST_CASE("integers keep their type and all their digits") {
  constexpr Index large = (Index{1} << 60) + 1;
  const Tensor x = tensor<Index>({-large, -2, 0, 3});
  using Integers = std::vector<Index>;
  CHECK(same_bits(abs(x).value(), tensor(Integers{large, 2, 0, 3})));
  CHECK(same_bits(sign(x).value(), tensor(Integers{-1, -1, 0, 1})));
  CHECK(same_bits(clamp(x, -inf, 1).value(), tensor(Integers{-large, -2, 0, 1})));
  CHECK(same_bits(round(x).value(), x));
  CHECK(pow(scalar(Index{-3}), 39).item<Index>() == -4'052'555'153'018'976'267);
  CHECK(pow(scalar(4), 1.5).item() == 8);
  CHECK(square(scalar(-3)).item() == 9);
  const Tensor unsigned_values = tensor<std::uint32_t>({0, 4'000'000'000});
  CHECK(same_bits(abs(unsigned_values).value(), unsigned_values));
  CHECK(same_bits(clamp(unsigned_values, -5, 1e30).value(), unsigned_values));
  CHECK(values(sign(unsigned_values).value()) == Values{0, 1});
  CHECK_THROWS_AS(clamp(unsigned_values, -5, -1), TypeError);
}

TEST_CASE("NaN and infinities are found, compared and replaced") {
  const Tensor x = tensor({nan, inf, -inf, -2.0, 0.0});
  CHECK(values(isnan(x).value()) == Values{1, 0, 0, 0, 0});
  CHECK(values(isinf(x).value()) == Values{0, 1, 1, 0, 0});
  CHECK(values(isfinite(x).value()) == Values{0, 0, 0, 1, 1});
  CHECK(isfinite(scalar(3)).item<bool>());
  CHECK_FALSE(isinf(scalar(3)).item<bool>());
  CHECK(distance(sign(x).value(), tensor({nan, 1.0, -1.0, -1.0, 0.0})) == 0);

  const double most = std::numeric_limits<float>::max();
  CHECK(values(nan_to_num(x.to(DType::f32)).value()) == Values{0, most, -most, -2, 0});
  const auto [y, slope] = value_and_slope(
      [](Var t) { return nan_to_num(t, {.nan = inf, .posinf = 1, .neginf = 2}); }, x);
  CHECK(y == Values{inf, 1, 2, -2, 0});
  CHECK(slope == Values{0, 0, 0, 1, 1});

  CHECK(values(isclose(x, x).value()) == Values{0, 1, 1, 1, 1});
  CHECK(values(isclose(x, inf).value()) == Values{0, 1, 0, 0, 0});
  CHECK(allclose(x, x, {.equal_nan = true}));
  CHECK(values(isclose(tensor({9, 11, 12}), 10, {.rtol = 0.1}).value()) == Values{1, 1, 0});
  CHECK(allclose(scalar(0.1F), 0.1, {.rtol = 0, .atol = 0}));
  CHECK(allclose(scalar(0.1F), scalar(0.1)));
  CHECK_FALSE(allclose(tensor({0.0, 1e-7}), 0));
  CHECK(allclose(zeros({0}), 1));
}

TEST_CASE("the functions of plain numbers are not hidden") {
  STATIC_REQUIRE(std::is_same_v<decltype(floor(2.5)), double>);
  CHECK(hypot(3, 4) + pow(2, 3) + remainder(7.0, 4.0) == 12);
  CHECK(isnan(nan));
}

}  // namespace autodiff::test
