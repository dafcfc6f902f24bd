// Compiled functions on tapes: training, and derivatives of them.

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "support/compiled.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Model tagger() {
  const Model model =
      chain(HashEmbed({.rows = 50, .out = 8}), Dropout(0.2),
            residual(chain(Seq2Col(), Maxout({.out = 8}), LayerNorm())), LSTM({.hidden = 8}),
            TransformerBlock({.heads = 2, .dropout = 0.1}), Linear({.out = 3}));
  model.initialize({.dtype = DType::f64, .seed = 1});
  return model;
}

Var energy(const Var& x) { return sum(logsumexp(x * sin(x), -1) * mean(x)); }

}  // namespace

TEST_CASE("a compiled loss trains as the plain one does, with new dropout at each step") {
  const auto train = [](bool compiles) {
    const Model model = tagger();
    Adam adam(model.parameters(), {.rate = 0.01});
    const auto plain = [&](const Var& x, const Var& y) { return cross_entropy(model(x), y); };
    const auto compiled = compile(plain);
    Draw draw(1);
    Rng rng(2);
    Values losses;
    for (int step = 0; step < 8; ++step) {
      if (step == 5) model.parameters().back().freeze();
      Tape tape(Mode::train, rng.split());
      const Var x = tape.input(Ragged(draw.indices({7}, 1000).to(DType::u64), {3, 4}));
      const Tensor y = draw.indices({7}, 3);
      const Var loss = compiles ? compiled(x, y) : plain(x, y);
      tape.backward(loss);
      adam.step();
      losses.insert(losses.end(), {loss.item(), tape.rng().uniform()});
    }
    INFO(compiled.explain());
    CHECK(is_replayed(compiled) == compiles);
    return tensor(losses);
  };
  CHECK(distance(train(true), train(false)) < 1e-7);
}

TEST_CASE("off a tape, a compiled model predicts with its present weights") {
  const Model model = tagger();
  const auto compiled = compile([&](const Var& x) { return model(x); });
  Draw draw(1);
  for (int call = 0; call < 4; ++call) {
    const Ragged x(draw.indices({7}, 1000).to(DType::u64), {3, 4});
    CHECK(distance(compiled(x).value(), model.predict(x).data()) < 1e-12);
    for (const Parameter& p : model.parameters()) p.assign(draw(p.value().shape()));
  }
  INFO(compiled.explain());
  CHECK(is_replayed(compiled));
}

TEST_CASE("a compiled gradient in a model's parameters follows them") {
  const Model model =
      chain(Linear({.out = 4, .in = 2}), Activation("Tanh", tanh), Linear({.out = 1}));
  model.initialize({.dtype = DType::f64});
  const auto plain = [&](const Var& x) {
    return grad([&](Tape& tape) { return sum(model(tape.input(x))); })(model.parameters());
  };
  const auto compiled = compile(plain);
  Draw draw(1);
  for (int call = 0; call < 3; ++call) {
    const Tensor x = draw({5, 2});
    const std::vector<Tensor> got = compiled(x);
    const std::vector<Var> want = plain(x);
    for (std::size_t i = 0; i < want.size(); ++i) CHECK(distance(got[i], want[i].value()) < 1e-12);
    for (const Parameter& p : model.parameters()) p.assign(draw(p.value().shape()));
  }
  CHECK(is_replayed(compiled));

  const auto inner = compile([&](const Var& x) { return sum(model(x)); });
  const Tensor x = draw({5, 2});
  inner(x);
  const auto outer = grad([&](Tape&) -> Var { return inner(Var(x)); })(model.parameters());
  CHECK(distance(outer[0].value(), plain(x)[0].value()) < 1e-12);
}

TEST_CASE("a compiled function has every derivative, and can be compiled again") {
  const auto compiled = compile(energy);
  const auto again = compile(grad(compiled));
  Draw draw(1);
  for (int call = 0; call < 3; ++call) {
    const Tensor x = draw({2, 3});
    CHECK(distance(grad(compiled)(x), grad(energy)(x)) < 1e-12);
    CHECK(distance(again(x), grad(energy)(x)) < 1e-12);
    CHECK(distance(compile(hessian(compiled))(x), hessian(energy)(x)) < 1e-12);
    CHECK(distance(jacobian(again, Sweep::reverse)(x), hessian(energy)(x)) < 1e-12);
    const auto function = [&](Tape&, std::span<const Var> in) { return std::vector{again(in[0])}; };
    CHECK_THAT(
        check_gradients(function, std::vector<Var>{x}, std::vector<Parameter>(), {.order = 2}),
        GradientsAgree());
  }
  CHECK(is_replayed(again));
}

TEST_CASE("a result that is not used sends no gradient back") {
  const auto compiled = compile([](const Var& x) { return std::pair(x * 3, sqrt(x)); });
  for (int call = 0; call < 2; ++call) {
    Tape tape;
    const Var x = tape.variable(scalar(0.0));
    tape.backward(compiled(x).first);
    CHECK(tape.grad(x).item<double>() == 3);
  }
}

