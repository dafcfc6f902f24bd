// grad, vjp, jvp, jacobian, hessian and hvp: nested, captured, and inside a training loop.

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Var cubed(const Var& x) { return x * x * x; }

/// The slope of a function of one number, in each way that there is.
template <class F>
Var slope(int way, const F& f, const Var& x) {
  const Tensor one = ones_like(x.value());
  switch (way) {
    case 0: return grad(f)(x);
    case 1: return jvp(f, x, one).second;
    case 2: return vjp(f, x, one).second;
    case 3: return jacobian(f, Sweep::forward)(x);
    default: return jacobian(f, Sweep::reverse)(x);
  }
}

Model line(double weight) {
  const Model model = Linear({.out = 1, .in = 1, .bias = false, .init = init::constant(weight)});
  model.initialize({.dtype = DType::f64});
  return model;
}

}  // namespace

TEST_CASE("transforms nest in any mix, and keep their perturbations apart") {
  const int outer = GENERATE(range(0, 5));
  const int inner = GENERATE(range(0, 5));
  using F = std::function<Var(const Var&)>;
  const auto d = [](int way, const F& f) -> F {
    return [=](const Var& x) { return slope(way, f, x); };
  };
  const F quartic = [](const Var& x) { return x * cubed(x); };
  CHECK(d(outer, d(inner, quartic))(scalar(2.0)).item() == 48);
  CHECK(d(inner, d(outer, d(inner, quartic)))(scalar(2.0)).item() == 48);
  CHECK(d(outer, d(inner, d(outer, d(inner, quartic))))(scalar(2.0)).item() == 24);

  const F product = [&](const Var& x) {
    return x * slope(inner, F([&](const Var& y) { return x * y; }), scalar(2.0));
  };
  CHECK(d(outer, product)(scalar(1.0)).item() == 2);
  const F shifted = [&](const Var& x) {
    return x * slope(inner, F([&](const Var& y) { return x + y; }), x);
  };
  CHECK(d(outer, shifted)(scalar(1.0)).item() == 1);

  // The innermost captures from both of the others: d/dx d/dy d/dz (x^2 y^2 z^2) = 8 x y z.
  const F mixed = [&](const Var& x) {
    const F middle = [&](const Var& y) {
      return slope(outer, F([&](const Var& z) { return (z * x * y) * (y * x * z); }), scalar(5.0));
    };
    return slope(inner, middle, scalar(3.0));
  };
  CHECK(d(outer, mixed)(scalar(2.0)).item() == 240);
}

TEST_CASE("a derivative at a Tensor is a Tensor, and still carries what its function captured") {
  const auto outer = [](auto use) {
    return grad([&](Var x) {
             const auto inner = grad([&](Var y) { return sum(x * x * y); })(tensor({2.0}));
             static_assert(std::is_same_v<decltype(inner), const Tensor>);
             return sum(use(inner));
           })(tensor({3.0}))
        .item();
  };
  CHECK(outer([](const Tensor& g) { return g; }) == 6);
  CHECK(outer([](const Tensor& g) { return 2 * g * g; }) == 216);
  CHECK(outer([](const Tensor& g) { return detach(g); }) == 0);
  CHECK(outer([](const Tensor& g) { return scalar(g.item()); }) == 0);
  CHECK_FAILS(outer([](const Tensor& g) { return g.clone(); }), StateError, "lost its gradient");
  CHECK_FAILS(outer([](const Tensor& g) { return g[0]; }), StateError, "lost its gradient");
  CHECK_FAILS(outer([](const Tensor& g) { return g.to(DType::f32); }), StateError, "lost its");
}

