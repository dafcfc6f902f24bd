#pragma once

// Attention's derivatives beyond the first.
//
// Attention is a sum over blocks of a small dense function, so each of its derivatives is the sum
// of that function's derivative over the same blocks. An op here is one such sum. It keeps nothing
// of a block once it is done, so memory stays linear in the length at every order.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "autodiff/tape/op.hpp"
#include "ops/attention_blocks.hpp"

namespace autodiff {

struct BlockwiseAttentionOp {
  static constexpr std::string_view name = "attention";
  static constexpr auto rule = Rule::by_hand;

  /// Attention itself, for the call that a rule was given.
  static BlockwiseAttentionOp of(const RuleCall& call, const AttentionOptions& options,
                                 std::uint64_t dropout_key);

  std::vector<Tensor> forward(Forward& call, std::span<const Tensor> in) const;
  [[nodiscard]] std::vector<Var> tangent(const Tangents& call) const;
  void adjoint(Adjoints& call, std::span<const Var> dy) const;

  /// An input or output: a matrix in which each head has a share of the columns.
  struct Operand {
    Side side;
    Shape shape;
  };

  /// Either may be undefined.
  struct Masks {
    Var of_scores;         // to add
    Var of_probabilities;  // to multiply by
  };

  /// From a block's part of each input to its part of each output, all (runs, rows, head's width).
  using Function = std::function<std::vector<Var>(std::span<const Var>, const Masks&)>;

  std::shared_ptr<const std::vector<AttentionBlock>> blocks;
  Index heads;
  std::optional<DropoutMask> dropout;
  Function function;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
};

}  // namespace autodiff
