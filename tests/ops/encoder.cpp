// Exact values and edge cases of the ops in a window encoder.

#include "autodiff/ops/ops.hpp"
#include "kernels/dropout.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

TEST_CASE("hashes are bit-exact") {
  const Tensor one = tensor({std::uint64_t{1}});
  CHECK(values(Ops::hash(one, 0)) == Values{4211459146, 4457399, 3547175942, 1032506804});
  CHECK(same_bits(Ops::hash(tensor({1}), 0), Ops::hash(one, 0)));
  CHECK(values(Ops::hash_rows(tensor({{5, 1}}), 1, 0, 1000)) == Values{146, 399, 942, 804});
  CHECK(Ops::ngrams(2, tensor({1, 2})).item<std::uint64_t>() == 2346165840139155392);
  CHECK(Ops::ngrams(0, one).size() == 0);
  CHECK(Ops::ngrams(2, one).size() == 0);
  CHECK_FAILS(Ops::hash(tensor({1.0}), 0), TypeError, "keys must be integers");
  CHECK_FAILS(Ops::hash_rows(tensor({{5, 1}}), 2, 0, 9), ShapeError, "no column 2");
}

TEST_CASE("string hashes are spaCy's, for bytes above 127 too") {
  CHECK(hash_string("the") == 0x670e66a635739a92);
  CHECK(hash_string("Colour") == 0x91e4d30e194bc6ac);
  CHECK(hash_string("£") == 0x8c227e3e2352fa71);
  CHECK(hash_string("né") == 0xb649945ad0f9ef18);
  CHECK(hash_string("猫") == 0xaa2d10497eae6314);
  CHECK(hash_string("ΟΔΟΣ") == 0x6e24479f3a55fa15);
  CHECK(hash_string("İstanbul") == 0x4cc4607f3fb790c7);
  CHECK(hash_string(std::string(100, 'a')) == 0xad79b9d2f1eb2eb6);
}

TEST_CASE("distinct rows come in order of first appearance") {
  const auto [rows, inverse] =
      Ops::distinct_rows(tensor({{7, -1}, {7, 2}, {7, -1}, {0, 0}, {7, 2}}));
  CHECK(same_bits(rows, tensor({{7, -1}, {7, 2}, {0, 0}})));
  CHECK(values(inverse) == Values{0, 1, 0, 2, 1});
  CHECK(Ops::distinct_rows(zeros({0, 4}, DType::u64)).rows.shape() == Shape{0, 4});
}

TEST_CASE("scatter_add writes nothing if an index is out of range") {
  Tensor table = zeros({2, 1});
  CHECK_FAILS(Ops::scatter_add(table, tensor({0, 2}), ones({2, 1})), ValueError, "index 2");
  CHECK(values(table) == Values{0, 0});
  Ops::scatter_add(table, tensor({1, -1, 1}), ones({3, 1}));
  CHECK(values(table) == Values{0, 2});
}

TEST_CASE("seq2col stops at the ends of sequences") {
  const Layout layout{2, 0, 3};
  const Tensor y = Ops::seq2col(arange(1, 6).reshape({5, 1}), 1, layout);
  CHECK(values(y) == Values{0, 1, 2, 1, 2, 0, 0, 3, 4, 3, 4, 5, 4, 5, 0});
  Tensor dx;
  Ops::backprop_seq2col(ones_like(y), 1, layout, overwrite(dx));
  CHECK(values(dx) == Values{2, 2, 2, 3, 2});
  CHECK_FAILS(Ops::seq2col(zeros({3, 1}), 1, {2, 2}), ShapeError,
              "lengths sum to 4 but there are 3");
}

TEST_CASE("products overwrite their destination and keep every bit of float32") {
  Tensor y = full({2, 3}, nan);
  Ops::gemm(zeros({2, 0}), zeros({0, 3}), {}, overwrite(y));
  CHECK(values(y) == Values(6, 0));
  const Tensor fine = full({256, 256}, 1 + 0x1p-12);
  CHECK(same_bits(Ops::gemm(fine, eye(256)), fine));
  CHECK(same_bits(Ops::affine(fine, eye(256)), fine));
}

