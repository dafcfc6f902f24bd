#include "autodiff/autodiff.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Var rosenbrock(const Var& x) {
  const Var a = slice(x, {.stop = -1});
  return sum(100 * pow(slice(x, {.start = 1}) - a * a, 2) + pow(1 - a, 2));
}

LBFGS::Loss rosenbrock_of(const Parameter& x) {
  return [x](Tape& tape) { return rosenbrock(tape.parameter(x)); };
}

/// A small network, which can fit its 12 points exactly.
struct CurveFit {
  explicit CurveFit(DType dtype = DType::f64, const LBFGSOptions& options = {})
      : x(linspace(-2, 2, 12, dtype).reshape({12, 1})),
        lbfgs((model.initialize({.dtype = dtype}), model.parameters()), options) {}

  Var operator()(Tape& tape) const { return mse(model(tape.input(x)), sin(Var(x))); }

  [[nodiscard]] bool same_weights(const CurveFit& other) const {
    return std::ranges::equal(model.parameters(), other.model.parameters(), same_bits,
                              &Parameter::value, &Parameter::value);
  }

  Model model = chain(Linear({.out = 8, .in = 1}), Activation("Tanh", tanh), Dropout({.rate = 0.5}),
                      Linear({.out = 1, .in = 8}));
  Tensor x;
  LBFGS lbfgs;
};

}  // namespace

TEST_CASE("L-BFGS finds the minimum of Rosenbrock's function") {
  const DType dtype = GENERATE(DType::f32, DType::f64);
  const Index size = GENERATE(2, 30);
  const Tensor start = full({size}, -1.2, dtype);
  const auto [x, result] = LBFGS::minimize(rosenbrock, start);
  CAPTURE(dtype, size, result);
  CHECK(result.converged());
  CHECK(distance(x, ones({size})) < (dtype == DType::f32 ? 1e-4 : 1e-7));
  CHECK(result.loss == rosenbrock(x).item());
  CHECK(result.evaluations < 100 + 8 * size);
  CHECK(same_bits(start, full({size}, -1.2, dtype)));
  CHECK(LBFGS::minimize(rosenbrock, x).second.converged());
}

TEST_CASE("L-BFGS solves an ill-conditioned quadratic at any scale") {
  const double scale = GENERATE(1e-100, 1.0, 1e100);
  const Var stiffness = exp(Var(linspace(0, std::log(1e6), 12, DType::f64)));
  const Tensor centre = Draw()({12});
  const auto [x, result] =
      LBFGS::minimize([&](const Var& at) { return scale * sum(stiffness * pow(at - centre, 2)); },
                      zeros_like(centre), {.history = 40, .gradient_tolerance = 1e-8 * scale});
  CAPTURE(scale, result);
  CHECK(result.stop == LBFGSStop::small_gradient);
  CHECK(distance(x, centre) < 1e-8);
  CHECK(result.iterations < 300);
}

TEST_CASE("L-BFGS finds a minimum that is very near or very far") {
  const double centre = GENERATE(1e-12, 1e12);
  const auto [x, result] =
      LBFGS::minimize([&](const Var& at) { return 1 + pow(at / centre - 1, 2); }, scalar(0.0F),
                      {.gradient_tolerance = 0});
  CAPTURE(centre, result);
  CHECK(result.converged());
  CHECK(std::abs(x.item() / centre - 1) < 1e-3);
}

TEST_CASE("each step of L-BFGS meets the strong Wolfe conditions") {
  const auto [decrease, curvature] =
      GENERATE(std::pair(1e-4, 0.9), std::pair(1e-4, 0.01), std::pair(0.4, 0.5));
  const Parameter x(Draw(GENERATE(1, 2, 3))({6}, 2));
  LBFGS lbfgs({x}, {.decrease = decrease, .curvature = curvature});
  for (int i = 0; i < 15; ++i) {
    const Tensor before = x.value().clone();
    REQUIRE(lbfgs.step(rosenbrock_of(x)).iterations == 1);
    const auto slope = [&](const Tensor& at) {
      return sum(grad(rosenbrock)(at) * (x.value() - before)).item();
    };
    CHECK(slope(before) < 0);
    CHECK(rosenbrock(x.value()).item() <= rosenbrock(before).item() + decrease * slope(before));
    CHECK(std::abs(slope(x.value())) <= curvature * -slope(before));
  }
  CHECK(lbfgs.steps() == 15);
}

