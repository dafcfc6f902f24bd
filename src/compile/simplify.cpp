// Rewrites that keep every bit of the results. Readers look through copies, a map of broadcasts
// runs before the broadcast, and what has been computed once is not computed again.
//
//   a = copy(x[1:])
//   b = mul(a, 1)
//   c = exp(b)         =>     c = exp(x[1:])
//   d = exp(a)                e = add(c, c)
//   e = add(c, d)

#include <algorithm>
#include <unordered_map>

#include "autodiff/core/create.hpp"
#include "compile/passes.hpp"
#include "kernels/arithmetic.hpp"
#include "ops/activation_call.hpp"

namespace autodiff::compiler {
namespace {

std::size_t hash_of(const Node& node) {
  auto hash = static_cast<std::size_t>(node.function.action) * 64 + node.function.code;
  const auto mix = [&](Index number) { hash = hash * 1000003 + static_cast<std::size_t>(number); };
  for_each_operand(node, mix);
  for (const View& view : node.views) mix(view.strides.offset);
  for (const Part& part : node.parts) mix(part.offset);
  mix(node.target.offset);
  return hash;
}

bool compute_the_same(const Node& a, const Node& b) {
  return a.kind == b.kind && a.views == b.views && a.parts == b.parts && a.base == b.base &&
         a.function == b.function && a.shape == b.shape && a.size == b.size &&
         a.target == b.target && a.options.transpose_a == b.options.transpose_a &&
         a.options.transpose_b == b.options.transpose_b;
}

ElementFunction times(DType dtype) {
  return function_of(Action::arithmetic, dtype, Arithmetic::mul);
}

bool is_slope(const Node& node) {
  return node.kind == Kind::map && node.function.action == Action::slope;
}

bool is_fill(const Node& node) {
  return node.is_copy() && stands_still(node.shape, node.views[0].strides);
}

class Simplifier {
 public:
  Graph run(Graph graph) {
    std::vector<int> slopes_at(graph.size());
    for (const Node& node : graph) {
      if (is_slope(node)) ++slopes_at[node.views[1].value];
    }
    std::vector<Id> renamed;
    for (; !graph.empty(); graph.pop_front()) {
      Node& node = graph.front();
      const bool shares_slope = is_slope(node) && slopes_at[node.views[1].value] > 1;
      for_each_operand(node, [&](Id& operand) { operand = renamed[operand]; });
      for (View& view : node.views) skip_copies(node.shape, view);
      for (Part& part : node.parts) skip_copies(part);
      if (node.kind == Kind::map) use_arithmetic(node);
      if (shares_slope && is_slope(node)) split_slope(node);
      renamed.push_back(node.kind == Kind::map      ? add_map(std::move(node))
                        : node.kind == Kind::update ? add_update(std::move(node))
                                                    : add(std::move(node)));
    }
    return std::move(graph_);
  }

 private:
  void skip_copies(const Shape& shape, View& view) const {
    while (graph_[view.value].is_copy()) {
      const Node& copy = graph_[view.value];
      const std::optional<View> source = see_through(shape, view.strides, copy, copy.views[0]);
      if (!source) return;
      view = *source;
    }
  }

  void skip_copies(Part& part) const {
    while (part.value != none && graph_[part.value].is_copy()) {
      const Node& copy = graph_[part.value];
      if (!is_dense(copy.shape, copy.views[0].strides)) return;
      part.value = copy.views[0].value;
      part.offset += copy.views[0].strides.offset;
    }
  }

  [[nodiscard]] bool is_one(const View& view) const {
    const Node& node = graph_[view.value];
    return node.kind == Kind::constant && node.size == 1 && node.tensor.item<double>() == 1;
  }

  /// It is cheaper to start than a formula, and can be chained.
  static void use_arithmetic(Node& node) {
    static const FormulaCall square(formulas::Monomial<2>{}, formulas::Activations());
    static const FormulaCall exponential(formulas::Exp{}, formulas::Activations());
    ElementFunction& function = node.function;
    if (function.action == Action::activation && function.formula == square) {
      function = times(node.dtype);
      node.views.push_back(node.views[0]);
    } else if (function.action == Action::slope && function.formula == square) {
      function = function_of(Action::partial, node.dtype, Partial::square);
    } else if (function.action == Action::slope && function.formula == exponential) {
      function = times(node.dtype);
    }
  }

