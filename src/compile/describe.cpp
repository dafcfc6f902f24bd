// What `explain` prints: the loops and calls in their order, with like ones counted.
//
//   loop [10000]: softplus, mul, sub
//   200 x product [32, 64]

#include <algorithm>
#include <unordered_map>

#include "compile/passes.hpp"
#include "core/fail.hpp"
#include "core/join.hpp"

namespace autodiff::compiler {
namespace {

std::string line_of(const Graph& graph, const Loop& loop) {
  std::vector<Id> members{loop.root};
  for (const Loop::Term& term : loop.terms) {
    if (term.computed) members.push_back(term.view.value);
  }
  std::ranges::sort(members);
  std::vector<std::string_view> names;
  for (const Id id : members) {
    const Node& node = graph[id];
    const std::string_view name = !node.name.empty() ? node.name
                                  : node.is_copy()   ? "copy"
                                                     : "kernel";
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  const Node& root = graph[loop.root];
  return fmt::format("{} {}: {}", root.kind == Kind::sum ? "summing loop" : "loop", root.shape,
                     join_text(names, ", "));
}

std::string line_of(const Graph& graph, const Node& node) {
  switch (node.kind) {
    case Kind::product:
    case Kind::affine: return fmt::format("product {}", node.shape);
    case Kind::call: return fmt::format("call {}", node.op->name);
    case Kind::backprop: return fmt::format("backprop {}", graph[node.parent].op->name);
    default: return {};
  }
}

}  // namespace

std::string describe(const Graph& graph, std::span<const Loop> loops) {
  std::vector<std::pair<std::string, int>> lines;
  std::unordered_map<std::string, std::size_t> places;
  auto loop = loops.begin();
  int phase = 0;
  // The backward passes after the first are parts of it.
  for (Id id = 0; id < std::ssize(graph) && graph[id].phase <= 1; ++id) {
    if (graph[id].is_leaf()) continue;
    if (std::exchange(phase, graph[id].phase) != graph[id].phase) {
      lines.emplace_back("and for backward:", 1);
      places.clear();
    }
    const bool is_root = loop != loops.end() && loop->root == id;
    std::string line = is_root ? line_of(graph, *loop++) : line_of(graph, graph[id]);
    if (line.empty()) continue;
    const auto [place, is_new] = places.try_emplace(line, lines.size());
    if (is_new) lines.emplace_back(std::move(line), 0);
    ++lines[place->second].second;
  }
  std::string text;
  for (const auto& [line, count] : lines) {
    text += count > 1 ? fmt::format("  {} x {}\n", count, line) : fmt::format("  {}\n", line);
  }
  return text;
}

}  // namespace autodiff::compiler