TEST_CASE("several calls on one tape keep their own values, through several backward passes") {
  const auto compiled = compile(energy);
  Draw draw(1);
  const Tensor start = draw({2, 3});
  const auto gradient = [&](const auto& function) {
    Tape tape;
    const Var x = tape.variable(start);
    const Var loss = function(x * function(x)) + function(x + 1);
    tape.backward(loss, {.retain = true});
    tape.backward(loss);
    return tape.grad(x);
  };
  CHECK(distance(gradient(compiled), gradient(energy)) < 1e-12);
}

TEST_CASE("a captured Var keeps its gradient") {
  Tape tape;
  const Var w = tape.variable(scalar(2.0));
  const auto compiled = compile([&](const Var& x) { return x * w; });
  tape.backward(compiled(Var(scalar(1.0))) + compiled(Var(scalar(10.0))) +
                compiled(tape.input(scalar(100.0))) + compiled(tape.input(scalar(1000.0))));
  CHECK(tape.grad(w).item<double>() == 1111);
}

TEST_CASE("a write between a compiled call and its backward pass is noticed") {
  const auto compiled = compile([](const Var& x) { return sum(x * x); });
  Tensor values = ones({3});
  Tape tape;
  const Var loss = compiled(tape.variable(values));
  values.fill(2);
  CHECK_FAILS(tape.backward(loss), StateError, "has been written to since");
}

TEST_CASE("a tracked value that leaves by another way keeps its gradient") {
  Var kept;
  const auto compiled = compile([&](const Var& x) {
    kept = exp(x);
    return 2 * kept;
  });
  for (int call = 0; call < 3; ++call) {
    Tape tape;
    const Var x = tape.variable(scalar(0.0));
    const Var y = compiled(x);
    tape.backward(y + kept);
    CHECK(tape.grad(x).item<double>() == 3);
  }
}

TEST_CASE("many results do not spoil each other's gradients") {
  const auto compiled = compile([](const Var& x) {
    std::vector<Var> results(9, 3 * x);
    results.push_back(sqrt(x));
    return results;
  });
  Tape tape;
  const Var x = tape.variable(scalar(0.0));
  tape.backward(compiled(x)[4]);
  CHECK(tape.grad(x).item<double>() == 3);
}

TEST_CASE("a table that is an argument gets a sparse gradient") {
  const auto untouched = [](const auto& function) {
    const Parameter first(ones({4, 2}), "first"), second(ones({4, 2}), "second");
    Adam adam({first, second}, {.rate = 0.1, .decay = 0.5, .lazy_rows = true});
    for (const Parameter& table : {first, second, first}) {
      Tape tape;
      tape.backward(function(tape.parameter(table)));
      adam.step();
    }
    CHECK(values(second.value())[0] < 1);
    return values(first.value()).back();
  };
  CHECK(untouched(compile([](const Var& w) { return sum(take(w, tensor({0, 1}))); })) == 1);
}

TEST_CASE("a cell that is called many times adds up its weights' gradients") {
  const Model cell = Linear({.out = 3, .in = 3});
  cell.initialize({.dtype = DType::f64});
  const auto plain = [&](const Var& h) { return tanh(cell(h)); };
  const auto gradient = [&](const auto& function) {
    Tape tape;
    Gradients gradients;
    tape.backward(sum(function(function(function(tape.variable(Draw(1)({2, 3})))))),
                  {.into = &gradients});
    return gradients.grad(cell.parameters().front());
  };
  CHECK(distance(gradient(compile(plain)), gradient(plain)) < 1e-12);
}

TEST_CASE("a model that first runs beside a training tape is compiled once that has ended") {
  const Model model = Linear({.out = 3, .in = 3});
  model.initialize();
  const auto compiled = compile([&](const Var& x) { return model(x); });
  const auto predict = [&] {
    Tape tape(Mode::infer);
    compiled(tape.input(ones({2, 3})));
  };
  {
    const Tape training;
    for (int call = 0; call < 3; ++call) predict();
    CHECK_FAILS(compiled(ones({2, 3})), StateError, "pass them through Tape::input");
  }
  predict();
  CHECK(is_replayed(compiled));
}

TEST_CASE("L-BFGS takes a compiled function of several arguments") {
  const auto compiled =
      compile([](const Var& a, const Var& b) { return sum(pow(a - 1, 2) + pow(a + b, 2)); });
  const auto found = LBFGS::minimize(compiled, {scalar(0.0), scalar(0.0)});
  CHECK(found.first[1].item<double>() == Catch::Approx(-1));
  CHECK(is_replayed(compiled));
}

TEST_CASE("a function that takes the whole step runs as it is") {
  const Parameter w(scalar(1.0), "w");
  SGD sgd({w}, {.rate = 0.25});
  const auto step = compile([&](const Var& x) {
    Tape tape;
    const Var loss = pow(tape.parameter(w) * tape.input(x), 2);
    tape.backward(loss);
    sgd.step();
    return loss.value();
  });
  for (const double loss : {1.0, 0.25, 0.0625}) CHECK(step(scalar(1.0)).item<double>() == loss);
}

}  // namespace autodiff::test
