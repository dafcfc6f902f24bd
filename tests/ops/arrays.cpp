// Values and edge cases of the general array ops, printing, xtensor views and `grad`.

#include <locale>
#include <sstream>

#include "autodiff/core/error.hpp"
#include "autodiff/ops/ops.hpp"
#include "autodiff/tape/functional.hpp"
#include "autodiff/tape/print.hpp"
#include "autodiff/xtensor.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

Values of(const Var& x) { return values(x.value()); }

template <class A, class B>
concept Addable = requires(A a, B b) {
  a + b;
};

static_assert(std::is_same_v<decltype(Tensor() + 1), Tensor>);
static_assert(std::is_same_v<decltype(Tensor() + Var()), Var>);
static_assert(!Addable<Shape, int> && !Addable<Var, std::string> && !Addable<DType, Tensor>);

struct CommaDecimals : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
};

}  // namespace

TEST_CASE("broadcasting and summing back agree with xtensor for every pattern of axes") {
  Draw draw;
  const auto pattern = [](int bits) {
    return Shape{(bits & 1) != 0 ? 3 : 1, (bits & 2) != 0 ? 2 : 1, (bits & 4) != 0 ? 19 : 1};
  };
  for (int bits = 0; bits < 64; ++bits) {
    INFO(bits);
    const Tensor a = draw(pattern(bits));
    const Tensor b = draw(pattern(bits >> 3));
    const Tensor y = a - b;
    CHECK(same_bits(y, from_xtensor(xview<double>(a) - xview<double>(b))));
    std::vector<std::size_t> axes;
    for (int axis = 0; axis < 3; ++axis) {
      if (b.shape(axis) == 1) axes.push_back(axis);
    }
    Tensor db;
    Ops::backprop_sub(y, a.shape(), b.shape(), {}, overwrite(db));
    const Tensor sums = axes.empty() ? y : from_xtensor(xt::sum(xview<double>(y), axes));
    CHECK(distance(db, -sums.reshape(b.shape())) < 1e-13);
  }
}

TEST_CASE("operators mix Vars, tensors and numbers") {
  const Tensor t = tensor({1.0F, 4.0F});
  CHECK(values((2 * t + 1) / t - t) == Values{2, -1.75});
  Var x = t;
  x += 1;
  x *= x;
  CHECK(x.dtype() == DType::f32);
  CHECK(of(x) == Values{4, 25});
  CHECK(values(t) == Values{1, 4});
  CHECK(values(-tensor({3, -4}) * 2) == Values{-6, 8});
  CHECK((tensor({2147483647}) + 1).item() == -2147483648.0);
  const std::uint64_t key = ~std::uint64_t{0};
  CHECK(of(equal(tensor({key, key - 1}), key)) == Values{1, 0});
}

TEST_CASE("comparisons, logic and maxima treat ties and NaN as documented") {
  const Tensor x = tensor({1.0, 2.0, 3.0, nan});
  CHECK(values(x < 2) == Values{1, 0, 0, 0});
  CHECK(values(x >= 2) == Values{0, 1, 1, 0});
  CHECK(of(not_equal(x, 2)) == Values{1, 0, 1, 1});
  CHECK(of(logical_and(x <= 2, x > 1)) == Values{0, 1, 0, 0});
  CHECK(of(logical_not(logical_or(x<2, x> 2))) == Values{0, 1, 0, 1});
  CHECK(of(where(x > 1, x, -1)) == Values{-1, 2, 3, -1});
  CHECK(distance(maximum(2, x).value(), tensor({2.0, 2.0, 3.0, nan})) == 0);
  CHECK(distance(minimum(x, 2).value(), tensor({1.0, 2.0, 2.0, nan})) == 0);
  CHECK(values(grad([](Var v) { return sum(maximum(2, v)); })(x)) == Values{0, 0, 1, 1});
}