TEST_CASE("L-BFGS steps back from NaN and infinity") {
  const int fault = GENERATE(0, 1, 2, 3);
  int faults = 0;
  const auto barrier = [&](const Var& x) {
    Var y = 1000 * x - log(x);
    if (x.item() > 0) return y;
    ++faults;
    if (fault == 0) throw NonFiniteError("outside");
    return fault == 1 ? y : x + (fault == 2 ? inf : -inf);
  };
  const auto [x, result] = LBFGS::minimize(barrier, scalar(0.5));
  CAPTURE(fault, result);
  CHECK(faults > 0);
  CHECK(result.converged());
  CHECK(std::abs(x.item() - 1e-3) < 1e-9);
}

TEST_CASE("L-BFGS steps back from a matrix that is not positive definite") {
  const auto loss = [](const Var& x) {  // the first trial is at -0.5
    return 4 * x - 2 * sum(log(cholesky(reshape(x, {1, 1}))));
  };
  const auto [x, result] = LBFGS::minimize(loss, scalar(0.5));
  CHECK(result.converged());
  CHECK(x.item() == Catch::Approx(0.25));
  CHECK_FAILS(LBFGS::minimize(loss, scalar(-1.0)), SingularError, "not positive definite");
}

TEST_CASE("L-BFGS says why it stopped") {
  const auto stop = [](const auto& function, const LBFGSOptions& options = {}) {
    return LBFGS::minimize(function, tensor({0.5, 2.0}), options).second.stop;
  };
  const auto raised = [](const Var& x) { return 1e6 + rosenbrock(x); };
  CHECK(stop(rosenbrock) == LBFGSStop::small_gradient);
  CHECK(stop(rosenbrock, {.max_iterations = 3}) == LBFGSStop::iteration_limit);
  CHECK(stop(raised) == LBFGSStop::small_change);
  CHECK(stop(raised, {.max_iterations = 3, .loss_tolerance = 0.1}) == LBFGSStop::small_change);

  const auto wrong_gradient = [](const Var& x) { return sum(pow(x - 5, 2) + 20 * detach(x)); };
  const auto cut_off = [](const Var& x) { return sum(x + 0 * log(x)); };
  const auto unbounded = [](const Var& x) { return -sum(x * x); };
  CHECK(stop(wrong_gradient) == LBFGSStop::no_descent);
  CHECK(stop(cut_off) == LBFGSStop::no_descent);
  CHECK(stop(unbounded, {.max_iterations = 5}) == LBFGSStop::iteration_limit);

  CHECK(to_string(LBFGS::minimize(rosenbrock, ones({2})).second) ==
        "converged, as the gradient is small: loss 0, gradient 0, 0 iterations, 1 evaluations");
}

TEST_CASE("L-BFGS takes several arguments, of either real type") {
  const auto [found, result] = LBFGS::minimize(
      [](const Var& a, const Var& b) {
        const Var wide = cast(b, DType::f64);
        return sum(pow(a - wide, 2)) + pow(wide - 3, 2);
      },
      {zeros({2, 2}, DType::f64), scalar(1.0F)});
  CHECK(result.converged());
  CHECK(distance(found[0], full({2, 2}, 3)) < 1e-6);
  CHECK(found[1].dtype() == DType::f32);
}

TEST_CASE("L-BFGS fits a model, and leaves frozen parameters and all gradients alone") {
  CurveFit fit(GENERATE(DType::f32, DType::f64), {.max_iterations = 60});
  const auto parameters = fit.model.parameters();
  fit.lbfgs.step(fit);
  parameters[0].freeze();
  parameters[1].add_grad(ones_like(parameters[1].value()));
  const Tensor frozen = parameters[0].value().clone();
  CHECK(fit.lbfgs.minimize(fit).loss < 1e-3);
  CHECK(same_bits(parameters[0].value(), frozen));
  CHECK(same_bits(parameters[1].grad(), ones_like(parameters[1].value())));
  CHECK_FALSE(parameters[2].has_grad());
}

