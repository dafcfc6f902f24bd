// Which ops keep a layout, which lose it, and that a lost one never joins sequences. The batch is
// square, so that a rule which only counts rows would pass it on.

#include <functional>

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Cases = std::vector<std::pair<std::string, Var>>;

Var square_batch() { return Ragged(Draw()({4, 4}), {1, 3}); }

Model ready(const Model& model) {
  model.initialize({.dtype = DType::f64, .input_width = 4});
  return model;
}

}  // namespace

TEST_CASE("an op that keeps the rows keeps their layout, or its loss") {
  const Var x = GENERATE(square_batch(), transpose(square_batch()));
  const Tensor plain = Draw(1)({4, 4});
  const Cases cases{
      {"add", plain + x},
      {"broadcast", x * sum(x, 0)},
      {"gelu", gelu(x)},
      {"where", where(x > 0, plain, 0)},
      {"cast", cast(x, DType::f32)},
      {"reshape", reshape(x, {4, 2, 2})},
      {"transpose", transpose(reshape(x, {4, 2, 2}), {0, 2, 1})},
      {"slice", slice(x, {.axis = 1, .stop = 2})},
      {"whole slice", slice(x, {})},
      {"split", split(x, 2, 1)[1]},
      {"concat", concat({plain, x}, 1)},
      {"stack", stack({plain, x}, 1)},
      {"tile", tile(x, 2)},
      {"sum", sum(x, 1)},
      {"argmax", argmax(x)},
      {"softmax", softmax(x)},
      {"logsumexp", logsumexp(x)},
      {"matmul", matmul(x, plain)},
      {"affine", affine(x, plain)},
      {"take", take(plain, argmax(x))},
      {"mse", mse(plain, x, {.reduction = Reduction::none})},
      {"cross_entropy", cross_entropy(x, argmax(plain), {.reduction = Reduction::none})},
      {"window_maxout", window_maxout(x, plain.reshape({2, 2, 4}), zeros({2, 2}, DType::f64), 0)},
  };
  for (const auto& [name, y] : cases) {
    CAPTURE(name);
    CHECK(y.layout() == x.layout());
    CHECK(y.layout().lost() == x.layout().lost());
  }
}

TEST_CASE("an op that moves the rows of several sequences loses their layout") {
  const auto moved = [](const Var& x) {
    const Tensor plain = Draw(1)({4, 4});
    return Cases{{"transpose", transpose(x)},
                 {"reshape", reshape(x, {2, 8})},
                 {"slice", slice(x, {.step = -1})},
                 {"slice", slice(x, {.stop = 2})},
                 {"split", split(x, 2, 0)[1]},
                 {"concat", concat({x, plain}, 0)},
                 {"stack", stack({x, x, x, x}, 0)},
                 {"tile", tile(sum(x, 1), 2)},
                 {"take", take(x, tensor({3, 2, 1, 0}))},
                 {"take", take(x, scalar(1))},
                 {"gather_add", gather_add(x, tensor({3, 2, 1, 0}))},
                 {"sum", sum(x, 0)},
                 {"argmax", argmax(x, 0)},
                 {"logsumexp", logsumexp(x, {.axis = 0})},
                 {"matmul", matmul(plain, x)},
                 {"gemm", gemm(x, plain, {.transpose_a = true})},
                 {"add", plain + sum(x, 1)}};
  };
  for (const auto& [name, y] : moved(square_batch())) {
    CAPTURE(name);
    CHECK_FALSE(y.layout().defined());
    CHECK_FAILS(y.ragged(), ShapeError, "was lost in " + name);
  }
  for (const Layout& single : {Layout(), Layout{4}}) {
    for (const auto& [name, y] : moved(square_batch().with_layout(single))) {
      CAPTURE(name);
      CHECK(y.ragged().size() == 1);
    }
  }
}

TEST_CASE("a reshape that cuts no row between two sequences keeps them") {
  const Var x = Ragged(Draw()({6, 2}), {2, 0, 4});
  CHECK(reshape(x, {-1}).layout() == Layout{4, 0, 8});
  CHECK(reshape(x, {3, 4}).layout() == Layout{1, 0, 2});
  CHECK(reshape(reshape(x, {12, 1}), {6, 2}).layout() == x.layout());
  CHECK(reshape(x, {4, 3}).layout().lost());
  CHECK(reshape(Ragged(zeros({0, 2}), {0, 0}), {0, 5}).layout() == Layout{0, 0});
}

TEST_CASE("one row for each sequence, or the rows of one sequence, have nothing to lose") {
  const Var x = square_batch();
  const Cases cases{{"pooling", reduce_mean(x)},
                    {"slice", slice(x, {.start = 1})},
                    {"reversed slice", slice(x, {.start = 3, .stop = 0, .step = -2})},
                    {"split", split(x, {1, 0, 2, 1})[2]},
                    {"unflatten", unflatten(x)[1]},
                    {"unpad", unpad(pad(x), x.layout())[1]},
                    {"scalar", Draw()({3, 4}) / sum(x)},
                    {"on request", transpose(x).with_layout({})}};
  for (const auto& [name, y] : cases) {
    CAPTURE(name);
    CHECK(y.ragged().size() == 1);
  }
}

TEST_CASE("every op on sequences refuses rows that have lost theirs") {
  Tape tape;
  const Var x = transpose(tape.input(square_batch()));
  const Tensor plain = Draw(1)({4, 4}), row = Draw(2)({4});
  const std::vector<std::function<void()>> calls{
      [&] { attention(x, plain, plain); },
      [&] { attention(plain, x, plain); },
      [&] { attention(plain, plain, x); },
      [&] { seq2col(x); },
      [&] { add_positions(x); },
      [&] { softmax_sequences(x); },
      [&] { reduce_sum(x); },
      [&] { reduce_max(x); },
      [&] { repeat_over_sequences(plain, x.layout()); },
      [&] { crf_nll(x, plain, row, row, argmax(plain)); },
      [&] { crf_viterbi(x, plain, row, row); },
      [&] { unflatten(x); },
      [&] { pad(x); },
      [&] { ready(LSTM())(x); },
      [&] { ready(chain(Seq2Col(), Maxout()))(x); },
      [&] { ready(bidirectional(noop(), noop()))(x); },
      [&] { ready(recompute(Seq2Col()))(x); }};
  for (std::size_t i = 0; i < calls.size(); ++i) {
    CAPTURE(i);
    CHECK_FAILS(calls[i](), ShapeError, "layout was lost in transpose");
  }
}

TEST_CASE("layers do not pass off joined sequences as one") {
  const Model reversing = ready([](Var x) { return slice(x, {.step = -1}); });
  CHECK_FAILS(reversing.predict(square_batch().ragged()), ShapeError, "predict: the rows came");
  const Model in_context = ready(uniqued(chain(Embed({.rows = 4, .out = 4}), Seq2Col())));
  CHECK_FAILS(in_context.predict(ragged({{1, 2}, {1}})), ShapeError, "lost in uniqued");
}

}  // namespace autodiff::test
