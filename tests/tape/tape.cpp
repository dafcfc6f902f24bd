#include <thread>

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"
#include "support/small_stack.hpp"
#include "support/tensors.hpp"
#include "tape/gradient.hpp"

namespace autodiff::test {
namespace {

/// Doubles its input, and lets a test decide what its backprop does.
struct Twice {
  static constexpr std::string_view name = "twice";
  std::function<void(Backward&, const Tensor&)> on_backprop;

  static Tensor forward(Forward& /*call*/, const Tensor& x) { return (Var(x) * 2).value(); }
  void backprop(Backward& call, const Tensor& dy) const { on_backprop(call, dy); }
};

}  // namespace

TEST_CASE("fan-out adds up, and shared gradients are not written through") {
  Tape tape;
  const Var a = tape.variable(tensor({1.0, 2.0}));
  const Var b = tape.variable(tensor({3.0, 4.0}));
  const Var unused = tape.variable(tensor({5.0}));
  const Var square = a * a;
  tape.backward(sum(square + (a + b)));
  CHECK(values(tape.grad(a)) == Values{3, 5});
  CHECK(values(tape.grad(b)) == Values{1, 1});
  CHECK(values(tape.grad(unused)) == Values{0});
}

TEST_CASE("parameters gather gradients across tapes until they are cleared") {
  const Parameter w(tensor({2.0}), "w");
  for (int step = 0; step < 3; ++step) {
    Tape tape;
    tape.backward(tape.parameter(w) * tape.parameter(w));
  }
  CHECK(w.grad().item() == 12);
  w.zero_grad();
  CHECK_FALSE(w.has_grad());

  CHECK_FAILS(w.assign(tensor({1.0F})), TypeError, "is float32 but must be float64");

  w.freeze();
  Tape tape;
  CHECK_FALSE(tape.parameter(w).tracked());
}

TEST_CASE("a lookup's gradient stays sparse until a dense one joins it") {
  const Parameter table(zeros({4, 1}));
  const auto& gradient = detail::ParameterAccess::gradient(table);
  const auto look_up = [&](const Tensor& ids) {
    Tape tape;
    tape.backward(sum(gather_add(tape.parameter(table), ids)));
  };
  look_up(tensor({2, 0, 2, -1}));
  CHECK(gradient.is_sparse());
  CHECK(std::vector(gradient.rows().begin(), gradient.rows().end()) == std::vector{2, 0});
  CHECK(values(table.grad()) == Values{1, 0, 2, 0});

  table.zero_grad();
  look_up(tensor({1}));
  CHECK(values(table.grad()) == Values{0, 1, 0, 0});
  table.add_grad(ones({4, 1}));
  look_up(tensor({3}));
  CHECK_FALSE(gradient.is_sparse());
  CHECK(values(table.grad()) == Values{1, 2, 1, 2});
  table.zero_grad();
  look_up(tensor({0}));
  CHECK(values(table.grad()) == Values{1, 0, 0, 0});
}

TEST_CASE("threads train one model through their own gradient sets") {
  const Parameter table(ones({3, 2}));
  const Parameter weight(ones({1, 2}));
  std::vector<Gradients> sets(3);
  std::vector<std::thread> workers;
  workers.reserve(3);
  for (int i = 0; i < 3; ++i) {
    workers.emplace_back([&, i] {
      Tape tape;
      const Var rows = gather_add(tape.parameter(table), tensor({i, 0}));
      tape.backward(sum(affine(rows, tape.parameter(weight))), {.into = &sets[i]});
    });
  }
  for (std::thread& worker : workers) worker.join();
  CHECK_FALSE(table.has_grad());
  CHECK(values(sets[2].grad(table)) == Values{1, 1, 0, 0, 1, 1});
  for (Gradients& set : sets) set.flush();
  CHECK(values(table.grad()) == Values{4, 4, 1, 1, 1, 1});
  CHECK(values(weight.grad()) == Values{6, 6});
  CHECK(values(sets[2].grad(weight)) == Values{0, 0});
}

TEST_CASE("inference records nothing and keeps nothing") {
  const OneThread one_thread;
  Tape tape(Mode::infer);
  const Parameter w(ones({100, 100}));
  Var x = tape.variable(ones({100, 100}));
  const auto step = [&] { x = layer_norm(x * tape.parameter(w), ones({100}), ones({100})); };
  step();
  step();
  const std::size_t reserved = memory_stats().reserved_bytes;
  for (int i = 0; i < 200; ++i) step();
  CHECK(memory_stats().reserved_bytes == reserved);
  CHECK_FALSE(x.tracked());
  CHECK_FAILS(tape.backward(sum(x)), StateError, "inference mode");
}

TEST_CASE("a retained tape runs backward again, and any other refuses") {
  Tape tape;
  const Var x = tape.variable(tensor({3.0, 4.0}));
  const Var y = x * x;
  CHECK_FAILS(tape.grad(x), StateError, "backward has not run");
  CHECK_FAILS(tape.backward(y), ShapeError, "the loss is [2]");
  tape.backward(y, tensor({1.0, 0.0}), {.retain = true});
  CHECK(values(tape.grad(x)) == Values{6, 0});
  tape.backward(y, tensor({0.0, 1.0}));
  CHECK(values(tape.grad(x)) == Values{0, 8});
  CHECK_FAILS(tape.backward(sum(y)), StateError, "retain");
  CHECK_FAILS(tape.grad(y), StateError, "variable()");
}

TEST_CASE("mixed tapes and stale Vars are refused") {
  Tape first;
  const Var x = first.variable(tensor({1.0}));
  Var stale;
  {
    Tape second;
    stale = second.variable(tensor({2.0}));
    CHECK_FAILS(x + stale, StateError, "different tapes");
    CHECK_FAILS(first.backward(stale), StateError, "not computed on this tape");
  }
  CHECK(stale.item() == 2);
  CHECK_FAILS(x + stale, StateError, "tape has ended");
  CHECK_FAILS(dropout(x, 0.5), StateError, "no random stream");
  CHECK_FALSE(detach(x * x).tracked());
}

TEST_CASE("a value that changed since it was saved stops backward") {
  Tensor x = tensor({{1.0, 2.0}});
  const Parameter w(tensor({{3.0}, {4.0}}));
  Tape tape;
  const Var y = gemm(reshape(tape.input(x), {1, 2}), tape.parameter(w));
  SECTION("an input") {
    for (double& value : x.write<double>()) value += 10;
  }
  SECTION("a parameter") { w.assign(tensor({{0.0}, {0.0}})); }
  CHECK_FAILS(tape.backward(y), StateError, "gemm: a value that it saved");
  CHECK_FALSE(w.has_grad());
}

TEST_CASE("a value that can change unseen is saved as it was") {
  std::vector<double> memory{1, 2};
  const bool borrowed = GENERATE(true, false);
  Tensor x = borrowed ? Tensor::borrow(memory.data(), {1, 2}, DType::f64) : tensor({{1.0, 2.0}});
  Tensor opened = borrowed ? x.clone() : x;
  const auto writer = opened.write<double>();
  Tape tape;
  const Var w = tape.variable(tensor({{3.0}, {4.0}}));
  const Var y = gemm(x, w);
  memory[0] = writer[0] = 11;
  tape.backward(y);
  CHECK(values(tape.grad(w)) == Values{1, 2});
}

TEST_CASE("a faulty backprop is named, and leaves no half-gathered gradient") {
  const Parameter w(tensor({1.0, 2.0}));
  const auto run = [&](std::function<void(Backward&, const Tensor&)> backprop) {
    Tape tape;
    const Var value = tape.parameter(w);
    tape.backward(sum(apply(Twice{std::move(backprop)}, value) * value));
  };
  CHECK_FAILS(run([](Backward& call, const Tensor&) { call.add_grad(0, tensor({1.0})); }),
              ShapeError, "twice: its backprop gave a gradient of [1] for input 0, which is [2]");
  CHECK_FAILS(run([](Backward& call, const Tensor& dy) { call.add_grad(0, dy.to(DType::f32)); }),
              TypeError, "float32");
  CHECK_FAILS(run([](Backward& call, const Tensor& dy) { call.add_grad(1, dy); }), ValueError,
              "no input 1");
  CHECK_FAILS(run([](Backward&, const Tensor&) { throw std::runtime_error("mine"); }),
              std::runtime_error, "mine");
  CHECK_FALSE(w.has_grad());
  run([](Backward& call, const Tensor& dy) { Ops::accumulate(dy, call.grad(0), 2); });
  CHECK(values(w.grad()) == Values{4, 8});
}

TEST_CASE("slips that would pass silently do not compile") {
  STATIC_REQUIRE_FALSE(std::is_convertible_v<Parameter, Var>);
  STATIC_REQUIRE_FALSE(std::is_convertible_v<double, Axes>);  // max(x, 0.5)
  STATIC_REQUIRE(std::is_convertible_v<Index, Axes>);
  STATIC_REQUIRE(std::is_same_v<decltype(Var().value()), Tensor>);
  STATIC_REQUIRE(std::is_same_v<decltype(Var().ragged().data()), Tensor>);
}

TEST_CASE("layouts follow the rows") {
  Tape tape;
  const Var x = tape.input(Ragged(ones({3, 1}), {2, 1}));
  CHECK(apply(Twice{}, x).layout() == x.layout());
  CHECK_FALSE(sum(x).layout().defined());
  CHECK_FALSE(affine(ones({3, 1}), x).layout().defined());
  CHECK(affine(x, x.with_layout({1, 2})).layout() == x.layout());
  CHECK_FAILS(x + x.with_layout({1, 2}), ShapeError, "different lengths");
  CHECK_FAILS(x.with_layout({2, 2}), ShapeError, "lengths sum to 4");
}

TEST_CASE("a million chained ops need no stack, with or without backward") {
  release_cached_memory();
  const std::size_t reserved = memory_stats().reserved_bytes;
  double gradient = 0;
  on_small_stack([&] {
    for (const bool backward : {false, true}) {
      Tape tape;
      const Var x = tape.variable(scalar(1.0));
      Var y = x;
      for (int i = 0; i < 1'000'000; ++i) y = y + x;
      if (!backward) continue;
      tape.backward(y);
      gradient = tape.grad(x).item();
    }
  });
  CHECK(gradient == 1'000'001);
  CHECK(memory_stats().reserved_bytes == reserved);
}

TEST_CASE("the finiteness check names the first op at fault") {
  Tape tape(Mode::train, {.check_finite = true});
  const Var x = tape.variable(tensor({4.0, 0.0}));
  CHECK_FAILS(tanh(log(x)), NonFiniteError, "log: output 0 has -inf at element 1");
  const Var loss = sum(sqrt(x * 1));
  CHECK_FAILS(tape.backward(loss), NonFiniteError, "sqrt: the gradient of input 0 has inf");
}

TEST_CASE("a profile counts each op over several tapes") {
  Profile profile;
  for (int step = 0; step < 2; ++step) {
    Tape tape(Mode::train, {.profile = &profile});
    tape.backward(tanh(tanh(tape.variable(scalar(1.0)))));
  }
  const auto rows = profile.rows();
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].op == "tanh");
  CHECK(rows[0].calls == 4);
  CHECK(rows[0].forward_seconds > 0);
  CHECK(rows[0].backward_seconds > 0);
  CHECK_THAT(to_string(profile), Catch::Matchers::ContainsSubstring("100.0%"));
}

TEST_CASE("the graph keeps users' names as text") {
  Tape tape;
  const Var w = tape.parameter(Parameter(ones({2}), "a\"]; b\\N&lt;"));
  const Tape::Scope scope(tape, "encoder");
  tanh(w);
  CHECK(to_graphviz(tape) == R"(digraph tape {
  node [shape=box];
  value0 [shape=ellipse, label="a\"]; b\\N&amp;lt;"];
  op0 [label="tanh\nencoder"];
  value0 -> op0 [label="[2]"];
}
)");
}

}  // namespace autodiff::test
