// Values and edge cases of the ops that change an array's shape, and of diagonals.

#include "autodiff/ops/ops.hpp"
#include "support/arrays.hpp"

namespace autodiff::test {

TEST_CASE("axes of size 1 come and go") {
  const Var x = counting({1, 3, 1});
  CHECK(squeeze(x).shape() == Shape{3});
  CHECK(squeeze(x, -1).shape() == Shape{1, 3});
  CHECK(squeeze(x, std::vector<int>()).shape() == x.shape());
  CHECK(squeeze(scalar(2.0)).rank() == 0);
  CHECK(squeeze(zeros({0, 1})).shape() == Shape{0});
  CHECK(unsqueeze(scalar(2.0), -1).shape() == Shape{1});
  CHECK(expand_dims(counting({2, 3}), {-1, 1}).shape() == Shape{2, 1, 3, 1});
  CHECK(ravel(zeros({2, 0})).shape() == Shape{0});
  CHECK_FAILS(unsqueeze(zeros({1, 1, 1, 1, 1, 1, 1, 1}), 0), ShapeError, "at most 8 axes");
  CHECK_FAILS(squeeze(Var()), StateError, "squeeze: ");
}

TEST_CASE("axes move") {
  const Var x = counting({2, 3, 4});
  CHECK(moveaxis(x, 0, -1).shape() == Shape{3, 4, 2});
  CHECK(moveaxis(x, -1, 0).shape() == Shape{4, 2, 3});
  CHECK(is(swapaxes(counting({2, 3}), -1, 0), {3, 2}, {0, 3, 1, 4, 2, 5}));
  CHECK(is(permute(scalar(2.0), {}), {}, {2}));
  CHECK(is(unstack(counting({2, 3}), 1).at(2), {2}, {2, 5}));
  CHECK(is(unstack(counting({2})).at(1), {}, {1}));
  CHECK(unstack(zeros({0, 2})).empty());
}

TEST_CASE("elements of every type flip, roll and repeat") {
  const DType dtype = GENERATE(DType::f32, DType::i32, DType::u64);
  const Var x = counting({2, 3}).to(dtype);
  CHECK(is(flip(x), {2, 3}, {5, 4, 3, 2, 1, 0}));
  CHECK(is(flip(x, -1), {2, 3}, {2, 1, 0, 5, 4, 3}));
  CHECK(is(roll(x, 1), {2, 3}, {5, 0, 1, 2, 3, 4}));
  CHECK(is(roll(x, -4, 1), {2, 3}, {1, 2, 0, 4, 5, 3}));
  CHECK(is(roll(x, INT64_MIN, 0), {2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK(is(pad(x, {{0, 1}, {1, 0}}, 9), {3, 4}, {9, 0, 1, 2, 9, 3, 4, 5, 9, 9, 9, 9}));
  CHECK(is(tile(x, {2, 1}), {4, 3}, {0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5}));
  CHECK(is(tile(x, std::vector<Index>{2}), {2, 6}, {0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5}));
  CHECK(is(repeat(x, 2, 0), {4, 3}, {0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5}));
  CHECK(is(repeat(x, 2), {12}, {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5}));
  CHECK(is(repeat(x, tensor({2, 0, 1}), -1), {2, 3}, {0, 0, 2, 3, 3, 5}));
  CHECK(pad(x, {{1, 1}}, 9).dtype() == dtype);
}

TEST_CASE("scalars and empty arrays change shape too") {
  const Var one = scalar(2.0);
  CHECK(is(flip(one), {}, {2}));
  CHECK(is(roll(one, 3), {}, {2}));
  CHECK(is(pad(one, {{1, 1}}), {}, {2}));
  CHECK(is(tile(one, {1, 2}), {1, 2}, {2, 2}));
  CHECK(is(repeat(one, 2), {2}, {2, 2}));
  CHECK(is(pad(zeros({0}), {{1, 1}}, 7), {2}, {7, 7}));
  CHECK(is(tile(counting({2}), {0, 2}), {0, 4}, {}));
}

TEST_CASE("diff takes differences until none are left") {
  const Var x = tensor({1, 2, 4, 8});
  CHECK(is(diff(x), {3}, {1, 2, 4}));
  CHECK(is(diff(x, 2), {2}, {1, 2}));
  CHECK(is(diff(x, 0), {4}, {1, 2, 4, 8}));
  CHECK(is(diff(x, INT64_MAX), {0}, {}));
  CHECK(is(diff(tensor({true, true, false})), {2}, {0, 1}));
  CHECK_FAILS(diff(scalar(1.0), 0), ShapeError, "diff: shape [] has no axis -1");
}

TEST_CASE("a grid's first vector runs along the columns, unless it is indexed ij") {
  const auto [u, v] = meshgrid(tensor({1, 2, 3}), tensor({4.0, 5.0}));
  CHECK(is(u, {2, 3}, {1, 2, 3, 1, 2, 3}));
  CHECK(is(v, {2, 3}, {4, 4, 4, 5, 5, 5}));
  CHECK(is(meshgrid(tensor({1, 2}), tensor({3}), GridIndexing::ij)[0], {2, 1}, {1, 2}));
  CHECK(is(meshgrid({tensor({1, 2})}).at(0), {2}, {1, 2}));
}

TEST_CASE("diagonals and triangles follow their offset") {
  const Var x = counting({2, 3}) + 1;
  CHECK(is(tril(x), {2, 3}, {1, 0, 0, 4, 5, 0}));
  CHECK(is(triu(x, 1), {2, 3}, {0, 2, 3, 0, 0, 6}));
  CHECK(is(tril(x, INT64_MAX), {2, 3}, {1, 2, 3, 4, 5, 6}));
  CHECK(is(triu(x, INT64_MIN), {2, 3}, {1, 2, 3, 4, 5, 6}));
  CHECK(is(tril(x, -2), {2, 3}, {0, 0, 0, 0, 0, 0}));
  CHECK(is(tril(tensor({{1.0, nan}, {2.0, 3.0}})), {2, 2}, {1, 0, 2, 3}));
  CHECK(is(triu(ones({2, 2}, DType::boolean)), {2, 2}, {1, 1, 0, 1}));
  CHECK(is(diag(x, 1), {2}, {2, 6}));
  CHECK(is(diag(x, -1), {1}, {4}));
  CHECK(is(diag(x, INT64_MIN), {0}, {}));
  CHECK(is(diag(tensor({1, 2}), -1), {3, 3}, {0, 0, 0, 1, 0, 0, 0, 2, 0}));
  CHECK(is(diag(zeros({0}), 1), {1, 1}, {0}));
  CHECK(is(diagonal(counting({2, 2, 2})), {2, 2}, {0, 3, 4, 7}));
  CHECK(is(diagonal(counting({2, 2, 2}), 0, 0, 1), {2, 2}, {0, 6, 1, 7}));
  CHECK(is(diagonal(diag_embed(x, 2), 2), {2, 3}, {1, 2, 3, 4, 5, 6}));
}

}  // namespace autodiff::test
