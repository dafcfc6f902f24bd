// Small inputs on which other frameworks have failed their users, and that no op's own tests hold.

#include <fcntl.h>
#include <unistd.h>

#include <sstream>

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "engine/heap.hpp"
#include "io/scratch.hpp"
#include "support/effort.hpp"
#include "support/errors.hpp"
#include "support/one_thread.hpp"
#include "support/small_stack.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// The identity, with a closure that holds its input.
struct Holding {
  static constexpr std::string_view name = "holding";
  std::function<Tensor()> held;

  [[nodiscard]] Tensor forward(Forward& /*call*/, const Tensor& /*x*/) const {
    return held().clone();
  }
  static void backprop(Backward& call, const Tensor& dy) { call.add_grad(0, dy); }
};

}  // namespace

TEST_CASE("an LSTM's gradients hold when the loss uses only one of its outputs") {
  const Recurrent lstm = LSTM({.hidden = 2, .in = 2});
  lstm.initialize({.dtype = DType::f64});
  const int used = GENERATE(0, 1, 2);
  const auto loss = [&](Tape&, std::span<const Var> x) {
    const RecurrentOutput output = lstm.run(x[0]);
    return std::vector{sum(std::array{output.state.h, output.state.c, output.y}[used])};
  };
  const std::vector<Var> x{Ragged(Draw()({4, 2}), {3, 1})};
  CHECK_THAT(check_gradients(loss, x, lstm.parameters()), GradientsAgree());
}

TEST_CASE("printing a broadcast sum does not change its gradient") {
  Tape tape;
  const Var x = tape.variable(tensor({1.0, 2.0}));
  const Var y = x + zeros({3, 2}, DType::f64);
  std::ostringstream out;
  if (GENERATE(false, true)) out << y << sum(y);
  tape.backward(sum(y * y));
  CHECK(values(tape.grad(x)) == Values{6, 12});
}

TEST_CASE("an optimizer step between forward and backward is an error that names the op") {
  const Parameter w(tensor({{3.0}, {4.0}}));
  SGD sgd({w});
  Tape tape;
  const Var y = matmul(reshape(tape.variable(tensor({1.0, 2.0})), {1, 2}), tape.parameter(w));
  w.add_grad(ones_like(w.value()));
  sgd.step();
  CHECK_FAILS(tape.backward(y), StateError, "matmul: a value that it saved");
}

TEST_CASE("columns, reversals and a transposition onto itself act as copies") {
  const Var a = tensor({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}});
  const Var first = slice(a, {.axis = 1, .stop = 1});
  const Var second_reversed = slice(slice(a, {.axis = 1, .start = 1}), {.step = -1});
  CHECK(matmul(transpose(first), second_reversed).item() == 28);
  Var x = tensor({{2.0, 3.0, 5.0, 7.0}});
  x = transpose(x);
  CHECK(same_bits(x.value(), tensor({2.0, 3.0, 5.0, 7.0}, {4, 1})));
}

TEST_CASE("tied pieces of a maxout share exactly the incoming gradient") {
  Tape tape;
  const Var x = tape.variable(tensor({3.0, 3.0}));
  tape.backward(5 * maxout(x));
  CHECK(sum(tape.grad(x)).item() == 5);
}

TEST_CASE("activations that approach relu are finite far from zero, on every instruction set") {
  const RuntimeGuard guard;
  set_instruction_set(GENERATE(from_range(instruction_sets())));
  const std::vector<std::function<Var(const Var&)>> functions{
      [](const Var& x) { return mish(x); },
      [](const Var& x) { return mish(x, 1e5); },
      softplus,
      swish,
      gelu,
      gelu_approx};
  for (const auto& function : functions) {
    Tape tape;
    const Var x = tape.variable(tensor({-1e4F, -100.0F, 30.0F, 90.0F, 1e4F}));
    const Var y = function(x);
    tape.backward(sum(y));
    CHECK(distance(y.value(), tensor({0.0, 0.0, 30.0, 90.0, 1e4})) < 1e-6);
    CHECK(distance(tape.grad(x), tensor({0.0, 0.0, 1.0, 1.0, 1.0})) < 1e-6);
  }
}

TEST_CASE("mish has its values and slopes on every instruction set") {
  const RuntimeGuard guard;
  set_instruction_set(GENERATE(from_range(instruction_sets())));
  Tape tape;
  const Var x = tape.variable(tensor({-1.0F, 0.0F, 1.0F, 20.4F, 20.6F}));
  const Var y = mish(x, 20.5);
  tape.backward(sum(y));
  CHECK(distance(y.value(), tensor({-0.303401, 0.0, 0.865098, 20.4, 20.6})) < 1e-6);
  CHECK(distance(tape.grad(x), tensor({0.059217, 0.6, 1.049036, 1.0, 1.0})) < 1e-6);
}

