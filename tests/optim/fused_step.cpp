// The plain update ops against exact values, and the fused step against those ops.

#include <cfenv>

#include "autodiff/ops/ops.hpp"
#include "kernels/update.hpp"
#include "optim/support.hpp"
#include "tape/gradient.hpp"

namespace autodiff::test {
namespace {

using Catch::Matchers::ContainsSubstring;

Tensor times(const Tensor& x, double factor) {
  Tensor product;
  Ops::accumulate(x, overwrite(product), factor);
  return product;
}

/// One parameter's optimizer, written op by op.
struct PlainOptimizer {
  void step(Tensor g) {
    const double rate = options.rate(t), decay = options.decay(t), clip = options.clip(t);
    const bool l2 = options.decay_mode == DecayMode::l2;
    if (l2) Ops::accumulate(w, add_to(g), decay);
    if (clip != 0) Ops::clip_gradient(g, clip);
    ++t;
    kind == "SGD" ? descend(g, rate) : adapt(g, rate);
    if (!l2) w = times(w, 1 - rate * decay);
    Ops::update_averages(raw_average, w, t, options.average_decay(0));
    decay_product *= average_decay(t, options.average_decay(0));
  }

  void descend(const Tensor& g, double rate) {
    m = times(m, options.momentum(0));
    Ops::accumulate(g, add_to(m));
    Ops::accumulate(m, add_to(w), -rate);
  }

  void adapt(const Tensor& g, double rate) {
    const double beta1 = options.beta1(0), beta2 = options.beta2(0), n = static_cast<double>(t);
    const double r = 2 / (1 - beta2) - 1;
    const double rho = r - 2 * n * std::pow(beta2, n) / (1 - std::pow(beta2, n));
    rate /= 1 - std::pow(beta1, n);
    double factor = std::sqrt(1 - std::pow(beta2, n));
    if (kind == "RAdam") {
      factor *= rho < 5 ? 0 : std::sqrt((rho - 4) * (rho - 2) * r / ((r - 4) * (r - 2) * rho));
    }
    Ops::adam(w, g, m, v, {rate * factor, beta1, beta2, options.epsilon(0)});
    if (factor == 0) Ops::accumulate(m, add_to(w), -rate);
  }

  [[nodiscard]] Tensor average() const { return times(raw_average, 1 / (1 - decay_product)); }

