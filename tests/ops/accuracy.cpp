// Right values on hard inputs. tests/suite/accuracy.cpp puts every op through inputs of such kinds.

#include <cfenv>

#include "autodiff/ops/ops.hpp"
#include "autodiff/tape/functional.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

TEST_CASE("an outlier leaves no error outside its window, or where its weights are zero") {
  Draw draw;
  const Tensor clean = draw({16, 64});
  const Tensor bias = draw({32, 3});
  Tensor weight = draw({32, 3, 192}, 0.1);
  if (GENERATE(false, true)) {  // only the next row counts
    for (Index i = 0; i < weight.size(); ++i) weight.write<double>()[i] *= i % 192 < 128 ? 0 : 1;
  }
  for (const double outlier : {30.0, -9999.0, 1e9, 1e30}) {
    for (Index row = 0; row < 16; ++row) {
      CAPTURE(outlier, row);
      const Tensor x = clean.clone();
      x.rows(row, row + 1).fill(outlier);
      const auto narrow = [](const Tensor& t) { return t.to(DType::f32); };
      const Tensor y = Ops::window_maxout(narrow(x), narrow(weight), narrow(bias), 1).y;
      const Tensor scores =
          Ops::affine(Ops::seq2col(x, 1), weight.reshape({96, 192}), bias.reshape({96}));
      const Tensor exact = Ops::maxout(scores.reshape({16, 32, 3})).y;
      for (Index i = 0; i < 16; ++i) {
        const double size = Ops::max(Ops::abs(exact.rows(i, i + 1))).item();
        CHECK(distance(y.rows(i, i + 1) / size, exact.rows(i, i + 1) / size) < 1e-5);
      }
    }
  }
}

TEST_CASE("attention that rests on one key gives its queries and keys no gradient") {
  const Index length = GENERATE(8, 150);
  const bool causal = GENERATE(false, true);
  Draw draw;
  const auto large = [&] { return draw({length, 64}, 1e3).to(DType::f32); };
  Tape tape;
  const Var q = tape.variable(large());
  const Var k = tape.variable(large());
  tape.backward(attention(q, k, large(), {.causal = causal}), large());
  CHECK(values(tape.grad(q)) == Values(length * 64, 0));
  CHECK(values(tape.grad(k)) == Values(length * 64, 0));
}

TEST_CASE("a million lookups of one row add up") {
  const auto lookups = [](const Var& table) {
    return mean(gather_add(table, zeros({1'000'000}, DType::i64)));
  };
  CHECK(distance(grad(lookups)(ones({1, 1})), tensor({{1.0}})) < 1e-7);
}

TEST_CASE("masks raise no floating-point flag") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    CAPTURE(set);
    set_instruction_set(set);
    std::feclearexcept(FE_ALL_EXCEPT);
    Tape tape;
    const Var x = tape.variable(tensor({{-inf, 1.0, 2.0}, {-500.0, -inf, -501.0}}).to(DType::f32));
    const Var labels = tensor({1, 2});
    const CrossEntropyOptions smoothed{.label_smoothing = 0.1,
                                       .class_weights = tensor({0.0F, 0.0F, 1.0F})};
    const Var moves = tensor({{0.0, -inf, 0.0}, {0.0, -inf, 0.0}, {0.0, -inf, 0.0}}).to(DType::f32);
    const Var loss = sum(softmax(x)) + sum(softmax(x, {.axis = 0})) + sum(logsumexp(x)) +
                     cross_entropy(x, labels) + cross_entropy(x, labels, smoothed) +
                     sum(crf_nll(x, moves, zeros({3}), zeros({3}), labels));
    tape.backward(loss);
    CHECK(std::fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) == 0);
    CHECK(std::isfinite(loss.item()));
  }
}

TEST_CASE("the gradient of a broadcast matrix takes no memory for each of its uses") {
  const Shape stack = GENERATE(Shape{256, 256, 1}, Shape{16, 16, 256, 1});
  release_cached_memory();
  const std::size_t before = memory_stats().reserved_bytes;
  const auto total = [](const Var& w, const Var& x) { return sum(matmul(w, x)); };
  const auto [dw, dx] = grad(total)(ones({256, 256}), ones(stack));
  CHECK(memory_stats().reserved_bytes - before < std::size_t{16} << 20);
  CHECK(same_bits(dw, full({256, 256}, 256)));
}

}  // namespace autodiff::test