TEST_CASE("an exception leaves L-BFGS at its last whole step") {
  const Parameter x(tensor({-1.2, 1.0}));
  const Parameter twin(x.value());
  LBFGS lbfgs({x, x});
  int calls = 0;
  const auto failing = [&](Tape& tape) {
    if (++calls == 9) throw ValueError("enough");
    return rosenbrock(tape.parameter(x));
  };
  CHECK_FAILS(lbfgs.minimize(failing), ValueError, "enough");
  LBFGS({twin}, {.max_iterations = lbfgs.steps()}).minimize(rosenbrock_of(twin));
  CHECK(same_bits(x.value(), twin.value()));
}

TEST_CASE("a resumed L-BFGS run gives the same bits") {
  const DType dtype = GENERATE(DType::f32, DType::f64);
  const bool with_model = GENERATE(false, true);
  const Index first_steps = GENERATE(0, 2, 9);
  const Scratch scratch;
  const auto checkpoint_of = [&](const CurveFit& fit) {
    Checkpoint checkpoint(scratch / "run");
    checkpoint.track("lbfgs", fit.lbfgs);
    if (with_model) checkpoint.track("model", fit.model);
    return checkpoint;
  };
  CurveFit whole(dtype, {.max_iterations = 20, .history = 4});
  CurveFit first(dtype, {.history = 4});
  for (const CurveFit* fit : {&whole, &first}) fit->model.parameters()[1].freeze();
  whole.lbfgs.minimize(whole);
  for (Index i = 0; i < first_steps; ++i) first.lbfgs.step(first);
  checkpoint_of(first).save();

  CurveFit resumed(dtype, {.max_iterations = 20 - first_steps, .history = 4});
  resumed.lbfgs.step(resumed);
  REQUIRE(checkpoint_of(resumed).restore());
  resumed.lbfgs.minimize(resumed);
  CHECK(resumed.lbfgs.steps() == 20);
  CHECK(resumed.same_weights(whole));

  CurveFit other(dtype, {.history = 2});
  CHECK_FAILS(checkpoint_of(other).restore(), FileError, "lbfgs.history was '4' but is now '2'");
  checkpoint_of(other).restore({.allow_new_settings = true});
  CHECK(other.same_weights(first));
  CHECK(other.lbfgs.step(other).iterations == 1);
}

TEST_CASE("a batch is done once L-BFGS has stepped on it") {
  const Scratch scratch;
  const auto first_batch_of_a_run = [&] {
    const Parameter x(tensor({-1.2, 1.0}));
    LBFGS lbfgs({x});
    const auto batches = minibatch(1, std::vector{10, 11, 12});
    Checkpoint checkpoint(scratch / "run");
    checkpoint.track("lbfgs", lbfgs);
    checkpoint.track("batches", batches);
    checkpoint.restore();
    for (const auto& batch : batches) {
      lbfgs.step(rosenbrock_of(x));
      checkpoint.save();
      return batch[0];
    }
    return 0;
  };
  CHECK(first_batch_of_a_run() == 10);
  CHECK(first_batch_of_a_run() == 11);
}

TEST_CASE("L-BFGS refuses bad input") {
  const Parameter x(tensor({-1.0, 1.0}));
  CHECK_FAILS(LBFGS({x}, {.max_iterations = 0}), ValueError, "LBFGS: max_iterations");
  CHECK_FAILS(LBFGS({x}, {.history = 0}), ValueError, "history must be from 1 to 1000");
  CHECK_FAILS(LBFGS({x}, {.gradient_tolerance = nan}), ValueError, "tolerance");
  CHECK_FAILS(LBFGS({x}, {.decrease = 0.95}), ValueError, "decrease < curvature");
  CHECK_FAILS(LBFGS({Parameter()}), StateError, "undefined");
  const auto run = [&](const auto& function) { LBFGS::minimize(function, x.value()); };
  CHECK_FAILS(run([](const Var& at) { return at; }), ShapeError, "one element");
  CHECK_FAILS(run([](const Var& at) { return sum(detach(at)); }), StateError, "does not depend");
  CHECK_FAILS(run([](const Var& at) { return sum(log(at)); }), NonFiniteError, "at the start");
  CHECK_FAILS(run([](const Var& at) { return sum(sqrt(at + 1)); }), NonFiniteError, "at the start");
  x.freeze();
  CHECK_FAILS(LBFGS({x}).step(rosenbrock_of(x)), StateError, "no parameters");
}

}  // namespace autodiff::test
