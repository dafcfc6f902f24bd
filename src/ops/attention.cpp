#include "autodiff/ops/attention.hpp"

#include <utility>

#include "autodiff/tape/op.hpp"
#include "kernels/attention.hpp"
#include "ops/attention_rule.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

/// The inputs, with both layouts defined.
AttentionInputs checked(const Check& check, const AttentionInputs& inputs,
                        const AttentionOptions& options) {
  const auto& [queries, keys, values, query_layout, key_layout, dropout_key] = inputs;
  const Index heads = options.heads;
  check.probability("dropout", options.dropout);
  check.real("Q", queries, 2);
  check.rank("K", keys, 2);
  check.rank("V", values, 2);
  check.like("K", keys, queries, {keys.shape(0), queries.shape(1)});
  check.like("V", values, queries, {keys.shape(0), values.shape(1)});
  if (heads < 1) check.fail<ValueError>("there must be at least 1 head, not {}", heads);
  for (const Index width : {queries.shape(1), values.shape(1)}) {
    if (width % heads != 0) {
      check.fail<ShapeError>("{} heads do not divide the width {}", heads, width);
    }
  }
  AttentionInputs result{queries,
                         keys,
                         values,
                         check.sequences(query_layout, queries.shape(0)),
                         check.sequences(key_layout, keys.shape(0)),
                         dropout_key};
  if (result.query_layout.count() != result.key_layout.count()) {
    check.fail<ShapeError>("Q has {} sequences but K has {}{}", result.query_layout.count(),
                           result.key_layout.count(),
                           query_layout.defined() && key_layout.defined()
                               ? ""
                               : "; rows without a layout are one sequence: see Var::with_layout");
  }
  return result;
}

Shape output_shape(const AttentionInputs& inputs) {
  return {inputs.queries.shape(0), inputs.values.shape(1)};
}

Shape normalizers_shape(const AttentionInputs& inputs, Index heads) {
  return {2, heads, inputs.queries.shape(0)};
}

}  // namespace

AttentionResult AttentionOps::attention(const AttentionInputs& inputs,
                                        const AttentionOptions& options) {
  const AttentionInputs in = checked(Check("attention"), inputs, options);
  AttentionResult result{empty_like(in.queries, output_shape(in)),
                         empty_like(in.queries, normalizers_shape(in, options.heads))};
  kernels<AttentionKernels>(in.queries.device()).attention(in, options, result);
  return result;
}

void AttentionOps::backprop_attention(const Tensor& dy, const AttentionInputs& inputs,
                                      const AttentionResult& result,
                                      const AttentionOptions& options, Into dqueries, Into dkeys,
                                      Into dvalues) {
  const Check check("backprop_attention");
  const AttentionInputs in = checked(check, inputs, options);
  check.like("dy", dy, in.queries, output_shape(in));
  check.like("the output", result.y, dy);
  check.like("normalizers", result.normalizers, dy, normalizers_shape(in, options.heads));
  dqueries = check.prepare("dQ", dqueries, in.queries);
  dkeys = check.prepare("dK", dkeys, in.keys);
  dvalues = check.prepare("dV", dvalues, in.values);
  kernels<AttentionKernels>(dy.device())
      .backprop_attention(dy, in, result, options, dqueries, dkeys, dvalues);
}

namespace {

struct AttentionOp {
  static constexpr std::string_view name = "attention";
  static constexpr auto rule = Rule::by_hand;
  AttentionOptions options;
  Layout query_layout;
  Layout key_layout;
  bool draws;  // its key
  std::uint64_t key = 0;
  Saved saved_queries;
  Saved saved_keys;
  Saved saved_values;
  Saved output;
  Tensor normalizers;

  Tensor forward(Forward& call, const Tensor& queries, const Tensor& keys, const Tensor& values) {
    if (!key_layout.defined() && call.layout(2).lost()) key_layout = call.layout(2);  // to refuse
    if (call.layout(2).defined() && call.layout(2) != key_layout) {
      Check(name).fail<ShapeError>("K and V must have the same sequence lengths");
    }
    if (std::exchange(draws, false)) key = call.rng().next();
    AttentionResult result =
        AttentionOps::attention({queries, keys, values, query_layout, key_layout, key}, options);
    saved_queries = call.save(queries);
    saved_keys = call.save(keys);
    saved_values = call.save(values);
    output = call.save(result.y);
    normalizers = std::move(result.normalizers);
    call.set_layout(query_layout);
    return std::move(result.y);
  }

  void backprop(Backward& call, const Tensor& dy) const {
    AttentionOps::backprop_attention(
        dy, {*saved_queries, *saved_keys, *saved_values, query_layout, key_layout, key},
        {*output, normalizers}, options, call.grad(0), call.grad(1), call.grad(2));
  }

  [[nodiscard]] Var tangent(const Tangents& call) const {
    return BlockwiseAttentionOp::of(call, options, key).tangent(call)[0];
  }

  void adjoint(Adjoints& call, const Var& dy) const {
    BlockwiseAttentionOp::of(call, options, key).adjoint(call, {&dy, 1});
  }
};

}  // namespace

Var attention(const Var& queries, const Var& keys, const Var& values,
              const AttentionOptions& options) {
  Check("attention").probability("dropout", options.dropout);
  AttentionOptions used = options;
  if (used.dropout > 0 && queries.tape().mode() != Mode::train) used.dropout = 0;
  return apply(AttentionOp{used, queries.layout(), keys.layout(), used.dropout > 0}, queries, keys,
               values);
}

}  // namespace autodiff