  /// dy slope(x) becomes dy (1 slope(x)), so that the slope is computed once for every dy.
  void split_slope(Node& node) {
    const auto [one, is_new] = ones_.try_emplace(node.dtype);
    if (is_new) one->second = add(leaf_node(Kind::constant, ones({}, node.dtype)));
    Node slope = node;
    slope.views[0] = {one->second};
    node.function = times(node.dtype);
    node.views[1] = {add_map(std::move(slope)), strides_of(node.shape)};
    skip_copies(node.shape, node.views[1]);
  }

  Id add_map(Node node) {
    if (node.function == times(node.dtype)) {
      if (is_one(node.views[0])) std::swap(node.views[0], node.views[1]);
      if (is_one(node.views[1])) {
        node.function = copy_function(node.dtype);
        node.views.pop_back();
      }
    }
    if (node.is_copy()) {
      const View& source = node.views[0];
      const bool is_whole = graph_[source.value].size == node.size;
      return is_whole && is_dense(node.shape, source.strides) ? source.value : add(std::move(node));
    }
    Strides any;
    for (const View& view : node.views) {
      for (int axis = 0; axis < node.shape.rank(); ++axis) {
        if (view.strides.steps[axis] != 0) any.steps[axis] = 1;
      }
    }
    const Shape distinct = moving_part(node.shape, any);
    if (distinct == node.shape) return add(std::move(node));
    Node broadcast =
        map_node(copy_function(node.dtype), node.shape, {{none, strides_of(distinct)}});
    broadcast.phase = node.phase;
    broadcast.name = node.name;
    node.shape = distinct;
    node.size = distinct.size();
    broadcast.views[0].value = add(std::move(node));
    return add(std::move(broadcast));
  }

  /// An update of most of a large fill, as in padding, leaves only the gaps to be filled.
  Id add_update(Node node) {
    constexpr Index least_size = 8192;
    const Walk walk(node.shape, node.target, node.target);
    const auto steps = std::span(walk.first.steps).first(walk.rank);
    if (node.base == none || !is_fill(graph_[node.base]) || node.size < least_size ||
        2 * node.shape.size() < node.size || steps.back() != 1 ||
        !std::ranges::is_sorted(steps, std::greater())) {
      return add(std::move(node));
    }
    Node gap = node;
    gap.views[0] = {graph_[node.base].views[0].value,
                    {.offset = graph_[node.base].views[0].strides.offset}};
    node.base = none;
    gap.base = add(node);
    const auto fill = [&](const Shape& shape, const Strides& target) {
      gap.shape = shape;
      gap.target = target;
      if (shape.size() > 0) gap.base = add(gap);
    };
    Index covered = walk.sizes[walk.rank - 1];  // from a block's first element to past its last
    for (int axis = walk.rank - 2; axis >= 0; --axis) {
      PerAxis sizes = walk.sizes;
      Strides between{walk.first.steps, node.target.offset + covered};
      --sizes[axis];
      sizes[axis + 1] = steps[axis] - covered;
      between.steps[axis + 1] = 1;
      fill(Shape(std::span(sizes).first(axis + 2)), between);
      covered += sizes[axis] * steps[axis];
    }
    const Index end = node.target.offset + covered;
    fill({node.target.offset}, {{1}, 0});
    fill({node.size - end}, {{1}, end});
    return gap.base;
  }

  Id add(Node node) {
    const auto id = static_cast<Id>(graph_.size());
    // Each update of a fill takes over one of its own.
    if (node.kind >= Kind::map && node.kind <= Kind::affine && !is_fill(node)) {
      const std::size_t hash = hash_of(node);
      for (auto [known, end] = known_.equal_range(hash); known != end; ++known) {
        const Node& other = graph_[known->second];
        const bool has_run = other.phase == 0 || other.phase == node.phase;
        if (has_run && compute_the_same(node, other)) return known->second;
      }
      known_.emplace(hash, id);
    }
    graph_.push_back(std::move(node));
    return id;
  }

  Graph graph_;
  std::unordered_multimap<std::size_t, Id> known_;
  std::unordered_map<DType, Id> ones_;
};

}  // namespace

Graph simplify(Graph graph) { return Simplifier().run(std::move(graph)); }

}  // namespace autodiff::compiler