TEST_CASE("batches without rows or columns run backward, and bad lengths are refused") {
  for (const Ragged& batch :
       {Ragged(zeros({0, 4}), Layout(std::vector<Index>())), Ragged(zeros({3, 0}), {3})}) {
    Tape tape;
    const Var x = tape.variable(batch);
    const Var y = reduce_sum(x) + reduce_mean(x) + reduce_max(x);
    CHECK(y.shape() == Shape{batch.size(), x.shape(1)});
    tape.backward(sum(y));
    CHECK(tape.grad(x).shape() == x.shape());
  }
  CHECK_THROWS_AS(reduce_max(Ragged(ones({3, 1}), {2, 0, 1})), Error);
  CHECK_THROWS_AS(Ragged(ones({3, 1}), {2, 2}), ShapeError);
  CHECK_THROWS_AS(Ragged(ones({3, 1}), {4, -1}), ShapeError);
}

TEST_CASE("an update with no sentences changes nothing") {
  const Model model = chain(HashEmbed({.rows = 5, .out = 2}), Seq2Col(), Linear({.out = 2}));
  model.initialize();
  Adam adam(model.parameters(), {.decay = 0.1, .average = true});
  const auto update = [&](const Layout& layout) {
    Tape tape;
    const Var scores = model(tape.input(Ragged(ones({layout.rows(), 1}, DType::u64), layout)));
    tape.backward(cross_entropy(scores, ones({layout.rows()}, DType::i64)));
    adam.step();
    return values(model.parameters().back().value());
  };
  const Values before = update({2});
  CHECK(update(Layout(std::vector<Index>())) == before);
  CHECK(adam.steps() == 1);
}

TEST_CASE("a million slices or closures are dropped on a small stack, and their memory returns") {
  const OneThread one_thread;
  const bool slices = GENERATE(true, false);
  const std::int64_t before = live_allocations();
  on_small_stack([&] {
    Tape tape;
    Var y = tape.variable(ones({1}));
    Tensor view = ones({2});
    for (int i = 0; i < repeats(1'000'000, 50'000); ++i) {
      y = slices ? slice(y, {.stop = 1}) : apply(Holding{[x = y] { return x.value(); }}, y);
      view = view.rows(0, 1);
    }
  });
  const std::int64_t leaked = live_allocations() - before;
  CHECK(leaked == 0);
}

TEST_CASE("forward passes that never run backward leave nothing behind") {
  const OneThread one_thread;
  const Model model = chain(Mish({.out = 4, .in = 4}), Linear({.out = 2}));
  model.initialize();
  const Tensor x = ones({2, 4});
  const auto passes = [&](int count) {
    for (int i = 0; i < count; ++i) {
      Tape tape;
      model(tape.input(x));
    }
    return live_allocations();
  };
  const std::int64_t early = passes(1), late = passes(repeats(100'000, 5000));
  CHECK(late == early);
}

TEST_CASE("many lookups into few rows give the same gradient bits in every run") {
  const RuntimeGuard guard;
  Draw draw;
  const Tensor ids = draw.indices({repeats(100'000, 5000)}, 4);
  const Tensor dy = draw({ids.size(), 8}).to(DType::f32);
  const auto gradient = [&](int threads) {
    set_threads(threads);
    const Parameter table(zeros({4, 8}));
    Tape tape;
    tape.backward(gather_add(tape.parameter(table), ids), dy);
    return table.grad();
  };
  const Tensor first = gradient(1);
  for (int run = 1; run < 20; ++run) CHECK(same_bits(gradient(1 + run % 3), first));
}

#ifdef _OPENMP
TEST_CASE("products inside a caller's OpenMP region finish, right and without warnings") {
  const Scratch scratch;
  const Tensor x = Draw()({64, 64});
  const Tensor expected = Ops::gemm(x, x);
  const int real_stderr = dup(STDERR_FILENO);
  const int log = open((scratch / "log").c_str(), O_WRONLY | O_CREAT, 0600);
  dup2(log, STDERR_FILENO);
  constexpr int products = repeats(2000, 100);
  int right = 0;
#pragma omp parallel for num_threads(2) reduction(+ : right)
  for (int product = 0; product < products; ++product)
    right += same_bits(Ops::gemm(x, x), expected) ? 1 : 0;
  dup2(real_stderr, STDERR_FILENO);
  close(real_stderr);
  close(log);
  CHECK(right == products);
  CHECK(bytes_of(scratch / "log").empty());
}
#endif

}  // namespace autodiff::test
