#include "autodiff/ops/sampling.hpp"

#include <map>

#include "autodiff/core/error.hpp"
#include "autodiff/tape/tape.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

constexpr Index draws = 20'000;

/// Each value comes up within four standard deviations of its share, and no other does.
void check_shares(const Tensor& drawn, const std::map<double, double>& shares) {
  std::map<double, double> counts;
  for (const double value : values(drawn)) ++counts[value];
  CHECK(counts.size() == shares.size());
  const auto total = static_cast<double>(drawn.size());
  for (const auto& [value, share] : shares) {
    CHECK(std::abs(counts[value] - total * share) <= 4 * std::sqrt(total * share * (1 - share)));
  }
}

}  // namespace

TEST_CASE("one seed gives the same draws everywhere") {
  Rng rng(7);
  CHECK(values(randint({5}, rng, -3, 100)) == Values{0, 4, 41, 60, 24});
  CHECK(values(randperm(6, rng)) == Values{3, 5, 2, 0, 1, 4});
  CHECK(values(bernoulli({6}, rng, 0.5)) == Values{0, 1, 1, 1, 0, 0});
  CHECK(values(categorical(tensor({0.5, 0.0, 1.0}), rng, {.logits = true, .samples = 6})) ==
        Values{2, 1, 1, 2, 0, 2});
}

TEST_CASE("draws have their distributions") {
  Rng rng(1);
  check_shares(randint({draws}, rng, -1, 3, DType::i32),
               {{-1, 0.25}, {0, 0.25}, {1, 0.25}, {2, 0.25}});
  check_shares(bernoulli({draws}, rng, 0.1, DType::boolean), {{0, 0.9}, {1, 0.1}});
  check_shares(bernoulli(full({draws}, 0.75), rng), {{0, 0.25}, {1, 0.75}});
  CHECK(values(bernoulli(tensor({0.0, 1.0}), rng)) == Values{0, 1});

  const Tensor weights = tensor({{0.0, 1e308, 0.0, 1.5e308, 0.0}, {1e-320, 0.0, 0.0, 0.0, 0.0}});
  const Tensor classes = categorical(weights, rng, {.samples = draws});
  REQUIRE(classes.shape() == Shape{2, draws});
  check_shares(classes.rows(0, 1), {{1, 0.4}, {3, 0.6}});
  check_shares(classes.rows(1, 2), {{0, 1}});
  const Tensor logits = tensor({1000.0, -inf, 1000 + std::log(9.0), 0.0});
  check_shares(categorical(logits, rng, {.logits = true, .samples = draws}), {{0, 0.1}, {2, 0.9}});

  Values orders;
  for (int i = 0; i < 3000; ++i) {
    const Values order = values(randperm(3, rng));
    orders.push_back(100 * order[0] + 10 * order[1] + order[2]);
  }
  constexpr double sixth = 1.0 / 6;
  check_shares(tensor(orders),
               {{12, sixth}, {21, sixth}, {102, sixth}, {120, sixth}, {201, sixth}, {210, sixth}});
}

TEST_CASE("draws have their shapes and types") {
  Rng rng;
  CHECK(categorical(ones({2, 3, 4}), rng).shape() == Shape{2, 3});
  CHECK(categorical(ones({4}), rng).rank() == 0);
  CHECK(categorical(ones({0, 4}), rng).dtype() == DType::i64);
  CHECK(categorical(ones({2, 4}), rng, {.samples = 0}).shape() == Shape{2, 0});
  CHECK(randperm(0, rng).size() == 0);
  CHECK(bernoulli(ones({2}, DType::f64), rng).dtype() == DType::f64);
  constexpr Index most = std::numeric_limits<Index>::max();
  CHECK(randint({}, rng, most - 1, most).item<Index>() == most - 1);
}

TEST_CASE("permutation moves whole rows, and their gradients back") {
  Rng rng(3);
  const Tensor order = [copy = rng]() mutable { return randperm(5, copy, DType::f32); }();
  Tape tape;
  const Var x = tape.variable(arange(0, 5).reshape({5, 1}));
  const Var y = permutation(x, rng);
  CHECK(values(y.value()) == values(order));
  tape.backward(y, y.value());
  CHECK(same_bits(tape.grad(x), x.value()));
}

TEST_CASE("draws refuse what is no distribution") {
  Rng rng;
  CHECK_FAILS(randint({1}, rng, 2, 2), ValueError, "randint: [2, 2) holds no number");
  CHECK_FAILS(randint({1}, rng, -1, 2, DType::u32), ValueError,
              "uint32 cannot hold all of [-1, 2)");
  CHECK_FAILS(randint({1}, rng, 0, 1 << 25, DType::f32), ValueError, "float32 cannot hold");
  CHECK_FAILS(randint({1}, rng, -2, std::numeric_limits<Index>::max()), ValueError, "more numbers");
  CHECK_FAILS(randperm(-1, rng), ValueError, "randperm: the count must be at least 0");
  CHECK_FAILS(permutation(scalar(1.0), rng), ShapeError, "permutation: x is a scalar");
  CHECK_FAILS(bernoulli({1}, rng, 1.5), ValueError,
              "bernoulli: the probability must be from 0 to 1");
  CHECK_FAILS(bernoulli(scalar(nan), rng), ValueError, "from 0 to 1, not nan");
  CHECK_FAILS(categorical(tensor({1.0, -1.0}), rng), ValueError, "for logits, set .logits");
  CHECK_FAILS(categorical(tensor({{1.0}, {0.0}}), rng), ValueError, "distribution 1 has no class");
  CHECK_FAILS(categorical(tensor({-inf}), rng, {.logits = true}), ValueError, "has no class");
  CHECK_FAILS(categorical(tensor({nan}), rng, {.logits = true}), ValueError, "has the logit nan");
  CHECK_FAILS(categorical(ones({2, 0}), rng), ValueError, "has no class");
  CHECK_FAILS(categorical(scalar(1.0), rng), ShapeError, "categorical: the weights are a scalar");
  CHECK(rng.state() == Rng().state());
}

}  // namespace autodiff::test
