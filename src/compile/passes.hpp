#pragma once

// The passes that turn a graph into a program, in their order.

#include "compile/graph.hpp"
#include "compile/program.hpp"

namespace autodiff::compiler {

Graph simplify(Graph graph);
Graph prune(Graph graph);

/// Maps that are computed together, for each element of the root's shape.
struct Loop {
  /// A value, as the loop meets it. It is read from memory unless it is `computed` here.
  struct Term {
    View view;
    bool computed = false;
    bool stored = false;  // as well, for later readers
    std::array<int, 3> operands{-1, -1, -1};
  };

  Id root;                  // a map, sum or update
  std::vector<Term> terms;  // the first is what the root stores or sums
};

/// In the order of their roots. A map that is in none of them is not needed.
std::vector<Loop> fuse(const Graph& graph);

/// A loop as a list of steps. Their operands are numbered: the reads, the writes, the registers.
struct Body {
  struct Step {
    ElementFunction function;
    std::uint32_t repeated;
    int y;
    std::array<int, 3> x;
  };

  std::vector<View> reads;
  std::vector<View> writes;  // the root's is last
  int registers = 0;
  std::vector<Step> steps;  // none, if the strided engine can copy or sum the only read itself
  bool is_straight;         // short and dense, so that each step runs once, on all elements
};

Body lower(const Graph& graph, const Loop& loop);

Program plan(const Graph& graph, std::span<const Loop> loops);

/// A line for each kind of loop and call.
std::string describe(const Graph& graph, std::span<const Loop> loops);

/// All of them.
Program compile(Graph traced);

}  // namespace autodiff::compiler