TEST_CASE("packed weights follow every write") {
  Tensor weight = ones({1, 2});
  CHECK(Ops::affine(ones({1, 2}), weight).item() == 2);
  weight.write<float>()[1] = 5;
  CHECK(Ops::affine(ones({1, 2}), weight).item() == 6);
  Ops::accumulate(ones({1, 2}), add_to(weight));
  CHECK(Ops::affine(ones({1, 2}), weight).item() == 8);
}

TEST_CASE("maxout lets NaN win, and gives a tie to the first piece") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    const Tensor pieces = tensor({{1.0, nan, 2.0}, {3.0, 3.0, 0.0}, {-inf, -inf, -inf}});
    for (const auto& [y, which] :
         {Ops::maxout(pieces.reshape({1, 3, 3})),
          Ops::window_maxout(zeros({1, 1}, DType::f64), zeros({3, 3, 1}, DType::f64), pieces, 0)}) {
      CHECK(distance(y, tensor({{nan, 3.0, -inf}})) == 0);
      CHECK(values(which) == Values{1, 0, 0});
    }
  }
  Tensor dx = full({1, 2}, 7);
  CHECK_FAILS(Ops::backprop_maxout(ones({1}), tensor({2}), 2, overwrite(dx)), ValueError,
              "piece 2 of 2");
  CHECK_FAILS(Ops::backprop_maxout(ones({1}), tensor({-1}), 2, overwrite(dx)), ValueError,
              "piece -1");
  CHECK(values(dx) == Values{7, 7});
}

TEST_CASE("NaN and infinity reach only their own window through window_maxout") {
  Draw draw;
  const Index width = GENERATE(7, 40);  // the direct product, and Winograd's
  const Layout layout{7, 12, 4};
  const Tensor weight = draw({13, 3, 3 * width});
  const Tensor bias = draw({13, 3});
  const Tensor clean = draw({23, width});
  const auto run = [&](const Tensor& x) {
    const auto [y, which] = Ops::window_maxout(x, weight, bias, 1, layout);
    Tensor dx;
    Ops::backprop_window_maxout(y, which, x, weight, 1, layout, overwrite(dx), {}, {});
    return std::pair(Ragged(y, layout), Ragged(dx, layout));
  };
  const auto [clean_y, clean_dx] = run(clean);
  for (const double poison : {nan, inf}) {
    Tensor x = clean.clone();
    for (const Index row : {7, 12, 18}) x.write<double>()[row * width] = poison;
    const auto [y, dx] = run(x);
    const Tensor scores = Ops::affine(Ops::seq2col(x, 1, layout), weight.reshape({39, 3 * width}),
                                      bias.reshape({39}));
    CHECK(distance(y.data(), Ops::maxout(scores.reshape({23, 13, 3})).y) < 1e-12);
    CHECK_FALSE(std::isfinite(values(y[1])[0]));
    for (const Index sequence : {0, 2}) {
      CHECK(same_bits(y[sequence], clean_y[sequence]));
      CHECK(same_bits(dx[sequence], clean_dx[sequence]));
    }
  }
}

TEST_CASE("a NaN in a sequence of one row reaches only the middle block of window_maxout's dW") {
  Draw draw;
  const Layout layout{63, 1, 1, 5};  // one at the end of a tile, and one at the start of the next
  const Tensor weight = draw({9, 2, 3 * 5});
  const Tensor dy = draw({70, 9});
  Tensor x = draw({70, 5});
  const Tensor which = Ops::window_maxout(x, weight, draw({9, 2}), 1, layout).which;
  for (const Index row : {63, 64}) x.write<double>()[row * 5] = nan;
  Tensor dweight;
  Ops::backprop_window_maxout(dy, which, x, weight, 1, layout, {}, overwrite(dweight), {});
  const Values gradient = values(dweight);
  const Values winners = values(which);
  for (Index i = 0; i < dweight.size(); ++i) {
    const Index output = i / 30;
    const auto piece = static_cast<double>(i / 15 % 2);
    const bool won = winners[63 * 9 + output] == piece || winners[64 * 9 + output] == piece;
    CHECK(std::isnan(gradient[i]) == (won && i % 15 == 5));
  }
}

