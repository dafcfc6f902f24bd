#include "ops/attention_blocks.hpp"

#include <algorithm>
#include <utility>

#include "autodiff/core/create.hpp"

namespace autodiff {
namespace {

std::vector<AttentionBlock::Run> query_runs(const Layout& queries, const Layout& keys,
                                            const AttentionOptions& options, Index scores) {
  constexpr Index fewest_queries = 64;  // to repay the copies of their keys and values
  std::vector<AttentionBlock::Run> runs;
  for (Index s = 0; s < queries.count(); ++s) {
    const Index all_queries = queries.length(s);
    const Index all_keys = keys.length(s);
    const Index most = std::max(fewest_queries, scores / std::max<Index>(1, all_keys));
    for (Index first = 0; first < all_queries; first += most) {
      const Index count = std::min(most, all_queries - first);
      const Index lead = options.causal ? first + all_keys - all_queries : all_keys;
      const Index seen = std::min(all_keys, count + lead);
      for (Index head = 0; seen > 0 && head < options.heads; ++head) {
        runs.push_back({head, queries.offsets()[s] + first, count, keys.offsets()[s], seen, lead});
      }
    }
  }
  return runs;
}

}  // namespace

Tensor AttentionBlock::rows(Side side, Index heads) const {
  const Index padded = side == Side::queries ? queries : keys;
  std::vector<Index> numbers;
  numbers.reserve(runs.size() * padded);
  for (const Run& run : runs) {
    const auto [first, count] = side == Side::queries ? std::pair(run.first_query, run.queries)
                                                      : std::pair(run.first_key, run.keys);
    for (Index i = 0; i < padded; ++i)
      numbers.push_back(i < count ? (first + i) * heads + run.head : -1);
  }
  return tensor(numbers, {std::ssize(runs), padded});
}

Tensor AttentionBlock::keys_seen() const {
  const bool differ =
      std::ranges::any_of(runs, [](const Run& run) { return run.lead + 1 < run.keys; });
  const Index each = differ ? queries : 1;
  std::vector<Index> counts;
  for (const Run& run : runs) {
    for (Index i = 0; i < each; ++i) counts.push_back(std::min(run.keys, i + run.lead + 1));
  }
  if (std::ranges::min(counts) == keys) return {};
  return tensor(counts, {std::ssize(runs), each, 1});
}

Tensor AttentionBlock::kept(const DropoutMask& mask, Index heads) const {
  std::vector<double> factors;
  for (const Run& run : runs) {
    for (Index query = run.first_query; query < run.first_query + queries; ++query) {
      for (Index key = run.first_key; key < run.first_key + keys; ++key) {
        factors.push_back(mask.for_key(key, run.head, heads)[query]);
      }
    }
  }
  return tensor(factors, {std::ssize(runs), queries, keys});
}

std::vector<AttentionBlock> attention_blocks(const Layout& queries, const Layout& keys,
                                             const AttentionOptions& options, Index scores) {
  std::vector<AttentionBlock::Run> runs = query_runs(queries, keys, options, scores);
  std::ranges::stable_sort(runs, {},
                           [](const auto& run) { return std::pair(run.keys, run.queries); });
  std::vector<AttentionBlock> blocks;
  Index useful = 0;  // the last block's scores, without its padding
  for (const AttentionBlock::Run& run : runs) {
    const auto fits = [&](const AttentionBlock& block) {
      const Index padded =
          (std::ssize(block.runs) + 1) * std::max(block.queries, run.queries) * run.keys;
      const Index padding = padded - useful - run.queries * run.keys;
      return padded <= scores && padding <= scores / 8;
    };
    if (blocks.empty() || !fits(blocks.back())) {
      blocks.emplace_back();
      useful = 0;
    }
    AttentionBlock& block = blocks.back();
    block.runs.push_back(run);
    block.queries = std::max(block.queries, run.queries);
    block.keys = run.keys;
    useful += run.queries * run.keys;
  }
  return blocks;
}

}  // namespace autodiff
