// Forward mode and higher derivatives of the fused ops, where finite differences cannot reach: at
// infinities, ties and extreme scales.

#include "autodiff/autodiff.hpp"
#include "support/catch.hpp"
#include "support/cells.hpp"
#include "support/one_thread.hpp"

namespace autodiff::test {
namespace {

using Scalar = std::function<Var(const Var&)>;

void expect_near(const Var& got, const Var& want, double tolerance = 1e-12) {
  CAPTURE(values(got.value()), values(want.value()));
  CHECK(distance(got.value(), want.value()) <= tolerance);
}

/// Checks the Hessian of f at x times v, by each order of the two modes.
void expect_curvature(const Scalar& f, const Var& x, const Var& v, const Var& want,
                      double tolerance = 1e-12) {
  expect_near(hvp(f, x, v), want, tolerance);
  expect_near(jvp(grad(f), x, v).second, want, tolerance);
  expect_near(grad([&](const Var& at) { return jvp(f, at, v).second; })(x), want, tolerance);
}

/// The same, against the plainer function g.
void expect_same_curvature(const Scalar& f, const Scalar& g, const Var& x,
                           double tolerance = 1e-12) {
  const Var v = Draw(7)(x.shape());
  expect_near(jvp(grad(f), x, v).first, grad(g)(x), tolerance);
  expect_curvature(f, x, v, hvp(g, x, v), tolerance);
}

}  // namespace

TEST_CASE("masked logits have derivatives of zero, and no NaN") {
  const Tensor logits = tensor({{-inf, 0.0, 0.0}});
  const Scalar entropy = [](const Var& z) { return cross_entropy(z, tensor({1})); };
  CHECK(jvp(entropy, logits, zeros_like(logits)).second.item() == 0);

  const Tensor v = tensor({{5.0, 1.0, 0.0}});
  const Tensor want = tensor({{0.0, 0.25, -0.25}});
  const Tensor second = tensor({{false, true, false}});
  expect_curvature(entropy, logits, v, want);
  expect_curvature([](const Var& z) { return sum(logsumexp(z)); }, logits, v, want);
  expect_curvature([&](const Var& z) { return -sum(where(second, log_softmax(z), 0)); }, logits, v,
                   want);

  const Tensor all_masked = tensor({{-inf, -inf, -inf}});
  expect_curvature([&](const Var& z) { return sum(softmax(z) * v); }, all_masked, v, zeros_like(v));
  expect_curvature([](const Var& z) { return sum(logsumexp(z)); }, all_masked, v, zeros_like(v));
}

TEST_CASE("an ignored row has no derivatives, whatever it and its tangent hold") {
  const Tensor logits = tensor({{nan, inf}, {0.0, 0.0}});
  const Tensor v = tensor({{inf, nan}, {1.0, 0.0}});
  for (const Reduction reduction : {Reduction::mean, Reduction::sum, Reduction::none}) {
    const Scalar f = [=](const Var& z) {
      return sum(cross_entropy(z, tensor({-1, 0}), {.reduction = reduction}));
    };
    CHECK(jvp(f, logits, v).second.item() == -0.5);
    expect_curvature(f, logits, v, tensor({{0.0, 0.0}, {0.25, -0.25}}));
  }
}

TEST_CASE("bce_with_logits curves at 0, and keeps its digits far from it") {
  const Scalar f = [](const Var& x) {
    return bce_with_logits(x, tensor({1.0, 1.0, 0.0}), {Reduction::sum});
  };
  const Tensor scale = tensor({4.0, std::exp(50.0), std::exp(50.0)});
  expect_curvature(f, tensor({0.0, 50.0, -50.0}), scale, ones_like(scale));
}

TEST_CASE("the cosine's second derivatives scale with its rows, and are 0 for a row of zeros") {
  const Scalar f = [](const Var& a) {
    return sum(cosine_similarity(a, tensor({{1.0, 0.0}, {1.0, 2.0}})));
  };
  // At (s, 0) the cosine is 1 - (y / s)^2 / 2 and so on.
  for (const double s : {1.0, 1e-170, 1e170}) {
    const Tensor a = tensor({{s, 0.0}, {0.0, 0.0}});
    const Tensor v = tensor({{0.0, s}, {1.0, 1.0}});
    expect_near(jvp(grad(f), a, v).second * s, tensor({{0.0, -1.0}, {0.0, 0.0}}));
    expect_near(hvp(f, a, v) * s, tensor({{0.0, -1.0}, {0.0, 0.0}}));
  }
}

TEST_CASE("layer norm's second derivatives hold where its squares overflow") {
  Draw draw;
  const Tensor x = draw({3, 5}), v = draw({3, 5}), gain = draw({5}), bias = draw({5});
  const Scalar f = [&](const Var& rows) { return sum(sin(layer_norm(rows, gain, bias, 0))); };
  const Scalar plain = [&](const Var& rows) {
    const Var centred = rows - mean(rows, 1, {.keepdims = true});
    return sum(sin(centred / sqrt(mean(centred * centred, 1, {.keepdims = true})) * gain + bias));
  };
  expect_same_curvature(f, plain, x);
  const double s = 1e170;
  expect_near(jvp(grad(f), x * s, v * s).second * s, hvp(plain, x, v));
  expect_near(hvp(f, x * s, v * s) * s, hvp(plain, x, v));
}

TEST_CASE("the first of equal maxima takes every derivative") {
  const Tensor x = tensor({{3.0, 3.0}});
  const Tensor v = tensor({{1.0, 10.0}});
  const Tensor identity = tensor({1.0, 0.0, 0.0, 1.0}, {1, 2, 2});
  const std::vector<Scalar> maxima{
      [](const Var& z) { return maxout(z); }, [](const Var& z) { return reduce_max(transpose(z)); },
      [&](const Var& z) { return window_maxout(z, identity, zeros_like(x)); }};
  for (const Scalar& largest : maxima) {
    CHECK(jvp(largest, x, v).second.item() == 1);
    expect_curvature([&](const Var& z) { return sum(pow(largest(z), 2)); }, x, v,
                     tensor({{2.0, 0.0}}));
  }
}

TEST_CASE("a tangent follows the layout that its value was given") {
  const Scalar f = [](const Var& x) { return reduce_sum(x.with_layout({1, 2})); };
  const Tensor x = tensor({{1.0}, {2.0}, {4.0}});
  expect_near(jvp(f, x, x).second, tensor({{1.0}, {6.0}}));
}

TEST_CASE("the CRF's second derivatives are those of the sum over its allowed paths") {
  Draw draw;
  const Tensor allowed = tensor({{true, false, false}, {true, true, false}, {true, true, false}});
  const Tensor emissions = draw({3, 3}), start = draw({3}), end = draw({3});
  // The last tags take a forbidden move: their loss is infinite, but has a gradient.
  const auto tags = GENERATE(std::array{2, 1, 0}, std::array{2, -1, 0}, std::array{0, 1, 0});
  const Scalar f = [&](const Var& moves) {
    const Var transitions = where(allowed, moves, -inf);
    return sum(crf_nll(Ragged(emissions + 1e3, {0, 3}), transitions, start, end,
                       tensor({tags[0], tags[1], tags[2]})));
  };
  const Scalar plain = [&](const Var& moves) {
    const Var transitions = where(allowed, moves, -inf);
    const Var scores = reshape(start + emissions[0], {3, 1, 1}) +
                       reshape(transitions + emissions[1], {3, 3, 1}) + transitions + emissions[2] +
                       end;
    const Var labelled = tags[1] < 0 ? logsumexp(slice(scores[tags[0]], {.axis = 1, .stop = 1}), 0)
                                     : scores[tags[0]][tags[1]][tags[2]];
    return logsumexp(reshape(scores, {27})) - sum(labelled);
  };
  const Tensor moves = draw({3, 3});
  expect_same_curvature(f, plain, moves, 1e-11);
  expect_near(jvp(f, moves, moves).first, f(moves));
}

TEST_CASE("a sequence that has no allowed path loses infinity under any derivative") {
  const Tensor zero = zeros({2}, DType::f64);
  const Tensor transitions =
      GENERATE(tensor({{0.0, -inf}, {0.0, 0.0}}), full({2, 2}, -inf, DType::f64));
  const Scalar f = [&](const Var& x) {
    return sum(crf_nll(x, transitions, zero, zero, tensor({0, -1, 1})));
  };
  const Tensor x = Draw()({3, 2});
  CHECK(jvp(f, x, x).first.item() == inf);
  expect_near(jvp(grad(f), x, x).first, grad(f)(x));
}

TEST_CASE("attention's derivatives are the dense ones, however it is cut into blocks") {
  const bool causal = GENERATE(false, true);
  const Index length = 300;
  const Tensor places = arange(0, length, 1, DType::i64);
  const Var visible = less_equal(places, places.reshape({length, 1}) + (causal ? 0 : length));
  const Scalar f = [&](const Var& x) {
    return mean(sin(attention(x, cos(x), x * x, {.causal = causal})));
  };
  const Scalar plain = [&](const Var& x) {
    const Var scores = where(visible, matmul(x, transpose(cos(x))) / 2, -inf);
    return mean(sin(matmul(softmax(scores), x * x)));
  };
  const Tensor x = Draw()({length, 4});
  expect_same_curvature(f, plain, x);
  const auto slope_of = [&](const Scalar& g) -> Scalar {
    return [&](const Var& at) { return jvp(g, at, x).second; };
  };
  expect_same_curvature(slope_of(f), slope_of(plain), x);
}

TEST_CASE("attention's second derivatives take memory linear in the length") {
  const OneThread one_thread;
  const auto bytes_for = [](Index length) {
    const Tensor x = Draw()({length, 2}).to(DType::f32);
    release_cached_memory();
    const std::size_t before = memory_stats().reserved_bytes;
    hvp([](const Var& z) { return sum(sin(attention(z, z, z))); }, x, x);
    return memory_stats().reserved_bytes - before;
  };
  const std::size_t shorter = bytes_for(300);
  CHECK(bytes_for(1200) <= 6 * shorter);
}

TEST_CASE("the rules make no infinities of their own") {
  Draw draw;
  Tape tape(Mode::train, {.check_finite = true});
  const Tensor transitions = draw({2, 2}), ends = draw({2});
  const Scalar f = [&](const Var& x) {
    return sum(crf_nll(attention(x, x, x, {.causal = true}), transitions, ends, ends,
                       tensor({0, -1, 1}))) +
           cross_entropy(x, tensor({-1, -1, -1}));
  };
  const Ragged x(draw({3, 2}), {2, 0, 1});
  expect_curvature(f, tape.input(x), x, hvp(f, x, x));
}

TEST_CASE("a recurrent stack drops the same elements under any derivative") {
  Draw draw;
  const Cell cell = GENERATE(Cell::lstm, Cell::gru);
  const std::vector<Var> weights = draw_weights(draw, cell, {2, 3, 3, 2});
  const Ragged x(draw({5, 2}), {2, 0, 3});
  RecurrentOptions options{.bidirectional = true, .dropout = 0.5};
  if (GENERATE(false, true)) options.dropout_masks = draw({2, 5, 6});
  const Scalar f = [&](const Var& rows) {
    return dropout(recurrent(cell, rows, in_sets(weights), {}, options).y, 0.5);
  };
  Tape plain(Mode::train, Rng(3));
  Tape moving(Mode::train, Rng(3));
  expect_near(jvp(f, moving.input(x), x).first.value(), f(plain.input(x)).value());
  CHECK(moving.rng().next() == plain.rng().next());
}

}  // namespace autodiff::test
