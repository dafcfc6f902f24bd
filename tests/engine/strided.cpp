// The strided engine against a plain loop over indices, on random shapes and strides.

#include "cpu/strided.hpp"

#include <algorithm>
#include <autodiff/autodiff.hpp>
#include <cstring>
#include <numeric>
#include <random>

#include "core/access.hpp"
#include "kernels/reduce.hpp"
#include "support/catch.hpp"

using namespace autodiff;

namespace {

using Random = std::mt19937_64;

Index pick(Random& random, std::initializer_list<Index> choices) {
  return choices.begin()[random() % choices.size()];
}

Shape random_shape(Random& random, Index most) {
  std::vector<Index> sizes;
  Index count = 1;
  for (Index axis = pick(random, {0, 1, 2, 2, 3, 3, 4, 5, 8}); axis > 0; --axis) {
    const Index size = pick(random, {1, 2, 2, 3, 3, 4, 5, 7, 10, 16, 17, 33, 64, 131, 700, 2500});
    sizes.push_back(count * size > most ? 1 : size);
    count *= sizes.back();
  }
  std::shuffle(sizes.begin(), sizes.end(), random);
  return Shape(sizes);
}

/// Small whole numbers, so that sums are exact in any order.
Tensor random_values(Random& random, Index count, DType dtype) {
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(random() % 7);
  return tensor(values).to(dtype);
}

/// Where each element of a block lies, in row-major order.
std::vector<Index> places_of(const Shape& shape, const Strides& strides) {
  std::vector<Index> places{strides.offset};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    std::vector<Index> next;
    for (const Index place : places) {
      for (Index i = 0; i < shape[axis]; ++i) next.push_back(place + i * strides.steps[axis]);
    }
    places = std::move(next);
  }
  return places;
}

/// A block within a flat tensor: permuted, with gaps, backwards, and standing still if it may.
struct View {
  View(Random& random, const Shape& shape, DType dtype, bool may_repeat) {
    std::vector<int> order(shape.rank());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 3 == 0) std::shuffle(order.begin(), order.end(), random);
    const bool dense = random() % 2 == 0;
    Index span = 1;
    for (const int axis : order) {
      if (may_repeat && random() % 3 == 0) continue;
      const Index step = span * (dense ? 1 : pick(random, {1, 1, 1, 1, 2, -1}));
      strides.steps[axis] = step;
      if (step < 0) strides.offset -= step * (shape[axis] - 1);
      span = std::abs(step) * shape[axis] + (dense ? 0 : pick(random, {0, 0, 1}));
    }
    memory = random_values(random, span, dtype);
    places = places_of(shape, strides);
  }

  Strides strides;
  Tensor memory;
  std::vector<Index> places;
};

/// Runs `compute` on a copy of `start`, on every instruction set and on 1 and 3 threads.
template <class Compute>
void expect_everywhere(const Tensor& start, const std::vector<double>& expected,
                       const Compute& compute) {
  const int old_threads = threads();
  const std::string old_set = instruction_set();
  const Tensor wanted = tensor(expected).to(start.dtype());
  for (const std::string& set : instruction_sets()) {
    set_instruction_set(set);
    for (const int count : {1, 3}) {
      set_threads(count);
      Tensor y = start.clone();
      compute(y);
      INFO(set << ", " << count << " threads");
      CHECK(std::memcmp(input<void>(y), input<void>(wanted), byte_size(y)) == 0);
    }
  }
  set_instruction_set(old_set);
  set_threads(old_threads);
}

/// y = a * b, and other = a + b.
template <class T>
void multiply_and_add(const strided::Tile& tile) {
  const T* a = tile.at<T>(0);
  const T* b = tile.at<T>(1);
  T* other = tile.at<T>(2);
  T* y = tile.at<T>(3);
  const bool adds = tile.writes[3] == Write::add;
  for (Index i = 0; i < tile.count; ++i) {
    other[i] = a[i] + b[i];
    y[i] = (adds ? y[i] : 0) + a[i] * b[i];
  }
}

}  // namespace