TEST_CASE("a tangent or an arriving gradient may itself be tracked") {
  const Tensor x = scalar(2.0);
  CHECK(grad([&](Var v) { return jvp(cubed, x, v * v).second; })(scalar(5.0)).item() == 120);
  CHECK(grad([&](Var v) { return vjp(cubed, x, v * v).second; })(scalar(5.0)).item() == 120);
  CHECK(grad([&](Var v) { return hvp(cubed, x, v * v); })(scalar(5.0)).item() == 120);
  const auto same = [](Var y) { return y; };
  CHECK(grad([&](Var v) { return jvp(same, x, v).second; })(scalar(5.0)).item() == 1);
  CHECK(grad([&](Var v) { return vjp(same, x, v).second; })(scalar(5.0)).item() == 1);
  CHECK(grad([&](Var v) { return value_and_grad([&](Var) { return v * v; })(x)[0]; })(scalar(5.0))
            .item() == 10);
}

TEST_CASE("several arguments and results keep their form") {
  const auto f = [](Var x, Var w) { return sum(x * x * w); };
  const Tensor x = tensor({1.0, 2.0});
  const Tensor w = scalar(3.0);
  const auto blocks = hessian(f)(x, w);
  CHECK(values(blocks[0][0]) == Values{6, 0, 0, 6});
  CHECK(values(blocks[0][1]) == Values{2, 4});
  CHECK(values(blocks[1][0]) == Values{2, 4});
  CHECK(blocks[1][1].shape() == Shape{});

  const auto [along_x, along_w] = hvp(f, {x, w}, {tensor({1.0, 0.0}), scalar(10.0)});
  CHECK(values(along_x.value()) == Values{26, 40});
  CHECK(along_w.item() == 2);
  const auto [gradient, change] = jvp(grad(f), {x, w}, {tensor({1.0, 0.0}), scalar(10.0)});
  CHECK(values(gradient[0].value()) == Values{6, 12});
  CHECK(values(change[0].value()) == Values{26, 40});

  const auto listed = [&](std::span<const Var> all) { return f(all[0], all[1]); };
  const auto [y, gradients] = value_and_grad(listed)(std::vector{x, w});
  CHECK(y.item() == 15);
  CHECK(gradients[1].item() == 5);

  const auto both = [](Var a, Var b) { return std::array{a * b, sum(a)}; };
  const auto [results, back] = vjp(both, {x, w}, std::array{x, w});
  CHECK(results[1].item() == 3);
  CHECK(values(back[0].value()) == Values{6, 9});
  const Sweep sweep = GENERATE(Sweep::forward, Sweep::reverse);
  const auto slopes = jacobian(both, sweep)(x, w);
  CHECK(values(slopes[0][0]) == Values{3, 0, 0, 3});
  CHECK(values(slopes[0][1]) == Values{1, 2});
  CHECK(values(slopes[1][0]) == Values{1, 1});
  CHECK(slopes[1][1].item() == 0);

  CHECK_FAILS(jvp(cubed, x, w), ShapeError, "jvp: tangent 0");
  CHECK_FAILS(hvp(listed, std::vector{x, w}, x), ValueError, "1 directions for 2 arguments");
  CHECK_FAILS(vjp(cubed, x, x.to(DType::f32)), TypeError, "vjp: gradient 0");
  CHECK_FAILS(hessian(cubed)(x), ShapeError, "reduce it to one element");
}

TEST_CASE("what does not move has zeros of the right shape") {
  const Tensor x = tensor({1.5, 2.5});
  CHECK(values(hessian([](Var y) { return sum(3 * y); })(x)) == Values{0, 0, 0, 0});
  CHECK(hessian([](Var) { return Var(scalar(1.0)); })(x).shape() == Shape{2, 2});
  const auto rounded = [](Var y) { return cast(cast(y, DType::i32), DType::f64); };
  CHECK(values(jvp(rounded, x, x).second) == Values{0, 0});
  const auto picked = [](Var table, Var rows, Var) { return take(table, rows); };
  const Tensor rows = tensor({1, 1, 0});
  CHECK(values(jvp(picked, {x, rows, x}, {x, rows, x}).second.value()) == Values{2.5, 2.5, 1.5});
  const auto guarded = [](Var t) { return where(t < -1, 999, t * t); };
  CHECK(jvp(guarded, scalar(3.0), scalar(1.0)).second.item() == 6);
  CHECK(jacobian(cubed, Sweep::forward)(zeros({0, 2})).shape() == Shape{0, 2, 0, 2});
}

