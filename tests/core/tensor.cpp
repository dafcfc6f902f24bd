#include <sstream>

#include "autodiff/core/ragged.hpp"
#include "core/weight_cache.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {

TEST_CASE("the C++ type of the values decides the dtype") {
  CHECK(tensor({0.5, 1.5}).dtype() == DType::f64);
  CHECK(tensor({0.5F}).dtype() == DType::f32);
  CHECK(tensor({{1, 2, 3}, {4, 5, 6}}).shape() == Shape{2, 3});
  CHECK(tensor(std::vector{true, false}).to_vector<int>() == std::vector{1, 0});
  CHECK(scalar(2.5).rank() == 0);
  CHECK(scalar(2.5).item() == 2.5);
  CHECK_FAILS(tensor({{1, 2}, {3}}), ShapeError, "one row has 1 values but the first has 2");
  CHECK_FAILS(tensor({1, 2, 3}, {2, 2}), ShapeError, "needs 4 int32 values, but 3 were given");
}

TEST_CASE("constructors fill as NumPy's do") {
  CHECK(values(arange(1, 2, 0.25)) == Values{1, 1.25, 1.5, 1.75});
  CHECK(values(arange(3, 0, -1, DType::i32)) == Values{3, 2, 1});
  CHECK(arange(3, 0).size() == 0);
  CHECK(values(linspace(0, 1, 3)) == Values{0, 0.5, 1});
  CHECK(values(linspace(2, 5, 1)) == Values{2});
  CHECK(values(eye(2)) == Values{1, 0, 0, 1});
  CHECK(values(full({2}, 7, DType::u64)) == Values{7, 7});
  CHECK_FAILS(arange(0, 1, 0), ValueError, "steps of 0");
}

TEST_CASE("views share elements and version, and outlive their parent") {
  Tensor row;
  {
    Tensor whole = arange(0, 6).reshape({3, 2});
    row = whole.rows(1, 2);
    const auto version = row.version();
    whole.write<float>()[3] = 9;
    CHECK(row.version() > version);
    const Tensor copy = whole.clone();
    whole.fill(1);
    CHECK(values(copy) == Values{0, 1, 2, 9, 4, 5});
  }
  const Tensor unrelated = zeros({3, 2});
  CHECK(values(row) == Values{1, 1});
}

TEST_CASE("conversion to integers saturates") {
  const Tensor x = tensor({-1e30, -2.9, nan, 2.9, 1e30});
  CHECK(x.to_vector<std::int32_t>() == std::vector{INT32_MIN, -2, 0, 2, INT32_MAX});
  CHECK(x.to_vector<std::uint64_t>() == std::vector<std::uint64_t>{0, 0, 0, 2, UINT64_MAX});
}

TEST_CASE("a borrowed tensor is the caller's memory, and keeps its owner") {
  auto owner = std::make_shared<std::vector<float>>(4, 1.0F);
  Tensor view = Tensor::borrow(owner->data(), {2, 2}, DType::f32, owner).rows(1, 2);
  view.fill(5);
  CHECK(*owner == std::vector<float>{1, 1, 5, 5});
  CHECK(owner.use_count() == 2);
  view = {};
  CHECK(owner.use_count() == 1);
}

TEST_CASE("misuse of a tensor names the cause") {
  const Tensor x = zeros({2, 3});
  CHECK_FAILS(x.values<double>(), TypeError, "holds float32, not float64");
  CHECK_FAILS(x.reshape({4}), ShapeError, "[2, 3] has 6 elements but [4] needs 4");
  CHECK_FAILS(x.rows(1, 3), ShapeError, "rows [1, 3)");
  CHECK_FAILS(x.shape(2), ShapeError, "no axis 2");
  CHECK_FAILS(x.item(), ShapeError, "item needs one element");
  CHECK_FAILS(Tensor().shape(), StateError, "undefined");
  CHECK_FAILS(zeros({2, -1}), ShapeError, "negative size");
  CHECK_FAILS(zeros({Index{1} << 32, Index{1} << 32}), ShapeError, "more than 2^56");
  CHECK_FAILS(zeros({0, Index{1} << 40, Index{1} << 40}), ShapeError, "more than 2^56");
  CHECK_FAILS(x.to(Device::cuda(99)), DeviceError, "cuda:99 is not available");
  CHECK_FAILS(Device::parse("cuda:x"), DeviceError, "not a device");
  CHECK(Device::parse("cuda:3") == Device::cuda(3));
}