TEST_CASE("rearranging moves the right elements") {
  const Tensor x = tensor({{1, 2, 3}, {4, 5, 6}});
  CHECK(of(transpose(x)) == Values{1, 4, 2, 5, 3, 6});
  CHECK(of(transpose(x > 2)) == Values{0, 1, 0, 1, 1, 1});
  CHECK(of(slice(x, {.axis = 1, .step = -2})) == Values{3, 1, 6, 4});
  CHECK(of(slice(x, {.axis = 1, .start = -2, .stop = 99})) == Values{2, 3, 5, 6});
  CHECK(of(concat({x, tensor({7, 8}, {2, 1})}, 1)) == Values{1, 2, 3, 7, 4, 5, 6, 8});
  CHECK(of(stack({tensor({1, 2}), tensor({3, 4})}, 1)) == Values{1, 3, 2, 4});
  CHECK(of(split(x, 3, 1)[1]) == Values{2, 5});
  CHECK(of(take(x, tensor({1, -1}))) == Values{4, 5, 6, 0, 0, 0});
  const Tensor cube = Draw()({3, 4, 5});
  CHECK(same_bits(Ops::transpose(cube, {2, 0, 1}),
                  from_xtensor(xt::transpose(xview<double>(cube), {2, 0, 1}))));

  const Tensor a = tensor({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}});
  const Var reversed = slice(slice(a, {.axis = 1, .start = 1}), {.step = -1});
  CHECK(matmul(transpose(slice(a, {.axis = 1, .stop = 1})), reversed).item() == 28);
}

TEST_CASE("a layout follows the rows, never a coincidence of sizes") {
  const Var x = Ragged(ones({3, 3}), {1, 2});
  CHECK((x * 2 + ones({3})).layout() == x.layout());
  CHECK(sum(x, 1).layout() == x.layout());
  CHECK(matmul(x, ones({3, 3})).layout() == x.layout());
  CHECK(concat({x, x}).layout() == Layout{1, 2, 1, 2});
  for (const Var& y : {sum(x, 0), argmax(x, 0), transpose(x), slice(x, {.step = -1}),
                       stack({x, x, x}), sum(x, 1) + ones({3, 1}), matmul(ones({3, 3}), x)}) {
    CHECK_FALSE(y.layout().defined());
  }
}

TEST_CASE("float32 sums stay accurate, and integer sums are wide") {
  const Tensor x = full({1000, 2, 2000}, 0.1);
  const double tenth = 0.1F;
  CHECK(sum(x).item() == Catch::Approx(4e6 * tenth).epsilon(1e-7));
  CHECK(of(sum(x, {0, 2}))[1] == Catch::Approx(2e6 * tenth).epsilon(1e-7));
  CHECK(of(mean(x.reshape({2000000, 2}), 0)) == Values{tenth, tenth});
  CHECK(mean(tensor({3e38F, 3e38F})).item<float>() == 3e38F);
  CHECK(of(sum(tensor({{2147483647, 1}, {1, -3}}), 0)) == Values{2147483648.0, -2});
  CHECK(sum(tensor({true, false, true})).item() == 2);
}

TEST_CASE("the first extreme wins, or the first NaN, on every instruction set") {
  const RuntimeGuard guard;
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (Index place = 0; place < 35; ++place) {
      INFO(set << ", place " << place);
      for (const double peak : {0.0, nan}) {
        Tensor x = full({35}, -1);
        x.rows(place, 35).fill(peak);
        CHECK(argmax(x).item<Index>() == place);
        CHECK(argmin(-x).item<Index>() == place);
        CHECK(argmax(stack({x, x}, 1), 0).value().to_vector<Index>()[1] == place);
        CHECK(distance(max(x).value(), scalar(peak)) == 0);
      }
    }
    CHECK(argmax(full({3}, -inf)).item() == 0);
  }
  const auto outer_max = [](Var x) { return sum(max(x, {0, 2})); };
  CHECK(values(grad(outer_max)(ones({2, 2, 2}))) == Values{1, 0, 1, 0, 0, 0, 0, 0});
}

