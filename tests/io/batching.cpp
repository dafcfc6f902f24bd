#include "autodiff/io/batching.hpp"

#include <map>

#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Lists = std::vector<std::vector<int>>;

std::vector<int> count_to(int count) { return arange(0, count).to_vector<int>(); }

template <class Range>
Lists collect(const Range& batches) {
  Lists lists;
  for (const auto& batch : batches) lists.emplace_back(batch.begin(), batch.end());
  return lists;
}

}  // namespace

TEST_CASE("minibatch cuts consecutive runs") {
  const auto batches = minibatch(2.5, count_to(5));
  CHECK(batches.size() == 3);
  CHECK(collect(batches) == Lists{{0, 1}, {2, 3}, {4}});
  CHECK(collect(batches) == Lists{{0, 1}, {2, 3}, {4}});
  CHECK(collect(minibatch(schedule::compounding(1, 3, 2), count_to(7))) ==
        Lists{{0}, {1, 2}, {3, 4, 5}, {6}});
  CHECK(collect(minibatch(1e300, count_to(2))) == Lists{{0, 1}});
  CHECK(collect(minibatch(3, count_to(0))).empty());
}

TEST_CASE("batching refuses bad sizes at the call") {
  CHECK_THROWS_AS(minibatch(0, count_to(3)), ValueError);
  CHECK_THROWS_AS(minibatch(0, count_to(0)), ValueError);
  CHECK_THROWS_AS(minibatch(nan, count_to(3)), ValueError);
  CHECK_THROWS_AS(minibatch(schedule::listed({2, 0.5}), count_to(3)), ValueError);
  CHECK_THROWS_AS(minibatch(schedule::listed({1, 1}), count_to(3)), ValueError);
  CHECK_THROWS_AS(minibatch(1, scalar(1.0)), ShapeError);
  CHECK_THROWS_AS(multibatch(1, count_to(3), zeros({4})), ShapeError);
}

TEST_CASE("batches refer to the items, and keep temporaries alive") {
  std::vector<std::unique_ptr<int>> items(3);
  items[2] = std::make_unique<int>(7);
  for (const auto& batch : minibatch(2, items)) CHECK(&batch[0] == &items[batch.position(0)]);
  const auto last = *++minibatch(2, std::move(items)).begin();
  REQUIRE(last.size() == 1);
  CHECK(*last[0] == 7);
}

TEST_CASE("each pass has a new order, which the seed decides") {
  Rng rng(3), same(3);
  auto batches = minibatch(4, count_to(10), {.shuffle = &rng});
  const Lists first = collect(batches), second = collect(batches);
  CHECK(first != second);
  CHECK(first == collect(minibatch(4, count_to(10), {.shuffle = &same})));
  CHECK(first != collect(minibatch(4, count_to(10), {.shuffle = &same})));

  batches.seek(0, 1);
  CHECK(collect(batches) == Lists(first.begin() + 1, first.end()));
  CHECK(collect(batches) == second);
  CHECK_THROWS_AS(batches.seek(0, 4), ValueError);
}

TEST_CASE("all permutations are equally likely") {
  Rng rng(5);
  const auto batches = minibatch(3, count_to(3), {.shuffle = &rng});
  std::map<std::vector<int>, int> counts;
  for (int pass = 0; pass < 3000; ++pass) ++counts[collect(batches)[0]];
  CHECK(counts.size() == 6);
  for (const auto& [order, count] : counts) CHECK(std::abs(count - 500) < 80);
}

TEST_CASE("multibatch keeps containers, rows and sequences in step") {
  Rng rng(1);
  const BatchOptions options{.shuffle = GENERATE(false, true) ? &rng : nullptr};
  const Tensor matrix = arange(0, 10).reshape({5, 2});
  const Ragged ragged(arange(0, 14).reshape({7, 2}), {2, 0, 1, 4, 0});
  std::vector<int> seen;
  for (const auto& [ids, rows, sequences] : multibatch(2, options, count_to(5), matrix, ragged)) {
    REQUIRE(rows.shape() == Shape{ids.size(), 2});
    REQUIRE(sequences.size() == ids.size());
    for (Index i = 0; i < ids.size(); ++i) {
      CHECK(same_bits(rows.rows(i, i + 1), matrix.rows(ids[i], ids[i] + 1)));
      CHECK(same_bits(sequences[i], ragged[ids[i]]));
      seen.push_back(ids[i]);
    }
  }
  CHECK((seen == count_to(5)) == (options.shuffle == nullptr));
  std::sort(seen.begin(), seen.end());
  CHECK(seen == count_to(5));
}

TEST_CASE("a loop that follows a break is a new pass") {
  const auto batches = minibatch(1, count_to(3));
  CHECK((*batches.begin())[0] == 0);
  CHECK(collect(batches) == Lists{{0}, {1}, {2}});
  CHECK(batches.pass() == 2);
}

TEST_CASE("a container that has changed its size is refused") {
  std::vector<int> items = count_to(3);
  const auto batches = minibatch(2, items);
  items.resize(GENERATE(2, 4));
  CHECK_THROWS_AS(collect(batches), StateError);
}

}  // namespace autodiff::test
