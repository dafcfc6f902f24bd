// Values and edge cases of selection by indices and masks, and of sorting.

#include <numeric>

#include "autodiff/autodiff.hpp"
#include "support/arrays.hpp"

namespace autodiff::test {
namespace {

/// Where element `at` of the picked shape lies in a tensor that broadcasts to it, with `place` as
/// its position along `axis`, if that is an axis.
Index offset_in(const Shape& own, const Shape& picked, Index at, int axis = -1, Index place = 0) {
  Index offset = 0;
  Index step = 1;
  for (int k = picked.rank() - 1; k >= 0; at /= picked[k], step *= own[k--]) {
    offset += step * (k == axis ? place : own[k] == 1 ? 0 : at % picked[k]);
  }
  return offset;
}

/// A stable sort of each row, by comparisons.
Values plain_argsort(const Tensor& x, bool descending) {
  const Values v = values(x);
  const Index width = x.shape(1);
  Values order;
  for (Index row = 0; row < x.shape(0); ++row) {
    std::vector<Index> line(width);
    std::iota(line.begin(), line.end(), 0);
    std::ranges::stable_sort(line, [&](Index i, Index j) {
      const double a = v[row * width + (descending ? j : i)];
      const double b = v[row * width + (descending ? i : j)];
      return !std::isnan(a) && (std::isnan(b) || a < b);
    });
    order.insert(order.end(), line.begin(), line.end());
  }
  return order;
}

}  // namespace

TEST_CASE("gathers and scatters agree with plain loops, for every pattern of broadcasting") {
  Draw draw;
  const int axis = GENERATE(0, 1, 2);
  const Index count = GENERATE(5, 300);
  for (int bits = 0; bits < 16; ++bits) {
    const auto pattern = [&](int low, Index along) {
      std::vector<Index> sizes{(bits >> low & 1) != 0 ? 1 : 2, (bits >> low & 2) != 0 ? 1 : 3};
      sizes.insert(sizes.begin() + axis, along);
      return Shape(sizes);
    };
    const Tensor x = draw.indices(pattern(0, 4), 99).to(DType::f32);
    const Tensor indices = draw.indices(pattern(2, count), 8) - 4;
    CAPTURE(x.shape(), indices.shape());
    const Var got = take_along_axis(x, indices, axis);
    const Tensor given = counting(got.shape()).to(DType::f32);
    Values gathered;
    Values written = values(x);
    Values added(x.size());
    for (Index at = 0; at < given.size(); ++at) {
      const Index index = indices.values<Index>()[offset_in(indices.shape(), got.shape(), at)];
      const Index cell = offset_in(x.shape(), got.shape(), at, axis, (index + 4) % 4);
      gathered.push_back(x.values<float>()[cell]);
      written[cell] = static_cast<double>(at);
      added[cell] += static_cast<double>(at);
    }
    CHECK(values(got.value()) == gathered);
    CHECK(put_along_axis(x, indices, given, axis).to_vector<double>() == written);
    const auto weighted = [&](Var v) { return sum(take_along_axis(v, indices, axis) * given); };
    CHECK(values(grad(weighted)(x)) == added);
  }
}

TEST_CASE("a scatter in strips of columns agrees with one along the rows") {
  Draw draw;
  const DType dtype = GENERATE(DType::f32, DType::i64);
  const Index count = GENERATE(20, 260, 600);
  const Tensor x = draw.indices({1100, 70}, 99).to(dtype);
  const Tensor indices = draw.indices({count, 70}, 1100);
  const Tensor given = draw.indices({count, 70}, 99).to(dtype);
  for (const auto write : {scatter, static_cast<decltype(&scatter)>(scatter_add)}) {
    const Var along_rows = write(transpose(x), 1, transpose(indices), transpose(given));
    CHECK(same_bits(write(x, 0, indices, given), transpose(along_rows)));
  }
}

TEST_CASE("the last write to a place stays, and only it gets a gradient") {
  const Tensor indices = tensor({2, 0, 2});
  const Tensor x = tensor({1.0, 2.0, 3.0});
  const Tensor given = tensor({10.0, 20.0, 30.0});
  CHECK(is(scatter(x, 0, indices, given), {3}, {20, 2, 30}));
  CHECK(is(scatter_add(x, 0, indices, given), {3}, {21, 2, 43}));
  CHECK(is(scatter(x, -1, indices, 7), {3}, {7, 2, 7}));
  const auto slopes =
      grad([&](Var a, Var b) { return sum(x * scatter(a, 0, indices, b)); })(x, given);
  CHECK(is(slopes[0], {3}, {0, 2, 0}));
  CHECK(is(slopes[1], {3}, {0, 1, 3}));
  CHECK(is(x, {3}, {1, 2, 3}));
  CHECK_FAILS(scatter(indices, 0, indices, 0.5), TypeError, "scatter: the value is float32");
  CHECK_FAILS(masked_fill(indices, indices > 0, 0.5), TypeError, "masked_fill: the value is");
}

TEST_CASE("gather reads only as much of x as its indices span") {
  CHECK(is(gather(counting({2, 3}), 1, tensor({{2, 0}})), {1, 2}, {2, 0}));
  CHECK(is(take_along_axis(counting({2, 3}), tensor({{2, 0}})), {2, 2}, {2, 0, 5, 3}));
  CHECK_FAILS(gather(scalar(1.0), 0, scalar(0)), ShapeError, "gather: shape [] has no axis 0");
  CHECK_FAILS(gather(counting({2}), 0, tensor({2})), ValueError, "gather: index 2 is outside");
}

TEST_CASE("slices are picked along any axis") {
  const Var x = counting({2, 3});
  CHECK(is(index_select(x, -1, tensor({2, 2})), {2, 2}, {2, 2, 5, 5}));
  CHECK(is(index_select(x, 1, scalar(1)), {2}, {1, 4}));
  CHECK(is(index_select(x, 0, zeros({0}, DType::i32)), {0, 3}, {}));
  CHECK(is(index_add(x, 1, tensor({0, 0}), 1), {2, 3}, {2, 1, 2, 5, 4, 5}));
  CHECK(is(x[tensor({-1, 0})], {2, 3}, {3, 4, 5, 0, 1, 2}));
  CHECK(counting({3, 20})[tensor({-1})].to_vector<double>().front() == 40);
  CHECK_FAILS(counting({3, 20})[tensor({-4})], ValueError, "index -4 is outside");
  CHECK_FAILS(index_select(zeros({2, 0}), 0, tensor({2})), ValueError, "index 2 is outside");
  CHECK_FAILS(x[tensor({0.0})], TypeError, "must be integers");
}

TEST_CASE("rows picked from a parameter are the only ones that a lazy step changes") {
  const Index width = GENERATE(2, 20);
  Parameter table(ones({3, width}));
  SGD optimizer({table}, {.rate = 1, .decay = 0.5, .lazy_rows = true});
  Tape tape(Mode::train, Rng(1));
  tape.backward(sum(tape.parameter(table)[tensor({-1, 0})]));
  optimizer.step();
  CHECK(is(any(not_equal(table.value(), 1), 1), {3}, {1, 0, 1}));
}

TEST_CASE("one_hot marks each index") {
  CHECK(is(one_hot(tensor({2, 0}), 3), {2, 3}, {0, 0, 1, 1, 0, 0}));
  CHECK(is(one_hot(scalar(1), 2, DType::boolean), {2}, {0, 1}));
  CHECK(is(one_hot(zeros({0}, DType::i64), 0), {0, 0}, {}));
  CHECK(one_hot(tensor({0}), 1).dtype() == DType::f32);
  CHECK_FAILS(one_hot(tensor({0}), 0), ValueError, "one_hot: index 0 is outside");
  CHECK_FAILS(one_hot(tensor({0.0}), 1), TypeError, "one_hot: the indices must be integers");
}

TEST_CASE("masks pick in row-major order") {
  const Var x = counting({2, 3});
  CHECK(is(x[x > 3], {2}, {4, 5}));
  CHECK(is(x[x > 9], {0}, {}));
  CHECK(is(x[tensor({false, true})], {1, 3}, {3, 4, 5}));
  CHECK(is(x[scalar(true)], {1, 2, 3}, {0, 1, 2, 3, 4, 5}));
  CHECK(is(masked_select(x, tensor({true, false, true})), {4}, {0, 2, 3, 5}));
  CHECK(is(masked_select(scalar(2.0), scalar(true)), {1}, {2}));
  CHECK(is(masked_fill(x, x > 3, -inf), {2, 3}, {0, 1, 2, 3, -inf, -inf}));
  CHECK(is(nonzero(tensor({{0.0, nan}, {-0.0, 1e-300}})), {2, 2}, {0, 1, 1, 1}));
  CHECK(is(nonzero(tensor({Index{1} << 32, Index{0}})), {1, 1}, {0}));
  CHECK(nonzero(scalar(1)).shape() == Shape{1, 0});
  CHECK(nonzero(zeros({2, 0})).shape() == Shape{0, 2});
}

TEST_CASE("NaN sorts as the largest, and the two zeros as equal") {
  const DType dtype = GENERATE(DType::f32, DType::f64);
  const Tensor x = tensor({0.0, -nan, inf, -0.0, -inf, nan, 0.0, -1e-40}).to(dtype);
  CHECK(is(argsort(x), {8}, {4, 7, 0, 3, 6, 2, 1, 5}));
  CHECK(is(argsort(x, 0, {.descending = true}), {8}, {1, 5, 2, 0, 3, 6, 7, 4}));
  CHECK(is(topk(x, 3).values, {3}, {nan, nan, inf}));
  CHECK(is(topk(x, 1, 0, {.largest = false}).indices, {1}, {4}));
}

TEST_CASE("integers sort by their whole range") {
  CHECK(is(argsort(tensor<Index>({INT64_MAX, -1, INT64_MIN, INT64_MAX - 1})), {4}, {2, 1, 3, 0}));
  CHECK(is(argsort(tensor({UINT32_MAX, 0U, 1U << 31})), {3}, {1, 2, 0}));
  CHECK(is(sort(tensor({true, false, true})), {3}, {0, 1, 1}));
  CHECK(sort(tensor({true})).dtype() == DType::boolean);
}

TEST_CASE("argsort and topk agree with a stable sort by comparisons") {
  Draw draw;
  const DType dtype = GENERATE(DType::f32, DType::f64, DType::i32);
  const bool descending = GENERATE(false, true);
  for (const Index width : {1, 2, 9, 48, 49, 300, 2001}) {
    const Tensor wide = draw({1, width}, 1e3) / 3;
    const Tensor tied = draw.indices({1, width}, 7).to(DType::f64) - 3;
    const Tensor x = concat({wide, tied, counting({1, width}), wide * 0}).value().to(dtype);
    const Tensor order = tensor(plain_argsort(x, descending), x.shape());
    CAPTURE(dtype, descending, width);
    CHECK(distance(argsort(x, 1, {descending}), order) == 0);
    CHECK(distance(transpose(argsort(transpose(x), 0, {descending})), order) == 0);
    for (const Index k : {Index{1}, width / 50, width / 5, width / 2}) {
      CHECK(distance(topk(x, k, 1, {descending}).indices.value(),
                     slice(order, {.axis = 1, .stop = k})) == 0);
    }
  }
}

}  // namespace autodiff::test