TEST_CASE("outputs too large for the cache are what their parts would be") {
  const RuntimeGuard guard;
  set_threads(2);
  const Index width = GENERATE(64, 67);  // rows of whole vectors, and not
  const Index rows = (Index{1} << 22) / width + 3;
  Draw draw;
  const Tensor table = draw({101, width});
  const Tensor indices = draw.indices({rows, 1}, 101);
  const auto check_parts = [&](const auto& compute) {
    Tensor whole = compute(0, rows);
    CHECK(same_bits(whole.rows(0, 300), compute(0, 300)));
    CHECK(same_bits(whole.rows(300, rows), compute(300, rows)));
    return whole;
  };
  const Tensor x = check_parts(
      [&](Index begin, Index end) { return Ops::gather_add(table, indices.rows(begin, end)); });
  const Tensor y =
      check_parts([&](Index begin, Index end) { return Ops::relu(x.rows(begin, end)); });
  check_parts([&](Index begin, Index end) {
    Tensor dx;
    Ops::backprop_softmax(x.rows(begin, end), y.rows(begin, end), {}, overwrite(dx));
    return dx;
  });

  // A view that no vector is aligned to, and a destination that is added to.
  Tensor dx = empty({x.size() + 1}, DType::f64).rows(1, x.size() + 1).reshape(x.shape());
  Ops::backprop_relu(x, y, overwrite(dx));
  CHECK(distance(dx, y) == 0);
  dx = y.clone();
  Ops::backprop_relu(x, y, add_to(dx));
  CHECK(same_bits(dx, Ops::add(y, y)));
}

TEST_CASE("layer norm is exact on constant rows, and finite on huge ones") {
  const Tensor bias = arange(0, 7);
  CHECK(same_bits(Ops::layer_norm(full({7}, 0.1), ones({7}), bias).y, bias));
  CHECK(distance(Ops::layer_norm(tensor({1e30F, -1e30F}), ones({2}), zeros({2})).y,
                 tensor({1, -1})) < 1e-6);
  CHECK(distance(Ops::layer_norm(tensor({1e200, 3e200}), tensor({1.0, 1.0}), tensor({0.0, 0.0})).y,
                 tensor({-1, 1})) < 1e-12);
  CHECK(std::isnan(
      values(Ops::layer_norm(tensor({0.0, nan}), tensor({1.0, 1.0}), tensor({0.0, 0.0})).y)[0]));
}

TEST_CASE("a dropout mask follows its definition on every instruction set") {
  const RuntimeGuard guard;
  constexpr Index size = 10'001;
  Values expected;
  for (std::uint32_t i = 0; i < size; ++i) {
    expected.push_back(DropoutMask::bits(i, Rng(5).next()) >= 0x80000000 ? 2 : 0);
  }
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    CHECK(values(Ops::dropout_mask({size}, 0.5, 5, DType::f32)) == expected);
    CHECK(values(Ops::dropout_mask({size}, 0.5, 5, DType::f64)) == expected);
  }
  CHECK(values(Ops::dropout_mask({2}, -1, 0)) == Values{1, 1});
  CHECK(values(Ops::dropout_mask({2}, 2, 0)) == Values{0, 0});
}

TEST_CASE("dropout drops at its rate, independently across elements and keys") {
  constexpr Index size = 200'000;
  const Values first = values(Ops::dropout_mask({size}, 0.25, 1));
  const Values second = values(Ops::dropout_mask({size}, 0.25, 2));
  const auto share_both_dropped = [&](const Values& other, Index shift) {
    double count = 0;
    for (Index i = 0; i < size; ++i)
      count += first[i] == 0 && other[(i + shift) % size] == 0 ? 1 : 0;
    return count / size;
  };
  CHECK(std::abs(share_both_dropped(first, 0) - 0.25) < 0.004);
  CHECK(std::abs(share_both_dropped(second, 0) - 0.0625) < 0.002);
  for (const Index shift : {1, 2, 16, 96, 8192}) {
    CHECK(std::abs(share_both_dropped(first, shift) - 0.0625) < 0.002);
  }
}

}  // namespace autodiff::test
