// The ways in which a replay could give a stale or wrong value.

#include <future>
#include <sstream>

#include "autodiff/autodiff.hpp"
#include "support/compiled.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Catch::Matchers::ContainsSubstring;

double number(const Tensor& x) { return x.item<double>(); }

/// Doubles where the first element is positive, and counts its calls.
struct Branching {
  static constexpr std::string_view name = "branching";
  int* calls;
  double factor = 0;

  Tensor forward(Forward& /*call*/, const Tensor& x) {
    ++*calls;
    factor = values(x)[0] > 0 ? 2 : -1;
    return factor * x;
  }

  void backprop(Backward& call, const Tensor& dy) const { call.add_grad(0, factor * dy); }
};

/// Divides by the first element, which it takes for a constant.
struct Scaling {
  static constexpr std::string_view name = "scaling";
  static constexpr auto rule = Rule::elementwise;
  double first = 0;

  Tensor forward(Forward& /*call*/, const Tensor& x) {
    first = values(x)[0];
    return x / first;
  }

  [[nodiscard]] Var derivative(const Var& x, const Var& /*y*/) const {
    return ones_like(x.value()) / first;
  }
};

}  // namespace

TEST_CASE("a function that reads a value runs as it is") {
  const auto branch = compile([](const Var& x) { return sum(x * x).item() > 4 ? x + 1 : x - 1; });
  for (int call = 0; call < 3; ++call) {
    CHECK(number(branch(scalar(3.0))) == 4);
    CHECK(number(branch(scalar(1.0))) == 0);
  }
  CHECK_THAT(branch.explain(), ContainsSubstring("runs as it is, because it reads the elements"));

  std::ostringstream printed;
  const auto print = compile([&](const Var& x) {
    printed << (x * 2).value().item<double>() << ' ';
    return x;
  });
  for (const double x : {1.0, 2.0, 3.0}) print(scalar(x));
  CHECK(printed.str() == "2 4 6 ");

  Tensor limit = scalar(1.0);
  const auto captured = compile([&](const Var& x) { return x * number(limit); });
  CHECK(number(captured(scalar(2.0))) == 2);
  limit.fill(5);
  CHECK(number(captured(scalar(2.0))) == 10);
}

TEST_CASE("a function may read and write its own constants") {
  const auto compiled = compile([](const Var& x) {
    Tensor weights = ones({10000}, DType::f64) * 2;
    const Var first = sum(x * weights);
    weights.write<double>()[0] = number(sum(weights).value());
    return first + sum(x * weights);
  });
  CHECK(number(compiled(scalar(1.0))) == 59998);
  CHECK(number(compiled(scalar(2.0))) == 2 * 59998);
  CHECK(is_replayed(compiled));
}

TEST_CASE("a constant may be used while it is being written") {
  const auto compiled = compile([](const Var& x) {
    Tensor weight = scalar(1.0);
    Var y;
    {
      const auto elements = weight.write<double>();
      y = x * weight;
      elements[0] = 10;
    }
    return y + x * weight;
  });
  CHECK(number(compiled(scalar(2.0))) == 22);
}

TEST_CASE("captured tensors are read at each call") {
  Tensor w = tensor({1.0, 2.0});
  std::vector<Tensor> list{tensor({10.0, 20.0})};
  const auto compiled = compile([&](const Var& x) { return sum(x * w + list[0]); });
  const Tensor x = ones({2}, DType::f64);
  CHECK(number(compiled(x)) == 33);
  w.fill(3);
  CHECK(number(compiled(x)) == 36);
  CHECK(is_replayed(compiled));

  const Tensor kept = w;
  w = tensor({0.0, 1.0});
  CHECK(number(compiled(x)) == 31);
  const Tensor old = list[0];
  list.resize(100);
  list[0] = tensor({0.0, 0.0});
  CHECK(number(compiled(x)) == 1);
  for (int step = 0; step < 100; ++step) {
    w = w + 1;
    CHECK(number(compiled(x)) == 3 + 2 * step);
  }
}

TEST_CASE("an argument is told from a captured tensor, and from another argument") {
  const Tensor w = scalar(3.0);
  const auto compiled = compile([&](const Var& a, const Var& b) { return a + 10 * b + 100 * w; });
  CHECK(number(compiled(w, w)) == 333);
  CHECK(number(compiled(scalar(1.0), scalar(2.0))) == 321);
}

TEST_CASE("a function that changes what it captures does so at each call") {
  Tensor total = scalar(0.0), last, in_place = scalar(0.0);
  std::vector<Tensor> queue{scalar(1.0), scalar(2.0), scalar(3.0), scalar(4.0)};
  const auto assigns = compile([&](const Var& x) { return total = (total + x).value(); });
  const auto keeps = compile([&](const Var& x) { return last = (x * 2).value(); });
  const auto writes = compile([&](const Var& x) { return in_place += x.value(); });
  const auto takes = compile([&](const Var& x) {
    const Var y = x * queue.back();
    queue.pop_back();
    return y;
  });
  for (const double x : {1.0, 2.0, 3.0, 4.0}) {
    CHECK(number(assigns(scalar(x))) == x * (x + 1) / 2);
    CHECK(number(writes(scalar(x))) == x * (x + 1) / 2);
    CHECK(number(takes(scalar(1.0))) == 5 - x);
    keeps(scalar(x));
    CHECK(number(last) == 2 * x);
  }
}