TEST_CASE("strided copies agree with a plain loop") {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const Shape shape = random_shape(random, 40000);
    const DType dtype = std::array{DType::f32, DType::f64, DType::f32,    DType::f64,
                                   DType::i32, DType::i64, DType::boolean}[random() % 7];
    const Write write = is_real(dtype) && random() % 2 == 0 ? Write::add : Write::overwrite;
    const View from(random, shape, dtype, random() % 3 == 0);
    const View to(random, shape, dtype, false);
    const auto x = from.memory.to_vector<double>();
    auto expected = to.memory.to_vector<double>();
    for (std::size_t i = 0; i < to.places.size(); ++i) {
      double& y = expected[to.places[i]];
      y = (write == Write::add ? y : 0) + x[from.places[i]];
    }
    INFO("round " << round << ": " << shape << ' ' << dtype);
    expect_everywhere(to.memory, expected, [&](Tensor& y) {
      strided::copy(shape, from.memory, from.strides, {&y, write}, to.strides);
    });
  }
}

TEST_CASE("a plan maps, scatters and reduces as a plain loop does") {
  Random random(2);
  for (int round = 0; round < 250; ++round) {
    const Shape shape = random_shape(random, round % 10 == 0 ? 400000 : 20000);
    const DType dtype = random() % 2 == 0 ? DType::f32 : DType::f64;
    const auto fold = static_cast<strided::Fold>(pick(random, {0, 0, 0, 1, 2}));
    const Write write = random() % 2 == 0 ? Write::add : Write::overwrite;
    const View a(random, shape, dtype, true);
    const View b(random, shape, dtype, true);
    View other(random, shape, dtype, false);
    const View y(random, shape, dtype, round % 4 != 2);

    const auto in_a = a.memory.to_vector<double>();
    const auto in_b = b.memory.to_vector<double>();
    auto sums = other.memory.to_vector<double>();
    auto expected = y.memory.to_vector<double>();
    std::vector<double> totals(expected.size(), -1);
    for (std::size_t i = 0; i < y.places.size(); ++i) {
      sums[other.places[i]] = in_a[a.places[i]] + in_b[b.places[i]];
      const double value = in_a[a.places[i]] * in_b[b.places[i]];
      double& total = totals[y.places[i]];
      total = total < 0                    ? value
              : fold == strided::Fold::sum ? total + value
              : fold == strided::Fold::max ? std::max(total, value)
                                           : std::min(total, value);
    }
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (totals[i] >= 0) expected[i] = (write == Write::add ? expected[i] : 0) + totals[i];
    }

    INFO("round " << round << ": " << shape << ' ' << dtype);
    const std::array<strided::Access, 4> operands{{{a.strides, dtype},
                                                   {b.strides, dtype},
                                                   {other.strides, dtype},
                                                   {y.strides, dtype, write}}};
    const auto multiply = dtype == DType::f32 ? multiply_and_add<float> : multiply_and_add<double>;
    const strided::Kernel kernel(multiply);
    expect_everywhere(y.memory, expected, [&](Tensor& result) {
      Tensor left = a.memory;
      Tensor right = b.memory;
      const std::array data{output<void>(left), output<void>(right), output<void>(other.memory),
                            output<void>(result)};
      strided::Plan(shape, operands, 2, {fold}).run(data, &kernel);
    });
    CHECK((other.memory.to_vector<double>() == sums));
  }
}

TEST_CASE("sums over any axes agree with a plain loop") {
  Random random(6);
  for (int round = 0; round < 250; ++round) {
    const Shape shape = random_shape(random, round % 5 == 0 ? 400000 : 30000);
    const DType dtype = std::array{DType::f32, DType::f32, DType::f64, DType::i64}[random() % 4];
    Shape kept = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (random() % 2 == 0) kept = kept.with(axis, 1);
    }
    const Tensor x = random_values(random, shape.size(), dtype).reshape(shape);
    const Tensor start = random_values(random, kept.size(), dtype).reshape(kept);
    const Write write = is_real(dtype) && random() % 2 == 0 ? Write::add : Write::overwrite;
    const double divisor = is_real(dtype) ? static_cast<double>(pick(random, {1, 4})) : 1;
    auto expected = (write == Write::add ? start : zeros(kept)).to_vector<double>();
    const auto values = x.to_vector<double>();
    const auto places = places_of(shape, strides_of(kept));
    for (std::size_t i = 0; i < places.size(); ++i) expected[places[i]] += values[i] / divisor;
    INFO("round " << round << ": " << shape << " to " << kept << ' ' << dtype);
    expect_everywhere(start, expected, [&](Tensor& y) {
      ReduceKernels::host().sum(x, divisor, {&y, write});
    });
  }
}