TEST_CASE("a cached tensor lasts until its source is written") {
  static char key;
  int made = 0;
  const auto get = [&](const Tensor& source) {
    return cached(source, &key, [&] { return ++made, source.clone(); });
  };
  Tensor source = ones({2, 2});
  get(source);
  get(source);
  CHECK(made == 1);
  CHECK(get(source.rows(1, 2)).size() == 2);
  {
    const auto writer = source.write<float>();
    get(source);
    writer[0] = 4;
    CHECK(values(get(source))[0] == 4);
    writer[0] = 5;
  }
  CHECK(values(get(source))[0] == 5);

  float outside = 1;
  const Tensor borrowed = Tensor::borrow(&outside, {1}, DType::f32);
  get(borrowed);
  outside = 2;
  CHECK(get(borrowed).item() == 2);
}

TEST_CASE("what may be cached for reuse is made only on reuse, and within a bound") {
  static char key;
  const auto get = [&](const Tensor& source) {
    return cached_if_reused(source, &key, [&] { return source.clone(); });
  };
  Tensor source = ones({1000, 300});
  for (int step = 0; step < 3; ++step) {
    source.fill(step);
    CHECK_FALSE(get(source).defined());
  }
  const Tensor kept = get(source);
  CHECK(same_bits(kept, source));
  const Tensor again = get(source);
  CHECK(again.bytes().data() == kept.bytes().data());

  int copies = 0;
  for (Index first = 1; first < 20; ++first) {
    get(source.rows(first, 1000));
    copies += get(source.rows(first, 1000)).defined() ? 1 : 0;
  }
  CHECK(copies == 2);
}

TEST_CASE("lists of values make a ragged batch, however empty") {
  const Ragged batch = ragged({{3, 1}, {}, {4}});
  CHECK(batch.layout() == Layout{2, 0, 1});
  CHECK(batch.data().shape() == Shape{3});
  CHECK(batch[2].to_vector<int>() == std::vector{4});

  const Ragged none = ragged(std::vector<std::vector<std::uint64_t>>());
  CHECK(none.size() == 0);
  CHECK(none.data().dtype() == DType::u64);
}

TEST_CASE("a uniform layout repeats one length") {
  CHECK(Layout::uniform(3, 2) == Layout{2, 2, 2});
  CHECK(Layout::uniform(0, 2).count() == 0);
  CHECK_FAILS(Layout::uniform(-1, 2), ShapeError, "-1 sequences");
  CHECK_FAILS(Layout::uniform(0, -2), ShapeError, "length -2");
  CHECK_FAILS(Layout::uniform(Index{1} << 60, 1), ShapeError, "sequences of length 1");
}

TEST_CASE("types and devices print") {
  std::ostringstream out;
  out << DType::f32 << ' ' << Device::cuda(1);
  CHECK(out.str() == "float32 cuda:1");
}

TEST_CASE("a ragged batch is its sequences end to end") {
  const std::vector sequences{tensor({{1, 2}, {3, 4}}), zeros({0, 2}, DType::i32),
                              tensor({{5, 6}})};
  const Ragged batch(sequences);
  CHECK(batch.layout() == Layout{2, 0, 1});
  CHECK(batch.layout().max_length() == 2);
  CHECK(values(batch.data()) == Values{1, 2, 3, 4, 5, 6});
  CHECK(batch[1].shape() == Shape{0, 2});
  CHECK(values(batch[2]) == Values{5, 6});
  CHECK(Layout(tensor({2, 0, 1})) == batch.layout());

  CHECK_FAILS(Ragged(zeros({3, 1}), {2, 2}), ShapeError,
              "lengths sum to 4 rows but the data is [3, 1]");
  CHECK_FAILS(Ragged(zeros({3, 1}), {4, -1}), ShapeError, "sequence 1 has the negative length -1");
  CHECK_FAILS(Layout({INT64_MAX, 2}), ShapeError, "more than");
  CHECK_FAILS(batch[3], ValueError, "no sequence 3");
  CHECK_FAILS(Ragged(std::vector{zeros({1, 2}), zeros({1, 3})}), ShapeError,
              "sequence 1 is [1, 3]");
}

}  // namespace autodiff::test