TEST_CASE("a derivative is the caller's own tensor") {
  const Tensor v = tensor({1.0, 2.0});
  auto [y, dy] = jvp([](Var x) { return x; }, zeros_like(v), v);
  dy.fill(7);
  CHECK(values(v) == Values{1, 2});
  auto [da, db] = grad([](Var a, Var b) { return sum(a + b); })(v, v);
  da.fill(7);
  CHECK(values(db) == Values{1, 1});
}

TEST_CASE("a loss may hold a derivative of the model") {
  const Model inner = line(3);
  const Model model = GENERATE(false, true) ? recompute(inner) : inner;
  if (!model.initialized()) model.initialize();
  const Parameter weight = model.parameters()[0];
  const auto squared = [&](Var z) { return sum(model(z) * model(z)); };  // its slope is 2 w^2 z
  const Tensor x = tensor({{5.0}});
  CHECK(grad(squared)(x).item() == 90);
  CHECK_FALSE(weight.has_grad());

  Tape tape;
  const Var through_input = grad(squared)(tape.input(x));
  const Var from_tensor = grad(squared)(x);
  const Var forward = jvp(squared, x, ones_like(x)).second;
  CHECK(model(through_input).item() == 270);
  tape.backward(sum(through_input + 10 * from_tensor + 100 * forward));
  CHECK(weight.grad().item() == 111 * 60);

  const Tape first;
  Tape second;
  CHECK_FAILS(grad(squared)(x), StateError, "while 2 tapes are recording");
  CHECK(grad(squared)(second.input(x)).tracked());
  model.freeze();
  CHECK(grad(squared)(x).item() == 90);
}

TEST_CASE("derivatives in a model's parameters") {
  const Model model = line(3);
  const std::vector<Parameter> parameters = model.parameters();
  const Tensor x = tensor({{2.0}});
  const auto loss = [&](Tape& tape) { return sum(cubed(model(tape.input(x)))); };  // 8 w^3
  const std::vector<Tensor> v{tensor({{0.5}})};
  CHECK(grad(loss)(parameters)[0].item() == 216);
  CHECK(value_and_grad(loss)(parameters).first.item() == 216);
  CHECK(jvp(loss, parameters, v).second.item() == 108);
  CHECK(hvp(loss, parameters, v)[0].item() == 72);
  CHECK(jvp(grad(loss), parameters, v).second[0].item() == 72);
  CHECK(hessian(loss)(parameters)[0][0].item() == 144);
  CHECK_FALSE(parameters[0].has_grad());

  // The function may reach the model by way of the training tape.
  Tape tape;
  const Var input = tape.input(x);
  const Var slope = grad([&](Tape&) { return sum(cubed(model(input))); })(parameters)[0];
  CHECK(slope.item() == 216);
  tape.backward(sum(slope + grad(loss)(parameters)[0]));
  CHECK(parameters[0].grad().item() == 2 * 144);
}

TEST_CASE("dropout inside a transform follows the arguments' tape") {
  const auto dropped = [](Var x) { return sum(dropout(x, 0.5)); };
  const Tensor x = ones({64}, DType::f64);
  CHECK(values(grad(dropped)(x)) == Values(64, 1));
  Tape tape(Mode::train, Rng(3));
  Tape same(Mode::train, Rng(3));
  CHECK(values(grad(dropped)(tape.input(x)).value()) ==
        values(dropout(same.input(x), 0.5).value()));
}

TEST_CASE("unrelated tapes are still refused") {
  Tape first;
  Tape second;
  const Var a = first.variable(scalar(1.0));
  const Var b = second.variable(scalar(1.0));
  CHECK_FAILS(grad([&](Var x) { return x * a * b; })(a), StateError, "different tapes");
  const auto own_backward = [](Var x) {
    x.tape().backward(x * x);
    return x;
  };
  CHECK_FAILS(grad(own_backward)(scalar(1.0)), StateError, "call grad again inside it");
}

}  // namespace autodiff::test