TEST_CASE("extremes are the first, or the first NaN, along any axis") {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    const Around sizes{pick(random, {1, 3, 10}), pick(random, {1, 2, 3, 7, 16, 65, 70, 200}),
                       pick(random, {1, 1, 1, 2, 3, 9, 16, 37, round % 8 == 0 ? 1030 : 5})};
    const Extreme which = round % 2 == 0 ? Extreme::max : Extreme::min;
    const DType dtype = std::array{DType::f32, DType::f64, DType::i32}[round % 3];
    std::vector<double> values(sizes.outer * sizes.size * sizes.inner);
    for (double& value : values) {
      const bool is_nan = is_real(dtype) && random() % (4 * sizes.size) == 0;
      value = is_nan ? NAN : static_cast<double>(random() % sizes.size) - 100;
    }
    std::vector<double> expected;
    for (Index i = 0; i < sizes.outer * sizes.inner; ++i) {
      const double* line = &values[i / sizes.inner * sizes.size * sizes.inner + i % sizes.inner];
      Index best = 0;
      for (Index k = 1; k < sizes.size && !std::isnan(line[best * sizes.inner]); ++k) {
        const double lead = line[k * sizes.inner] - line[best * sizes.inner];
        if (std::isnan(lead) || (which == Extreme::max ? lead > 0 : lead < 0)) best = k;
      }
      expected.push_back(static_cast<double>(best));
    }
    const Tensor x = tensor(values).to(dtype);
    INFO("round " << round);
    expect_everywhere(zeros({std::ssize(expected)}, DType::i64), expected, [&](Tensor& positions) {
      Tensor extremes = empty(positions.shape(), dtype);
      ReduceKernels::host().extreme(which, x, sizes, extremes, positions);
    });
  }
}

TEST_CASE("a long real sum has the same bits on any number of threads") {
  const Tensor x = sin(arange(0, 900000, 1, DType::f64)).value();
  const int old_threads = threads();
  for (const Shape& shape : {Shape{900000, 1, 1}, Shape{3000, 3, 100}, Shape{3, 3000, 100}}) {
    std::vector<std::vector<double>> results;
    for (const int count : {1, 2, 3}) {
      set_threads(count);
      results.push_back(Ops::sum(x.reshape(shape), {0, 2}).to_vector<double>());
    }
    CHECK((results[0] == results[1] && results[0] == results[2]));
  }
  set_threads(old_threads);
}

TEST_CASE("take copies rows of every length") {
  Random random(4);
  for (const Index width : {1, 2, 3, 4, 7, 8, 16, 17, 100, 600}) {
    for (const DType dtype : {DType::f32, DType::f64, DType::boolean}) {
      const Tensor x = random_values(random, 9 * width, dtype).reshape({9, width});
      const std::vector<Index> rows{8, 0, -1, 3, 3};
      const auto values = x.to_vector<double>();
      std::vector<double> expected;
      for (const Index row : rows) {
        for (Index i = 0; i < width; ++i) expected.push_back(row < 0 ? 0 : values[row * width + i]);
      }
      expect_everywhere(zeros({5, width}, dtype), expected,
                        [&](Tensor& y) { y = Ops::take(x, tensor(rows)); });
      CHECK_THROWS_AS(Ops::take(x, tensor(std::vector<Index>{0, 9})), ValueError);
    }
  }
}

TEST_CASE("softmax along a narrow axis agrees with its formula") {
  Random random(5);
  for (const Shape& shape : {Shape{100, 3, 1}, Shape{30, 7, 3}, Shape{2, 70, 5}}) {
    const Tensor x = random_values(random, shape.size(), DType::f64).reshape(shape);
    const Tensor weights = random_values(random, shape.size(), DType::f64).reshape(shape);
    const auto loss = [&](const Var& shares, const Var& logs, const Var& total) {
      return sum(shares * weights) + sum(logs * logs) + sum(total * total);
    };
    const auto fused = grad([&](const Var& v) {
      return loss(softmax(v, {.axis = 1}), log_softmax(v, {.axis = 1}), logsumexp(v, {.axis = 1}));
    });
    const auto plain = grad([&](const Var& v) {
      const Var total = log(sum(exp(v), 1, {.keepdims = true}));
      return loss(exp(v - total), v - total, total);
    });
    CHECK(max(abs(fused(x) - plain(x))).value().item() < 1e-10);
  }
}
