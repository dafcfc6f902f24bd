// Values and edge cases of scans, spreads, norms and counts.

#include <cfenv>

#include "autodiff/autodiff.hpp"
#include "support/arrays.hpp"

namespace autodiff::test {

using Catch::Approx;

TEST_CASE("running sums and products go along any axis") {
  const Var x = counting({2, 3}) + 1;
  CHECK(is(cumsum(x), {2, 3}, {1, 3, 6, 4, 9, 15}));
  CHECK(is(cumsum(x, -2), {2, 3}, {1, 2, 3, 5, 7, 9}));
  CHECK(is(cumprod(x), {2, 3}, {1, 2, 6, 4, 20, 120}));
  CHECK(is(cumsum(tensor({1.0, inf, 1.0})), {3}, {1, inf, inf}));
  CHECK(is(prod(x), {}, {720}));
  CHECK(is(prod(x, 0, {.keepdims = true}), {1, 3}, {4, 10, 18}));
  CHECK(is(prod(counting({2, 2, 2}), {-1, 0}), {2}, {0, 252}));
  CHECK(is(prod(x, std::vector<int>()), {2, 3}, {1, 2, 3, 4, 5, 6}));
  CHECK(is(prod(zeros({0, 2}), 0), {2}, {1, 1}));
}

TEST_CASE("integers and bool run in 64 bits") {
  CHECK(is(cumsum(tensor({true, false, true})), {3}, {1, 1, 2}));
  CHECK(is(cumsum(tensor({INT32_MAX, 1})), {2}, {INT32_MAX, 0x1p31}));
  CHECK(is(prod(tensor({-65536, 65536})), {}, {-0x1p32}));
  CHECK(prod(zeros({0}, DType::i32)).dtype() == DType::i64);
  CHECK(cumsum(zeros({1}, DType::u64)).dtype() == DType::u64);
}

TEST_CASE("a product's derivatives are right at zeros") {
  const auto product = [](Var x) { return prod(x); };
  CHECK(is(grad(product)(tensor({2.0, 0.0, 3.0})), {3}, {0, 6, 0}));
  CHECK(is(grad(product)(tensor({0.0, 5.0, 0.0})), {3}, {0, 0, 0}));
  CHECK(is(hessian(product)(tensor({0.0, 5.0, 0.0})), {3, 3}, {0, 0, 5, 0, 0, 0, 5, 0, 0}));
  const auto mixed = [&](Var x) { return hessian(product)(x)(0, 2); };
  CHECK(is(grad(mixed)(zeros({3}, DType::f64)), {3}, {0, 1, 0}));
}

TEST_CASE("a variance loses nothing to an offset") {
  CHECK(is(var(tensor({1.0, 2.0, 6.0}), {}, {.correction = 1}), {}, {7}));
  CHECK(is(var(tensor({0x1p23F, 0x1p23F + 1})), {}, {0.25}));  // float32 cannot hold the mean
  CHECK(is(stddev(tensor({0x1p52, 0x1p52 + 1})), {}, {0.5}));
  CHECK(is(var(full({1000}, 0.1, DType::f64)), {}, {0}));
  CHECK(is(var(counting({2, 2}), 0, {.keepdims = true}), {1, 2}, {1, 1}));
  CHECK(is(var(scalar(3.0)), {}, {0}));
  CHECK(is(var(zeros({0})), {}, {0}));
  CHECK(stddev(tensor({-1e30F, 1e30F})).item() == Approx(1e30));
  CHECK(is(grad([](Var x) { return stddev(x); })(full({3}, 0.1)), {3}, {0, 0, 0}));
}

TEST_CASE("the median is the middle, or the mean of two") {
  CHECK(is(median(tensor({5.0, 1.0, 2.0})), {}, {2}));
  CHECK(is(median(tensor({{5.0, 1.0}, {2.0, inf}})), {}, {3.5}));
  CHECK(is(median(tensor({{5.0, 1.0, nan}, {2.0, 0.0, 4.0}}), -1, {true}), {2, 1}, {nan, 2}));
  CHECK(is(median(tensor({1e308, 1e308})), {}, {1e308}));
  CHECK(is(median(scalar(3.0)), {}, {3}));
}

TEST_CASE("norms of every order") {
  const Var x = tensor({{3.0, -4.0}, {0.0, 2.0}});
  CHECK(is(norm(x, 2, -1), {2}, {5, 2}));
  CHECK(is(norm(x, 1, 0, {.keepdims = true}), {1, 2}, {3, 6}));
  CHECK(is(norm(x, inf), {}, {4}));
  CHECK(is(norm(x, -inf, 1), {2}, {3, 0}));
  CHECK(is(norm(x, 0), {}, {3}));
  CHECK(norm(x, 3).item() == Approx(std::cbrt(99)).epsilon(1e-14));
  CHECK(is(norm(x, -1), {}, {0}));
  CHECK(is(norm(scalar(-2.0)), {}, {2}));
  CHECK(is(norm(zeros({2, 0}), inf, 1), {2}, {0, 0}));
  CHECK(is(norm(tensor({{inf, 1.0}, {nan, 1.0}}), 2, 1), {2}, {inf, nan}));
}

TEST_CASE("a norm neither overflows nor underflows, and is flat at the origin") {
  const auto [dtype, scale] =
      GENERATE(std::pair(DType::f32, 0x1p120), std::pair(DType::f32, 0x1p-140),
               std::pair(DType::f64, 0x1p1000), std::pair(DType::f64, 0x1p-1050));
  const Tensor x = tensor({3 * scale, -4 * scale}).to(dtype);
  std::feclearexcept(FE_ALL_EXCEPT);
  CHECK(norm(x).item() == 5 * scale);
  CHECK(distance(grad([](Var v) { return norm(v); })(x), tensor({0.6, -0.8})) < 1e-7);
  CHECK(norm(x, 100).item() / scale == Approx(4));
  for (const double p : {0.5, 1.0, 1.5, 2.0, 3.0, inf}) {
    CAPTURE(p);
    const auto length = [=](Var v) { return norm(v, p); };
    CHECK(is(grad(length)(zeros({2}, dtype)), {2}, {0, 0}));
    CHECK(is(hessian(length)(zeros({2}, dtype)), {2, 2}, {0, 0, 0, 0}));
    CHECK(is(grad(length)(tensor({0.0, -2.0})), {2}, {0, -1}));
  }
  CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
}

TEST_CASE("any, all and count_nonzero take NaN for true") {
  const Var x = tensor({{0.0, -0.0}, {nan, 0.0}, {0.5, -1.0}});
  CHECK(is(count_nonzero(x, 1), {3}, {0, 1, 2}));
  CHECK(is(any(x, -1), {3}, {0, 1, 1}));
  CHECK(is(all(x, -1, {.keepdims = true}), {3, 1}, {0, 0, 1}));
  CHECK(all(x).dtype() == DType::boolean);
  CHECK_FALSE(any(zeros({0})).item<bool>());
  CHECK(all(zeros({0})).item<bool>());
}

}  // namespace autodiff::test