  std::string kind;
  OptimizerOptions options;
  Tensor w;
  Tensor m = zeros_like(w), v = zeros_like(w), raw_average = zeros_like(w);
  Index t = 0;
  double decay_product = 1;
};

/// Gives each parameter a gradient: matrices through row lookups, the others densely.
void draw_gradients(const std::vector<Parameter>& parameters, Draw& draw) {
  for (const Parameter& parameter : parameters) {
    const Tensor& w = parameter.value();
    if (w.rank() == 2) {
      const Index count = w.shape(0) / 2;
      look_up(parameter, draw.indices({count}, w.shape(0)),
              draw({count, w.shape(1)}).to(w.dtype()));
    } else {
      parameter.add_grad(draw(w.shape()).to(w.dtype()));
    }
  }
}

std::vector<Parameter> draw_parameters(const std::vector<Shape>& shapes, DType dtype, Draw& draw) {
  std::vector<Parameter> parameters(shapes.size());
  for (std::size_t i = 0; i < shapes.size(); ++i)
    parameters[i] = Parameter(draw(shapes[i]).to(dtype));
  return parameters;
}

}  // namespace

TEST_CASE("the update ops follow their formulas") {
  Tensor w = tensor({1.0, 2.0}), m = tensor({0.0, 4.0}), v = tensor({0.0, 8.0});
  const Tensor g = tensor({2.0, -8.0});
  Ops::adam(w, g, m, v, {.rate = 0.5, .beta1 = 0.5, .beta2 = 0.75, .epsilon = 1, .mod_rate = 3});
  CHECK(values(m) == Values{1, -2});
  CHECK(values(v) == Values{1, 22});
  CHECK(distance(w, tensor({0.875, 2 + 1 / (3 * std::sqrt(22) + 1)})) < 1e-15);
  CHECK(values(g) == Values{2, -8});

  Tensor average = tensor({4.0});
  Ops::update_averages(average, tensor({8.0}), 2);
  CHECK(average.item() == 7);
  Ops::update_averages(average, tensor({9.0}), 1000, 0.5);
  CHECK(average.item() == 8);
}

TEST_CASE("clip_gradient scales down only, and cannot overflow") {
  Tensor small = tensor({3.0, 4.0}), huge = tensor({3e20F, 4e20F}), zero = zeros({2});
  CHECK(Ops::clip_gradient(small, 5) == 5);
  CHECK(values(small) == Values{3, 4});
  Ops::clip_gradient(huge, 1);
  CHECK(distance(huge, tensor({0.6, 0.8})) < 1e-7);
  Tensor beyond = tensor({1.2e308, 1.6e308});
  Ops::clip_gradient(beyond, 1);
  CHECK(distance(beyond, tensor({0.6, 0.8})) < 1e-14);
  Ops::clip_gradient(zero, 0);
  CHECK(values(zero) == Values{0, 0});
  Tensor broken = tensor({1.0, inf});
  CHECK_THROWS_AS(Ops::clip_gradient(broken, 1), NonFiniteError);
  CHECK(values(broken) == Values{1, inf});
}

TEST_CASE("the update ops refuse bad operands before they write") {
  Tensor w = ones({4}), m = ones({4}), short_v = ones({3}), v = ones({4});
  CHECK_THROWS_AS(Ops::adam(w, ones({4}), m, short_v), ShapeError);
  CHECK_THROWS_AS(Ops::adam(w, ones({4}, DType::f64), m, v), TypeError);
  CHECK_THROWS_WITH(Ops::adam(w, w, m, v, {.beta2 = 1}), ContainsSubstring("beta2 must be in"));
  CHECK_THROWS_AS(Ops::update_averages(m, short_v, 1), ShapeError);
  CHECK_THROWS_AS(Ops::clip_gradient(w, -1), ValueError);
  for (const Tensor& each : {w, m, v}) CHECK(values(each) == Values(4, 1));
}

TEST_CASE("gradient noise has the stated variance, as an op and in a step") {
  constexpr Index count = 40000;
  Rng rng(1);
  Tensor g = zeros({count}, DType::f64);
  Ops::add_gradient_noise(g, 1e-6, 1, rng);
  CHECK(values(g) == Values(count, 0));

  const Parameter parameter(g.clone());
  SGD sgd({parameter}, {.rate = 1, .clip = 1e-3, .noise = 0.3});
  parameter.add_grad(g);
  sgd.step();
  Ops::add_gradient_noise(g, 0.3, 1, rng);
  for (const Tensor& noise : {g, parameter.value()}) {
    double sum = 0, squares = 0;
    for (const double x : values(noise)) sum += x, squares += x * x;
    CHECK(std::abs(sum / count) < 0.01);
    CHECK(squares / count == Catch::Approx(0.3 / std::pow(2, 0.55)).epsilon(0.03));
  }

  const Tensor first = parameter.value().clone();
  parameter.assign(zeros_like(g));
  parameter.add_grad(zeros_like(g));
  sgd.step();
  CHECK(distance(times(parameter.value(), std::pow(1.5, 0.275)), first) > 0.1);  // a fresh draw
}

TEST_CASE("the fused step agrees with the plain ops on every instruction set") {
  const RuntimeGuard guard;
  const std::string kind = GENERATE("SGD", "Adam", "RAdam");
  const DType dtype = GENERATE(DType::f32, DType::f64);
  OptimizerOptions options = GENERATE(
      OptimizerOptions{.rate = 0.01},
      OptimizerOptions{.rate = schedule::decaying(0.05, 0.3), .decay = 0.1, .clip = 2},
      OptimizerOptions{.rate = 0.02, .decay = 0.2, .decay_mode = DecayMode::l2, .clip = 3});
  options.average = true;
  options.average_decay = 0.3;
  if (kind != "SGD") options.epsilon = 1e-4;
  if (kind == "SGD" && options.clip(0) != 0) options.momentum = 0.8;

  for (const std::string& set : instruction_sets()) {
    CAPTURE(kind, to_string(dtype), options.clip(0), set);
    set_instruction_set(set);
    Draw draw;
    const auto parameters =
        draw_parameters({{}, {0}, {37}, {2, 3, 5}, {11, 7}, {4, 0}, {470, 37}}, dtype, draw);
    Optimizer fused = make_optimizer(kind, parameters, options);
    std::vector<PlainOptimizer> plain;
    plain.reserve(parameters.size());
    for (const Parameter& each : parameters) plain.push_back({kind, options, each.value().clone()});
    for (int step = 0; step < 8; ++step) {
      draw_gradients(parameters, draw);
      for (std::size_t i = 0; i < plain.size(); ++i) plain[i].step(parameters[i].grad());
      std::feclearexcept(FE_ALL_EXCEPT);
      fused.step();
      CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    }
    const double tolerance = dtype == DType::f32 ? 3e-6 : 1e-13;
    for (std::size_t i = 0; i < plain.size(); ++i) {
      CHECK(distance(parameters[i].value(), plain[i].w) < tolerance);
      CHECK(distance(fused.average(parameters[i]), plain[i].average()) < tolerance);
    }
  }
}

TEST_CASE("a sparse gradient gives the bits of a dense one, and its other rows are not read") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    Draw draw;
    const Parameter sparse(draw({9, 21}).to(DType::f32)), dense(sparse.value().clone());
    Adam adam({sparse, dense}, {.decay = 0.1, .average = true});
    for (const Index row : {2, 5, 7}) {
      look_up(sparse, tensor<Index>({row, 0, row}), draw({3, 21}).to(DType::f32));
      dense.add_grad(sparse.grad());
      const detail::Gradient& gradient = detail::ParameterAccess::gradient(sparse);
      REQUIRE(gradient.is_sparse());
      Tensor untouched = gradient.sum().rows(8, 9);
      untouched.fill(nan);
      adam.step();
      untouched.fill(0);  // the buffer serves the next gradient too
    }
    CHECK(same_bits(sparse.value(), dense.value()));
    CHECK(same_bits(adam.average(sparse), adam.average(dense)));
  }
}

