#include "ops/attention_rule.hpp"

#include <cmath>
#include <limits>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/matmul.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/softmax.hpp"
#include "autodiff/tape/functional.hpp"

namespace autodiff {
namespace {

using Masks = BlockwiseAttentionOp::Masks;

std::vector<Var> dense_attention(std::span<const Var> in, const Masks& masks) {
  const auto& [queries, keys, values] = std::tie(in[0], in[1], in[2]);
  const double scale = 1 / std::sqrt(static_cast<double>(std::max<Index>(1, keys.shape(2))));
  const Var scores = matmul(queries * scale, transpose(keys, {0, 2, 1}));
  const auto& [hidden, kept] = masks;
  const Var probabilities = softmax(hidden.defined() ? scores + hidden : scores);
  return {matmul(kept.defined() ? probabilities * kept : probabilities, values)};
}

/// 0 where a query sees a key and -infinity elsewhere, or undefined for all 0.
Var score_mask(const AttentionBlock& block, const Tensor& like) {
  const Tensor seen = block.keys_seen();
  if (!seen.defined()) return {};
  const Tensor keys = arange(0, static_cast<double>(block.keys), 1, DType::i64);
  return where(less(keys.to(like.device()), seen.to(like.device())),
               zeros({}, like.dtype(), like.device()), -std::numeric_limits<double>::infinity());
}

using Places = std::vector<std::size_t>;

template <class Test>
Places places_where(std::size_t count, const Test& test) {
  Places places;
  for (std::size_t i = 0; i < count; ++i) {
    if (test(i)) places.push_back(i);
  }
  return places;
}

template <class List>
auto items_at(const List& list, const Places& places) {
  std::vector<typename List::value_type> items;
  items.reserve(places.size());
  for (const std::size_t place : places) items.push_back(list[place]);
  return items;
}

enum class Direction : std::uint8_t { forward, reverse };

/// The jvp or vjp of a function of `count` inputs, from those that are `moving` to the results that
/// are `used`. It takes the same inputs, and after them the tangents or the gradients.
BlockwiseAttentionOp::Function differentiated(const BlockwiseAttentionOp::Function& function,
                                              std::size_t count, const Places& moving,
                                              const Places& used, Direction direction) {
  return [=](std::span<const Var> in, const Masks& masks) {
    const auto of_moving = [&](std::span<const Var> values) {
      std::vector<Var> all(in.begin(), in.begin() + static_cast<std::ptrdiff_t>(count));
      for (std::size_t i = 0; i < moving.size(); ++i) all[moving[i]] = values[i];
      return items_at(function(all, masks), used);
    };
    const std::vector<Var> x = items_at(in, moving);
    return direction == Direction::forward ? jvp(of_moving, x, in.subspan(count)).second
                                           : vjp(of_moving, x, in.subspan(count)).second;
  };
}

std::vector<Var> all_inputs(const RuleCall& call) {
  std::vector<Var> inputs(call.inputs());
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = call.input(i);
  return inputs;
}

}  // namespace

BlockwiseAttentionOp BlockwiseAttentionOp::of(const RuleCall& call, const AttentionOptions& options,
                                              std::uint64_t dropout_key) {
  const Var& queries = call.input(0);
  const Var& keys = call.input(1);
  // A block's arrays should stay in the host's cache, or keep a device busy.
  const Index scores = queries.device().is_cpu() ? 1 << 14 : 1 << 22;
  return {std::make_shared<const std::vector<AttentionBlock>>(
              attention_blocks(queries.ragged().layout(), keys.ragged().layout(), options, scores)),
          options.heads,
          options.dropout > 0 ? std::optional(DropoutMask::of(options.dropout, dropout_key))
                              : std::nullopt,
          dense_attention,
          {{Side::queries, queries.shape()},
           {Side::keys, keys.shape()},
           {Side::keys, call.input(2).shape()}},
          {{Side::queries, call.output().shape()}}};
}

std::vector<Tensor> BlockwiseAttentionOp::forward(Forward& call, std::span<const Tensor> in) const {
  const auto by_head = [&](const Tensor& x) {
    return x.reshape({x.shape(0) * heads, x.shape(1) / heads});
  };
  const Device device = in[0].device();
  std::vector<Tensor> totals;
  totals.reserve(outputs.size());
  for (const Operand& output : outputs)
    totals.push_back(zeros(output.shape, in[0].dtype(), device));
  for (const AttentionBlock& block : *blocks) {
    const Tensor query_rows = block.rows(Side::queries, heads).to(device);
    const Tensor key_rows = block.rows(Side::keys, heads).to(device);
    const auto rows = [&](const Operand& x) {
      return x.side == Side::queries ? query_rows : key_rows;
    };
    std::vector<Var> parts(in.size());
    for (std::size_t i = 0; i < in.size(); ++i)
      parts[i] = RearrangeOps::take(by_head(in[i]), rows(inputs[i]));
    Masks masks{score_mask(block, in[0])};
    if (dropout) masks.of_probabilities = block.kept(*dropout, heads).to(in[0].dtype()).to(device);
    const std::vector<Var> results = function(parts, masks);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      Tensor total = by_head(totals[i]);
      EmbeddingOps::scatter_add(total, rows(outputs[i]), results[i].value());
    }
  }
  call.set_layout({});
  return totals;
}

std::vector<Var> BlockwiseAttentionOp::tangent(const Tangents& call) const {
  const Places moving = places_where(inputs.size(), [&](std::size_t i) { return call.has(i); });
  const Places used = places_where(outputs.size(), [](std::size_t) { return true; });
  BlockwiseAttentionOp next{
      blocks,  heads,
      dropout, differentiated(function, inputs.size(), moving, used, Direction::forward),
      inputs,  outputs};
  std::vector<Var> values = all_inputs(call);
  for (const std::size_t i : moving) {
    next.inputs.push_back(inputs[i]);
    values.push_back(call.tangent(i));
  }
  return apply_list(std::move(next), values);
}

void BlockwiseAttentionOp::adjoint(Adjoints& call, std::span<const Var> dy) const {
  const Places moving = places_where(inputs.size(), [&](std::size_t i) { return call.wants(i); });
  const Places used = places_where(outputs.size(), [&](std::size_t i) { return dy[i].defined(); });
  BlockwiseAttentionOp next{
      blocks,  heads,
      dropout, differentiated(function, inputs.size(), moving, used, Direction::reverse),
      inputs,  items_at(inputs, moving)};
  std::vector<Var> values = all_inputs(call);
  for (const std::size_t i : used) {
    next.inputs.push_back(outputs[i]);
    values.push_back(dy[i]);
  }
  const std::vector<Var> gradients = apply_list(std::move(next), values);
  for (std::size_t i = 0; i < moving.size(); ++i) call.add_grad(moving[i], gradients[i]);
}

}  // namespace autodiff
