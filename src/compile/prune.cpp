// Drops what no output needs. An op stays if it draws, sends a gradient to a parameter or is a
// user's, since those have effects.
//
//   a = exp(x)                a = exp(x)
//   b = sum(a)       =>       output(a)
//   output(a)

#include <algorithm>

#include "compile/passes.hpp"

namespace autodiff::compiler {
namespace {

bool has_effect(const Node& node) {
  if (node.kind == Kind::call) return node.op->draws || node.op->is_users();
  return node.kind == Kind::output ||
         std::ranges::any_of(node.gradients, [](int target) { return target >= 0; });
}

}  // namespace

Graph prune(Graph graph) {
  std::vector<bool> needed(graph.size());
  for (std::size_t id = graph.size(); id-- > 0;) {
    if (!needed[id] && !has_effect(graph[id])) continue;
    needed[id] = true;
    for_each_operand(graph[id], [&](Id operand) { needed[operand] = true; });
  }
  Graph kept;
  std::vector<Id> renamed(graph.size(), none);
  for (std::size_t id = 0; !graph.empty(); ++id, graph.pop_front()) {
    if (!needed[id]) continue;
    renamed[id] = static_cast<Id>(kept.size());
    for_each_operand(kept.emplace_back(std::move(graph.front())),
                     [&](Id& operand) { operand = renamed[operand]; });
  }
  return kept;
}

}  // namespace autodiff::compiler
