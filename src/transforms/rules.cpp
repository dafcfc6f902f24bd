#include "transforms/rules.hpp"

#include <algorithm>

#include "autodiff/core/create.hpp"
#include "autodiff/detail/differentiate.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "core/fail.hpp"
#include "ops/gradient_sum.hpp"
#include "tape/state.hpp"
#include "transforms/linear.hpp"

namespace autodiff::detail {
namespace {

[[noreturn]] void refuse_without_rule() {
  fail<NoRuleError>(
      "it has a backprop but no rule, so it has no forward mode and no higher derivative; see "
      "autodiff::Rule");
}

Var zeros_for(const Var& x) { return Var(zeros_like(x.value())).with_layout(x.layout()); }

/// Runs `adjoint(call)` for the inputs that are `wanted`, and gives the gradient of each input.
template <class Wanted, class Adjoint>
Vars gradients_from(const RuleCall& call, const Wanted& wanted, const Adjoint& adjoint) {
  std::vector<GradientSum> sums(call.inputs());
  std::vector<GradientSum*> pointers(call.inputs());
  for (std::size_t i = 0; i < sums.size(); ++i) pointers[i] = wanted(i) ? &sums[i] : nullptr;
  Adjoints adjoints = RuleAccess::adjoints(call, pointers);
  adjoint(adjoints);
  Vars gradients(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i) gradients[i] = sums[i].take();
  return gradients;
}

/// The transpose of a linear map, at `seeds`, is its gradient, which may be taken at zero. The map
/// gets a Var like each of `domain` that is `used`, and undefined ones for the rest.
template <class Used, class Map>
Vars transposed(const Map& map, std::span<const Var> domain, const Used& used, Vars seeds) {
  std::vector<std::size_t> places;
  Point zero;
  for (std::size_t i = 0; i < domain.size(); ++i) {
    if (!used(i)) continue;
    places.push_back(i);
    zero.values.push_back(zeros_for(domain[i]));
  }
  const auto spread = [&](std::span<const Var> values) {
    Vars all(domain.size());
    for (std::size_t i = 0; i < places.size(); ++i) all[places[i]] = values[i];
    return all;
  };
  const auto function = [&](Tape&, std::span<const Var> values) {
    Vars results = map(spread(values));
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!seeds[i].defined() || !results[i].defined()) results[i] = {};
    }
    return results;
  };
  return spread(pull_back("vjp", function, zero, &seeds).derivatives);
}

Vars tangents_by_adjoint(const RecordedOp& op, const Tangents& call) {
  const auto outputs = RuleAccess::outputs(call);
  const auto moves = [&](std::size_t i) { return call.has(i); };
  Vars seeds(call.inputs());
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = moves(i) ? call.tangent(i) : Var();
  const auto adjoint = [&](const Vars& dy) {
    return gradients_from(call, moves, [&](Adjoints& adjoints) { op.adjoint(adjoints, dy); });
  };
  return transposed(
      adjoint, outputs, [&](std::size_t i) { return is_real(outputs[i].dtype()); }, seeds);
}

/// The op's `tangent`, with each result in its output's shape.
Vars tangents_by_hand(const RecordedOp& op, const Tangents& call) {
  Vars tangents = op.tangent(call);
  const auto outputs = RuleAccess::outputs(call);
  if (tangents.size() != outputs.size()) {
    fail<ValueError>("its rule gave {} tangents for {} outputs", tangents.size(), outputs.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) tangents[i] = fitted(tangents[i], outputs[i]);
  return tangents;
}

void adjoints_by_tangent(const RecordedOp& op, Adjoints& call, std::span<const Var> dy) {
  const auto tangent = [&](const Vars& dx) {
    return tangents_by_hand(op, RuleAccess::tangents(call, dx));
  };
  const Vars gradients =
      transposed(tangent, RuleAccess::inputs(call), [&](std::size_t i) { return call.wants(i); },
                 {dy.begin(), dy.end()});
  for (std::size_t i = 0; i < gradients.size(); ++i) call.add_grad(i, gradients[i]);
}

Var scaled_by_slope(const RecordedOp& op, const RuleCall& call, const Var& d, Var& slope) {
  if (!slope.defined()) slope = op.derivative(call);
  return slope.defined() ? d * slope : Var();
}

/// The adjoint of an op that has a rule other than a bare linear tag.
void adjoints_by_rule(const RecordedOp& op, Adjoints& call, std::span<const Var> dy, Var& slope) {
  const Hooks has = op.hooks();
  if (has.adjoint) return op.adjoint(call, dy);
  if (has.tangent) return adjoints_by_tangent(op, call, dy);
  if (has.derivative) return call.add_grad(0, scaled_by_slope(op, call, dy[0], slope));
  for (std::size_t i = 0; i < call.inputs(); ++i) {
    if (call.wants(i)) call.add_grad(i, op.partial(call, i, dy[0]));
  }
}

}  // namespace

std::vector<Var> tangents_of(const RecordedOp& op, const Tangents& call, Var& slope) {
  const Hooks has = op.hooks();
  if (has.linear) return linear_tangents(op, call);
  if (has.tangent) return tangents_by_hand(op, call);
  if (has.adjoint) return tangents_by_adjoint(op, call);
  if (has.derivative) {
    return as_list(fitted(scaled_by_slope(op, call, call.tangent(), slope), call.output()));
  }
  if (!has.partial) refuse_without_rule();
  GradientSum sum;
  for (std::size_t i = 0; i < call.inputs(); ++i) {
    const Var term = call.has(i) ? op.partial(call, i, call.tangent(i)) : Var();
    if (term.defined()) sum.add(term);
  }
  return as_list(fitted(sum.take(), call.output()));
}

void adjoints_of(RecordedOp& op, std::string_view name, Adjoints& call, std::span<const Var> dy,
                 Var& slope) {
  const Hooks has = op.hooks();
  const auto is_tracked = [](const Var& x) { return x.tracked(); };
  const bool is_constant = std::ranges::none_of(dy, is_tracked) &&
                           std::ranges::none_of(RuleAccess::inputs(call), is_tracked);
  if (has.linear && !has.adjoint) return linear_adjoints(op, name, call, dy);
  if (has.has_rule()) return adjoints_by_rule(op, call, dy, slope);
  if (!is_constant) refuse_without_rule();
  constant_adjoints(op, name, call, dy);
}

void backprop_by_rule(const RecordedOp& op, Backward& call, std::span<const Tensor> dy) {
  const Node& node = TapeAccess::node(call);
  Vars operands;
  TapeAccess::state(call).read_kept(node, operands);
  const RuleCall recorded = RuleAccess::call(std::span(operands).first(node.input_count),
                                             std::span(operands).last(node.output_count));
  Vars arriving(dy.size());
  for (std::size_t i = 0; i < dy.size(); ++i) {
    if (dy[i].defined()) arriving[i] = Var(dy[i]).with_layout(recorded.output(i).layout());
  }
  Var slope;
  Vars gradients = gradients_from(
      recorded, [&](std::size_t i) { return call.wants(i); },
      [&](Adjoints& adjoints) { adjoints_by_rule(op, adjoints, arriving, slope); });
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    if (!gradients[i].defined()) continue;
    Tensor gradient = std::exchange(gradients[i], {}).value();
    call.add_grad(i, std::move(gradient));
  }
}

}  // namespace autodiff::detail
