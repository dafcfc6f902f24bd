#include <algorithm>

#include "autodiff/io/batching.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

template <class... Collections>
std::vector<Values> read_all(const Batches<Collections...>& batches) {
  std::vector<Values> all;
  for (const Tensor& batch : batches) all.push_back(values(batch));
  return all;
}

}  // namespace

TEST_CASE("shards divide each batch of the joint size among them") {
  for (const Index items : {0, 1, 12, 13, 29}) {
    const auto cut = [&](double size, Shard shard) {
      Rng rng(3);
      const Tensor numbers = arange(0, static_cast<double>(items));
      return read_all(minibatch(size, numbers, {.shuffle = &rng, .shard = shard}));
    };
    std::vector<Values> whole = cut(12, {}), joined(whole.size());
    for (Index index = 0; index < 3; ++index) {
      const std::vector<Values> own = cut(4.9, {index, 3});
      REQUIRE(own.size() == whole.size());
      for (std::size_t batch = 0; batch < own.size(); ++batch) {
        CHECK(own[batch].size() >= whole[batch].size() / 3);
        CHECK(own[batch].size() <= (whole[batch].size() + 2) / 3);
        joined[batch].insert(joined[batch].end(), own[batch].begin(), own[batch].end());
      }
    }
    for (Values& batch : whole) std::ranges::sort(batch);
    for (Values& batch : joined) std::ranges::sort(batch);
    CHECK(joined == whole);
  }
}

TEST_CASE("shards of sequences have about equal rows, and may be empty") {
  const Layout layout{9, 8, 1, 2, 5};
  const Ragged sequences(zeros({layout.rows(), 2}), layout);
  const Tensor lengths = tensor(layout.lengths());
  std::vector<std::vector<Index>> seen;
  for (const Index index : {0, 1}) {
    for (const auto& [told, batch] : multibatch(2, {.shard = {index, 2}}, lengths, sequences)) {
      CHECK(batch.layout() == Layout(told));
      CHECK(batch.data().shape(1) == 2);
      seen.push_back(batch.layout().lengths());
    }
  }
  CHECK(seen == std::vector<std::vector<Index>>{{9, 1}, {5}, {8, 2}, {}});
}

TEST_CASE("a shard must exist") {
  CHECK_FAILS(minibatch(1, zeros({2}), {.shard = {2, 2}}), ValueError, "there is no shard 2 of 2");
  CHECK_FAILS(minibatch(1, zeros({2}), {.shard = {0, 0}}), ValueError, "there is no shard 0 of 0");
}

}  // namespace autodiff::test
