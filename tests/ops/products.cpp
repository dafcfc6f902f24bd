// Products of every shape against three loops. The suite checks their derivatives.

#include <array>
#include <vector>

#include "autodiff/core/create.hpp"
#include "autodiff/core/random.hpp"
#include "autodiff/core/runtime.hpp"
#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/matmul.hpp"
#include "cpu/product.hpp"
#include "kernels/strides.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// Small whole numbers, so that every order of summing gives the same result.
Tensor whole_numbers(const Shape& shape, Rng& rng) {
  Values numbers(shape.size());
  for (double& number : numbers) number = static_cast<double>(rng.below(7) - 3);
  return tensor(numbers, shape);
}

/// Sizes on both sides of a vector, a tile, a panel and each kind of block.
Index any_size(Rng& rng) {
  constexpr std::array<Index, 24> sizes{1,  1,  1,  2,  3,  4,   5,   8,   9,   13,  16,   17,
                                        24, 31, 48, 50, 64, 100, 128, 256, 300, 530, 1100, 4200};
  return sizes[rng.below(std::ssize(sizes))];
}

std::array<Index, 3> any_sizes(Rng& rng, Index most_work) {
  while (true) {
    const std::array sizes{any_size(rng), any_size(rng), any_size(rng)};
    if (sizes[0] * sizes[1] * sizes[2] <= most_work) return sizes;
  }
}

/// Calls `check(dtype)` for both real types with each instruction set, on 1 to 3 threads.
void in_every_setting(Rng& rng, const std::function<void(DType)>& check) {
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const DType dtype : {DType::f32, DType::f64}) {
      set_threads(1 + static_cast<int>(rng.below(3)));
      CAPTURE(set, dtype, threads());
      check(dtype);
    }
  }
  set_instruction_set(instruction_sets().front());
  set_threads(0);
}

}  // namespace

