// Compiled without fused multiply-adds, so that every platform rounds alike.

#include "autodiff/ops/sampling.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <numeric>

#include "autodiff/ops/rearrange.hpp"
#include "core/access.hpp"
#include "core/observer.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

void check_whole_numbers_fit(const Check& check, Index low, Index high, DType dtype) {
  const bool fits = with_any_type(dtype, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    constexpr Index largest = Limits::digits < 63 ? (Index{1} << Limits::digits % 63) - 1
                                                  : std::numeric_limits<Index>::max();
    return low >= (Limits::is_signed ? -largest - 1 : 0) && high - 1 <= largest;
  });
  if (!fits) check.fail<ValueError>("{} cannot hold all of [{}, {})", dtype, low, high);
}

/// e^x for x <= 0, by Taylor's series: std::exp rounds differently from one C library to the next.
double portable_exp(double x) {
  if (x < -700) return 0;
  const auto halvings = static_cast<int>(0.5 - x * std::numbers::log2e);
  const double rest = x + halvings * std::numbers::ln2;
  constexpr auto weights = [] {
    std::array<double, 13> inverse_factorials{1};
    for (int k = 1; k < 13; ++k) inverse_factorials[k] = inverse_factorials[k - 1] / k;
    return inverse_factorials;
  }();
  double series = 0;
  for (int k = 12; k >= 0; --k) series = series * rest + weights[k];
  return series * std::bit_cast<double>(static_cast<std::uint64_t>(1023 - halvings) << 52);
}

/// Turns one distribution's weights into running totals, with the largest weight scaled to 1.
void accumulate_weights(const Check& check, std::span<double> weights, bool logits, Index number) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  const double never = logits ? -infinite : 0;
  double largest = never;
  for (const double weight : weights) {
    if (!(weight >= never && weight < infinite)) {
      check.fail<ValueError>("distribution {} has the {} {}{}", number, logits ? "logit" : "weight",
                             weight, !logits && weight < 0 ? "; for logits, set .logits" : "");
    }
    largest = std::max(largest, weight);
  }
  if (largest == never) check.fail<ValueError>("distribution {} has no class to draw", number);
  double total = 0;
  for (double& weight : weights) {
    weight = total += logits ? portable_exp(weight - largest) : weight / largest;
  }
}

Tensor draw_bits(Rng& rng, const Tensor& probabilities) {
  const Check check("bernoulli");
  check.real("the probabilities", probabilities);
  std::vector<double> draws = probabilities.to_vector<double>();
  for (const double probability : draws) check.probability("a probability", probability);
  for (double& draw : draws) draw = rng.uniform() < draw ? 1 : 0;
  return tensor(draws, probabilities.shape()).to(probabilities.dtype()).to(probabilities.device());
}

Tensor draw_classes(Rng& rng, const Tensor& weights, const CategoricalOptions& options) {
  const Check check("categorical");
  check.real("the weights", weights);
  if (weights.rank() == 0)
    check.fail<ShapeError>("the weights are a scalar, but need an axis of classes");
  const Index samples = options.samples.value_or(1);
  check.at_least("samples", samples, 0);
  std::vector<Index> sizes(weights.shape().begin(), weights.shape().end() - 1);
  const Index count = Shape(sizes).size();
  const Index classes = weights.shape(-1);
  if (options.samples) sizes.push_back(samples);

  std::vector<double> totals = weights.to_vector<double>();
  const auto row = [&](Index number) {
    return std::span(totals).subspan(number * classes, classes);
  };
  for (Index i = 0; i < count; ++i) accumulate_weights(check, row(i), options.logits, i);
  Tensor result = empty(Shape(sizes), DType::i64);
  Index* drawn = output<Index>(result);
  for (Index i = 0; i < result.size(); ++i) {
    const std::span<double> bounds = row(i / samples);
    const double point = rng.uniform(0, bounds.back());  // below the total, even when rounded
    drawn[i] = std::upper_bound(bounds.begin(), bounds.end(), point) - bounds.begin();
  }
  return result.to(weights.device());
}

}  // namespace

Tensor randint(const Shape& shape, Rng& rng, Index low, Index high, DType dtype) {
  const Check check("randint");
  if (low >= high) check.fail<ValueError>("[{}, {}) holds no number", low, high);
  if (low < 0 && high > std::numeric_limits<Index>::max() + low) {
    check.fail<ValueError>("[{}, {}) holds more numbers than an int64 can count", low, high);
  }
  check_whole_numbers_fit(check, low, high, dtype);
  return drawn("randint", rng, {}, [=](Rng& stream, const Tensor&) {
    Tensor result = empty(shape, DType::i64);
    std::generate_n(output<Index>(result), result.size(),
                    [&] { return low + stream.below(high - low); });
    return result.to(dtype);
  });
}

Tensor randperm(Index count, Rng& rng, DType dtype) {
  const Check check("randperm");
  check.at_least("the count", count, 0);
  check_whole_numbers_fit(check, 0, count, dtype);
  return drawn("randperm", rng, {}, [=](Rng& stream, const Tensor&) {
    Tensor result = empty({count}, DType::i64);
    std::span<Index> order(output<Index>(result), count);
    std::iota(order.begin(), order.end(), 0);
    stream.shuffle(order);
    return result.to(dtype);
  });
}

Var permutation(const Var& x, Rng& rng) {
  const Check check("permutation");
  check.defined("x", x.value());
  if (x.rank() == 0) check.fail<ShapeError>("x is a scalar, which has no rows");
  return take(x, randperm(x.shape(0), rng).to(x.device()));
}

Tensor permutation(const Tensor& x, Rng& rng) { return permutation(Var(x), rng).value(); }

Tensor bernoulli(const Shape& shape, Rng& rng, double probability, DType dtype) {
  Check("bernoulli").probability("the probability", probability);
  return drawn("bernoulli", rng, {}, [=](Rng& stream, const Tensor&) {
    Tensor result = empty(shape, DType::boolean);
    std::generate_n(output<bool>(result), result.size(),
                    [&] { return stream.uniform() < probability; });
    return result.to(dtype);
  });
}

Tensor bernoulli(const Var& probabilities, Rng& rng) {
  return drawn("bernoulli", rng, probabilities.value(), &draw_bits);
}

Tensor categorical(const Var& weights, Rng& rng, const CategoricalOptions& options) {
  return drawn("categorical", rng, weights.value(), [=](Rng& stream, const Tensor& given) {
    return draw_classes(stream, given, options);
  });
}

}  // namespace autodiff