TEST_CASE("a step does not depend on the number of threads") {
  const RuntimeGuard guard;
  const bool lazy = GENERATE(false, true);
  const auto train = [&](int thread_count) {
    set_threads(thread_count);
    Draw draw;
    const auto parameters = draw_parameters({{40001}, {3}, {3000, 19}}, DType::f32, draw);
    Adam adam(parameters, {.clip = 1,
                           .clip_mode = ClipMode::global,
                           .noise = lazy ? 0.01 : 0,
                           .average = true,
                           .lazy_rows = lazy});
    Values results;
    for (int step = 0; step < 3; ++step) {
      draw_gradients(parameters, draw);
      results.push_back(adam.step());
    }
    for (const Parameter& parameter : parameters) {
      for (const double x : values(parameter.value())) results.push_back(x);
      for (const double x : values(adam.average(parameter))) results.push_back(x);
    }
    return results;
  };
  const bool same = train(1) == train(3);
  CHECK(same);
}

TEST_CASE("a decay far below the last place of the weights acts") {
  const RuntimeGuard guard;
  const bool l2 = GENERATE(false, true);
  const double deviation = GENERATE(0.0, 1.0);
  for (const std::string& set : instruction_sets()) {
    CAPTURE(l2, deviation, set);
    set_instruction_set(set);
    Draw draw;
    const Tensor start = draw.between({19}, 1, 2);
    const Parameter narrow(start.to(DType::f32)), wide(start.clone());
    const OptimizerOptions options{
        .rate = 1e-4, .decay = 1e-4, .decay_mode = l2 ? DecayMode::l2 : DecayMode::decoupled};
    SGD sgd({narrow, wide}, options);
    std::feclearexcept(FE_ALL_EXCEPT);
    for (int step = 0; step < 4000; ++step) {
      const Tensor g = times(draw({19}), deviation);
      narrow.add_grad(g.to(DType::f32));
      wide.add_grad(g);
      sgd.step();
    }
    CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    // The decay is 4e-5 in all. Steps of any size round, which is a random walk.
    CHECK(distance(narrow.value(), wide.value()) < (deviation == 0 ? 5e-7 : 5e-6));
  }
}

TEST_CASE("a slow average reaches weights that are near it, as an op and in a step") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    CAPTURE(set);
    set_instruction_set(set);
    const Tensor weights = full({19}, 1 + 0x1p-12);
    Tensor average = ones({19});
    UpdateJob job{.gradient = {.sum = zeros({19}), .weights = weights.clone()},
                  .average = ones({19}),
                  .share = 1e-4};
    for (Index t = 1'000'000; t < 1'010'000; ++t) {
      Ops::update_averages(average, weights, t, 0.9999);
      job.dither = dither_at(t);
      UpdateKernels::host().step({&job, 1});
    }
    const Tensor exact = full({19}, 1 + 0x1p-12 * (1 - std::pow(0.9999, 10'000)), DType::f64);
    CHECK(distance(average, exact) < 5e-7);
    CHECK(distance(job.average, exact) < 5e-7);
  }
}

TEST_CASE("idle moments reach zero without passing through the subnormals") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    UpdateJob job{.gradient = {.sum = zeros({19}), .weights = ones({19})},
                  .m = full({19}, 0.1),
                  .v = full({19}, 0.1),
                  .beta1 = 0.9,
                  .gain = 0.1,
                  .beta2 = 0.95,
                  .adaptive = true,
                  .rate = 1e-3,
                  .epsilon = 1e-8};
    std::feclearexcept(FE_UNDERFLOW);
    for (int step = 0; step < 3000; ++step) UpdateKernels::host().step({&job, 1});
    CHECK(std::fetestexcept(FE_UNDERFLOW) == 0);
    CHECK(values(job.m) == Values(19, 0));
    CHECK(values(job.v) == Values(19, 0));
  }
  const volatile float smallest = std::numeric_limits<float>::min();
  CHECK(smallest / 2 * 2 == smallest);  // the caller's arithmetic still has subnormals
}

}  // namespace autodiff::test