TEST_CASE("gemm is that of three loops, before and after its right factor is kept packed") {
  Rng rng(0);
  for (int trial = 0; trial < 250; ++trial) {
    const auto [m, n, depth] = any_sizes(rng, trial % 10 == 0 ? 10'000'000 : 500'000);
    const GemmOptions options{rng.below(2) == 0, rng.below(2) == 0};
    const Write write = rng.below(2) == 0 ? Write::add : Write::overwrite;
    CAPTURE(m, n, depth, options.transpose_a, options.transpose_b, write == Write::add);
    const Tensor a = whole_numbers(options.transpose_a ? Shape{depth, m} : Shape{m, depth}, rng);
    const Tensor b = whole_numbers(options.transpose_b ? Shape{n, depth} : Shape{depth, n}, rng);
    const Tensor start = whole_numbers({m, n}, rng);
    const Values left = values(a), right = values(b);
    Values expected = write == Write::add ? values(start) : Values(m * n);
    for (Index i = 0; i < m * n; ++i) {
      const Index row = i / n, column = i % n;
      for (Index k = 0; k < depth; ++k) {
        expected[i] += left[options.transpose_a ? k * m + row : row * depth + k] *
                       right[options.transpose_b ? column * depth + k : k * n + column];
      }
    }
    in_every_setting(rng, [&](DType dtype) {
      const Tensor weight = b.to(dtype);
      for (int call = 0; call < 2; ++call) {
        Tensor y = start.to(dtype).clone();
        DenseOps::gemm(a.to(dtype), weight, options, {&y, write});
        CHECK((values(y) == expected));
      }
    });
  }
}

TEST_CASE("a product of blocks inside larger matrices leaves the rest alone") {
  Rng rng(4);
  for (int trial = 0; trial < 400; ++trial) {
    auto [m, n, depth] = any_sizes(rng, 30'000);
    if (trial % 20 == 0) depth = 0;
    CAPTURE(m, n, depth);
    const auto block_in = [&](Values& whole, Index rows, Index columns, bool transposed) {
      const Index stride = (transposed ? rows : columns) + rng.below(3);
      whole = values(whole_numbers({(transposed ? columns : rows) * stride + 1}, rng));
      return Strided<const double>{whole.data(), transposed ? 1 : stride, transposed ? stride : 1};
    };
    Values left, right, got;
    const auto a = block_in(left, m, depth, rng.below(2) == 0);
    const auto b = block_in(right, depth, n, rng.below(2) == 0);
    const Index stride = block_in(got, m, n, false).row_step;
    Values expected = got;
    for (Index i = 0; i < m * n; ++i) {
      double& sum = expected[i / n * stride + i % n] = 0;
      for (Index k = 0; k < depth; ++k) sum += *a.at(i / n, k).data * *b.at(k, i % n).data;
    }
    matrix_product(Matmul<double>{{m, n, depth}, a, b, {got.data(), stride, 1}});
    CHECK((got == expected));
  }
}

TEST_CASE("matmul of broadcast stacks, and both its gradients, are those of loops") {
  Rng rng(1);
  for (int trial = 0; trial < 120; ++trial) {
    constexpr std::array<Index, 5> lengths{1, 2, 3, 7, 70};
    const std::array stack{lengths[rng.below(5)], lengths[rng.below(5)]};
    const auto [m, n, depth] = any_sizes(rng, 1'000'000 / (stack[0] * stack[1]));
    const auto stack_of = [&](Index rows, Index columns) {
      const Index outer = rng.below(3) == 0 ? 1 : stack[0];
      const Index inner = rng.below(3) == 0 ? 1 : stack[1];
      return whole_numbers(
          outer * inner == 1 ? Shape{rows, columns} : Shape{outer, inner, rows, columns}, rng);
    };
    const Tensor a = stack_of(m, depth), b = stack_of(depth, n);
    CAPTURE(a.shape(), b.shape());
    const Tensor dy = whole_numbers(MatmulOps::matmul(a, b).shape(), rng);
    const Index inner = dy.rank() == 2 ? 1 : dy.shape(1);
    const PerAxis in_a = strides_of(a.shape(), 4).steps, in_b = strides_of(b.shape(), 4).steps;
    const Values left = values(a), right = values(b), arriving = values(dy);
    Values y(dy.size()), da(a.size()), db(b.size(), 1);
    for (Index i = 0; i < dy.size(); ++i) {
      const Index matrix = i / (m * n);
      const Index row = matrix / inner * in_a[0] + matrix % inner * in_a[1] + i / n % m * depth;
      const Index column = matrix / inner * in_b[0] + matrix % inner * in_b[1] + i % n;
      for (Index k = 0; k < depth; ++k) {
        y[i] += left[row + k] * right[column + k * n];
        da[row + k] += arriving[i] * right[column + k * n];
        db[column + k * n] += arriving[i] * left[row + k];
      }
    }
    in_every_setting(rng, [&](DType dtype) {
      const Tensor p = a.to(dtype), q = b.to(dtype);
      CHECK((values(MatmulOps::matmul(p, q)) == y));
      Tensor dp, dq = ones(b.shape(), dtype);
      MatmulOps::backprop_matmul(dy.to(dtype), p, q, overwrite(dp), add_to(dq));
      CHECK((values(dp) == da));
      CHECK((values(dq) == db));
    });
  }
}

TEST_CASE("a row of affine has the same bits alone and in a batch, with new weights or kept ones") {
  Rng rng(2);
  for (int trial = 0; trial < 60; ++trial) {
    const auto [rows, outputs, inputs] = any_sizes(rng, 3'000'000);
    CAPTURE(rows, outputs, inputs);
    const Tensor all_x = uniform({rows, inputs}, rng, -1, 1);
    const Tensor all_weights = uniform({outputs, inputs}, rng, -1, 1);
    const Tensor all_bias = uniform({outputs}, rng, -1, 1);
    in_every_setting(rng, [&](DType dtype) {
      const Tensor x = all_x.to(dtype), weight = all_weights.to(dtype).clone();
      const Tensor bias = all_bias.to(dtype);
      const Tensor y = DenseOps::affine(x, weight, bias);
      CHECK(same_bits(DenseOps::affine(x, weight, bias), y));
      const Index row = rng.below(rows);
      for (const Tensor& same : {weight, weight.clone()}) {
        CHECK(same_bits(DenseOps::affine(x.rows(row, row + 1), same, bias), y.rows(row, row + 1)));
      }
    });
  }
}

TEST_CASE("a product has the same bits on any number of threads") {
  Rng rng(3);
  for (int trial = 0; trial < 100; ++trial) {
    const Index count = trial % 3 == 0 ? 1 + rng.below(13) : 1;
    const auto [m, n, depth] = any_sizes(rng, 30'000'000 / count);
    CAPTURE(count, m, n, depth);
    const Tensor a = uniform({rng.below(2) == 0 ? 1 : count, m, depth}, rng, -1, 1);
    const Tensor b = uniform({rng.below(2) == 0 ? 1 : count, depth, n}, rng, -1, 1);
    const auto results_on = [&](int threads) {
      set_threads(threads);
      std::array<Tensor, 3> results{MatmulOps::matmul(a, b)};
      MatmulOps::backprop_matmul(results[0], a, b, overwrite(results[1]), overwrite(results[2]));
      return results;
    };
    CHECK(std::ranges::equal(results_on(1), results_on(2 + trial % 5), same_bits));
  }
  set_threads(0);
}

}  // namespace autodiff::test