TEST_CASE("packing puts rows where it says, and its inverses bring them back") {
  const std::vector<Tensor> list{tensor({1, 2}), tensor({3, 4, 5}), tensor({6, 7}),
                                 zeros({0}, DType::i32), tensor({8, 9, 10})};
  const auto check_restored = [&](const std::vector<Tensor>& got) {
    CHECK(std::equal(got.begin(), got.end(), list.begin(), list.end(), same_bits));
  };
  const Layout lengths{2, 3, 2, 0, 3};
  const Tensor flat = Ops::flatten(list, {.pad = 1});
  CHECK(values(flat) == Values{0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 0, 8, 9, 10, 0});
  check_restored(Ops::unflatten(flat, lengths, 1));
  CHECK(Ops::pad(list, 2).shape() == Shape{5, 4});
  check_restored(Ops::unpad(Ops::pad(list, 2), lengths));
  CHECK(values(Ops::insert_into({2, 3}, {list[0]})) == Values{1, 2, 0, 0, 0, 0});

  const Padded<Tensor> padded = Ops::list2padded(list);
  CHECK(values(padded.indices) == Values{4, 1, 2, 0, 3});
  CHECK(values(padded.size_at_t) == Values{4, 4, 2});
  CHECK(values(padded.data) == Values{8, 3, 6, 1, 0, 9, 4, 7, 2, 0, 10, 5, 0, 0, 0});
  check_restored(Ops::padded2list(padded));
  CHECK(Ops::padded2list(Ops::list2padded({})).empty());
  CHECK(Ops::flatten({}).shape() == Shape{0, 0});
}

TEST_CASE("tensors print as in NumPy, in any locale") {
  CHECK(to_string(tensor({{1.0, -2.5}, {nan, 10.25}})) == "[[ 1.00 -2.50]\n [  nan 10.25]]");
  CHECK(to_string(tensor({1.0F, 2.0F})) == "[1. 2.]");
  CHECK(to_string(tensor({1.5e-7, 1.0})) == "[1.5e-07 1.0e+00]");
  CHECK(to_string(tensor({1, 2}, {2, 1, 1})) == "[[[1]]\n\n [[2]]]");
  CHECK(to_string(arange(0, 2000, 1, DType::i32)) == "[   0    1    2 ... 1997 1998 1999]");
  CHECK(to_string(Var(Ragged(tensor({true, false}), {2}))) == "[ true false]\nlengths [2]");
  CHECK(to_string(zeros({0, 3})) == "[] of shape [0, 3]");

  const std::locale before = std::locale::global(std::locale(std::locale(), new CommaDecimals));
  std::ostringstream out;
  out << Var(scalar(0.25));
  std::locale::global(before);
  CHECK(out.str() == "0.25");
}

TEST_CASE("xtensor views share the elements, and writes through them are noticed") {
  Tensor t = tensor({{1.0, 2.0}, {3.0, 4.0}});
  const auto view = xview<double>(t);
  const std::uint64_t version = t.version();
  *XWriter<double>(t) += 10;
  CHECK(t.version() > version);
  CHECK_THROWS_AS(xview<float>(t), TypeError);
  t = Tensor();
  CHECK(view(1, 0) == 13);

  xt::xarray<double> array{1, 2, 3};
  const double* elements = array.data();
  const Tensor borrowed = borrow_xtensor(array);
  CHECK(borrowed.values<double>().data() == elements);
  const Tensor adopted = adopt_xtensor(std::move(array));
  CHECK(adopted.values<double>().data() == elements);
  CHECK(values(adopted) == Values{1, 2, 3});
}

TEST_CASE("grad, value_and_grad and jacobian differentiate plain functions") {
  const Tensor x = tensor({1.0, 2.0});
  const auto [y, dx] = value_and_grad([](Var v) {
    const Var spread = v + zeros({3, 2}, DType::f64);
    return sum(spread * spread);
  })(x);
  CHECK(y.item() == 15);
  CHECK(values(dx) == Values{6, 12});

  const Tensor w = tensor({{1.0, 2.0}, {3.0, 4.0}, {5.0, 6.0}});
  const auto [by_w, by_x] = jacobian([](Var a, Var b) { return matmul(a, b); })(w, x);
  CHECK(by_w.shape() == Shape{3, 3, 2});
  CHECK(values(by_w.rows(1, 2)) == Values{0, 0, 1, 2, 0, 0});
  CHECK(same_bits(by_x, w));

  const auto through_float32 = [](Var v) { return sum(cast(v, DType::f32) * 3); };
  CHECK(same_bits(grad(through_float32)(x), tensor({3.0, 3.0})));
  CHECK(values(grad([](Var) { return scalar(1.0); })(x)) == Values{0, 0});
  CHECK_THROWS_AS(grad([](Var v) { return v; })(x), ShapeError);
}