TEST_CASE("a tensor that the first call sets up is captured from then on") {
  Tensor scale;
  const auto compiled = compile([&](const Var& x) {
    if (!scale.defined()) scale = scalar(2.0);
    return x * scale;
  });
  CHECK(number(compiled(scalar(1.0))) == 2);
  CHECK(number(compiled(scalar(1.0))) == 2);
  scale.fill(3);
  CHECK(number(compiled(scalar(1.0))) == 3);
  CHECK(is_replayed(compiled));
}

TEST_CASE("results are the caller's own") {
  const Tensor w = tensor({5.0});
  const auto compiled = compile([&](const Var& x) {
    return std::array<Var, 5>{x * 2, x * 2, tensor({7.0}), x * 1, w * 1};
  });
  const Tensor x = tensor({1.0});
  auto first = compiled(x);
  auto second = compiled(tensor({2.0}));
  CHECK(number(first[0]) == 2);
  first[0].fill(0);
  CHECK(number(first[1]) == 2);
  for (Tensor& y : first) y.fill(0);
  for (Tensor& y : second) y.fill(0);
  Values again;
  for (const Tensor& y : compiled(x)) again.push_back(number(y));
  CHECK(again == Values{2, 2, 7, 1, 5});
}

TEST_CASE("a shape that depends on the values is not assumed") {
  const auto compiled = compile([](const Var& x) {
    const Var chosen = x[x > 0];
    return sum(chosen) / chosen.size();
  });
  CHECK(number(compiled(tensor({1.0, 3.0, -1.0}))) == 2);
  CHECK(number(compiled(tensor({-1.0, 3.0, 5.0}))) == 4);
  CHECK(number(compiled(tensor({1.0, 3.0, 5.0}))) == 3);
}

TEST_CASE("a user's op runs once at each call, with its backprop") {
  int calls = 0;
  const auto compiled =
      compile(grad([&](const Var& x) { return sum(apply(Branching{&calls}, x * 3)); }));
  CHECK(number(compiled(tensor({1.0}))) == 6);
  CHECK(number(compiled(tensor({-1.0}))) == -3);
  CHECK(calls == 2);
  CHECK_THAT(compiled.explain(), ContainsSubstring("backprop branching"));
}

TEST_CASE("on a recording tape too, a user's op runs once at each call") {
  int calls = 0;
  const auto compiled = compile([&](const Var& x) { return apply(Branching{&calls}, x * 3); });
  for (const double value : {1.0, -1.0}) {
    Tape tape;
    const Var x = tape.variable(scalar(value));
    tape.backward(compiled(x));
    CHECK(number(tape.grad(x)) == (value > 0 ? 6 : -3));
  }
  CHECK(calls == 2);
  CHECK(is_replayed(compiled));
}

TEST_CASE("a rule gets what its op found in this call") {
  const auto function = [](const Var& x) { return sum(pow(apply(Scaling{}, x), 2)); };
  const auto first = compile(grad(function));
  const auto second = compile(hessian(function));
  for (const double x : {1.0, 2.0, 4.0}) {
    CHECK(number(first(tensor({x}))) == 2 / x);
    CHECK(number(second(tensor({x}))) == 2 / (x * x));
  }
  CHECK(is_replayed(first));
}

TEST_CASE("errors name the op, in the first call and in later ones") {
  const auto product = compile([](const Var& a, const Var& b) { return matmul(a, b); });
  CHECK_FAILS(product(ones({2, 3}), ones({2, 3})), ShapeError,
              "matmul: the inner sizes of a [2, 3]");
  const auto rows = compile([](const Var& x, const Var& i) { return take(exp(x), i); });
  CHECK(number(rows(zeros({2}), tensor({1}))) == 1);
  CHECK_FAILS(rows(zeros({2}), tensor({2})), ValueError, "take: index 2 is outside");
  CHECK(number(rows(zeros({2}), tensor({0}))) == 1);
}

TEST_CASE("a value that has yet to be computed cannot be read on another thread") {
  const auto compiled = compile([](const Var& x) {
    const Tensor y = (x * 2).value();
    return scalar(std::async(std::launch::async, [&] { return number(y); }).get());
  });
  CHECK_FAILS(compiled(scalar(1.0)), StateError, "another thread");
}

TEST_CASE("shapes that never settle are seldom traced, and take no more memory") {
  const auto compiled = compile([](const Var& x) { return sum(reduce_mean(x * x)); });
  const auto traced = [&] { return std::ranges::count(compiled.explain(), '('); };
  for (Index length = 1; length < 300; ++length) {
    CHECK(compiled(Ragged(ones({length + 1, 1}), {length, 1})).item() == 2);
  }
  CHECK(traced() == 6);
  for (Index call = 0; call < 5000; ++call) {
    const Index length = 1 + call % 100;
    CHECK(compiled(Ragged(ones({length + 1, 1}), {length, 1})).item() == 2);
  }
  CHECK(traced() == 32);
}

TEST_CASE("layouts of one shape are different signatures") {
  const auto compiled = compile([](const Var& x) { return reduce_sum(x + 1); });
  CHECK(values(compiled(Ragged(ones({3, 1}), {1, 2})).value()) == Values{2, 4});
  CHECK(values(compiled(Ragged(ones({3, 1}), {2, 1})).value()) == Values{4, 2});
}

TEST_CASE("a later call asks the system for no memory") {
  const OneThread one_thread;
  const auto compiled = compile(grad([](const Var& x) { return sum(softmax(matmul(x, x)) * x); }));
  const Tensor x = ones({100, 100});
  for (int call = 0; call < 3; ++call) compiled(x);
  const std::size_t before = memory_stats().system_allocations;
  compiled(x);
  CHECK(memory_stats().system_allocations == before);
}

}  // namespace autodiff::test
