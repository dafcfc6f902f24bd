#include "compile/passes.hpp"

namespace autodiff::compiler {

Program compile(Graph traced) {
  const Graph graph = prune(simplify(std::move(traced)));
  const std::vector<Loop> loops = fuse(graph);
  Program program = plan(graph, loops);
  program.description = describe(graph, loops);
  return program;
}

}  // namespace autodiff::compiler