TEST_CASE("a grad inside a grad is differentiated, through an argument or a capture") {
  const Tensor x = scalar(2.0);
  CHECK(grad(grad([](Var v) { return v * v * v; }))(x).item() == 12);
  const auto capturing = [&](Var outer) {
    return grad([&](Var v) { return v * v * outer; })(Var(x));
  };
  CHECK(grad(capturing)(x).item() == 4);
}

TEST_CASE("bool and integers take the other operand's type") {
  const Tensor a = tensor({-1.0, 2.0, 3.0, 0.5});
  const Tensor labels = tensor({1, 0, 7, 1});
  const Tensor mask = a > 0;
  const auto is = [](const Var& x, DType dtype, const Values& expected) {
    return x.dtype() == dtype && values(x.value()) == expected;
  };
  CHECK(is(mean(mask), DType::f32, {0.75}));
  CHECK(is(mean(labels), DType::f32, {2.25}));
  CHECK(is(a * mask, DType::f64, {0, 2, 3, 0.5}));
  CHECK(is(labels * a, DType::f64, {-1, 0, 21, 0.5}));
  CHECK(is(mask + mask, DType::i64, {0, 2, 2, 2}));
  CHECK(is(1 - mask, DType::i64, {1, 0, 0, 0}));
  CHECK(is(mask * 1.0, DType::f32, {0, 1, 1, 1}));
  CHECK(is(labels * 2.0, DType::i32, {2, 0, 14, 2}));
  CHECK(is(labels * 0.5, DType::f32, {0.5, 0, 3.5, 0.5}));
  CHECK(is(labels / 2, DType::f32, {0.5, 0, 3.5, 0.5}));
  CHECK(is(where(mask, 1, 0), DType::i64, {0, 1, 1, 1}));
  CHECK(is(where(mask, 0.5, 0), DType::f32, {0, 0.5, 0.5, 0.5}));
  CHECK(
      is(equal(argmax(tensor({{0.0, 1.0}, {0.0, 1.0}})), tensor({1, 0})), DType::boolean, {1, 0}));
  CHECK(is(tensor({-1}) < tensor({4'000'000'000U}), DType::boolean, {1}));
  CHECK(is(tensor({16'777'217}) > tensor({16'777'216.0F}), DType::boolean, {1}));
  CHECK(values(grad([](Var x) { return sum(x * (x > 0)); })(a)) == Values{0, 1, 1, 1});
  CHECK_THROWS_AS(a + a.to(DType::f32), TypeError);
  CHECK_THROWS_AS(labels + labels.to(DType::u64), TypeError);
  CHECK_THROWS_AS(labels.to(DType::u64) < labels, TypeError);
}

TEST_CASE("positions, axes and sizes have their short spellings") {
  const Tensor t = arange(6, DType::f64).reshape({-1, 3});
  CHECK(t.shape() == Shape{2, 3});
  CHECK(values(t[-1]) == Values{3, 4, 5});
  CHECK(t(1, -3).item() == 3);
  CHECK(values(t[tensor({-1, 0})]) == Values{3, 4, 5, 0, 1, 2});
  CHECK(values(grad([](Var x) { return x(0, 1) * sum(x[1]); })(t)) == Values{0, 12, 0, 1, 1, 1});
  const Var order = argsort(-t[0]);
  CHECK(values(t[0][order]) == Values{2, 1, 0});
  CHECK_THROWS_AS(t[2], ValueError);
  CHECK_THROWS_AS(Var(t)(0, -4), ValueError);
  CHECK_THROWS_AS(t(0, 0, 0), ShapeError);
  CHECK_THROWS_AS(t.reshape({-1, 4}), ShapeError);
  CHECK(values(softmax(t, 0)) == values(softmax(t, {.axis = 0})));
  CHECK(values(softmax(t, {})) == values(softmax(t, 1)));
  CHECK(logsumexp(t, 0, {.keepdims = true}).shape() == Shape{1, 3});
}

}  // namespace autodiff::test
