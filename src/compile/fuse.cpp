// Groups maps into loops, from the last node to the first. A map moves into its only reader, and a
// large, cheap one into all its readers. Any other is stored, by its first reader if that meets
// every element once, or else by a loop of its own.
//
//   a = sub(x, m)
//   b = exp(a)                 loop 1: b = exp(x - m), s = sum(b * (x - m))
//   c = mul(b, a)      =>      loop 2: y = b / s
//   s = sum(c)
//   y = div(b, s)

#include <algorithm>
#include <limits>

#include "compile/passes.hpp"
#include "cpu/tiling.hpp"
#include "kernels/arithmetic.hpp"

namespace autodiff::compiler {
namespace {

constexpr std::size_t max_terms = 96;
constexpr Index cached_bytes = 128 << 10;  // a smaller value is quicker to read than to repeat

/// What it takes to compute a map again from memory.
struct Recipe {
  int steps = 0;    // 0 if that is not worth it
  Id array = none;  // the only large value that it reads
};

bool is_quick(const ElementFunction& function) {
  if (function.action == Action::arithmetic)
    return function.code != static_cast<int>(Arithmetic::div);
  if (function.action == Action::partial) return function.code == static_cast<int>(Partial::square);
  return function.action == Action::copy || function.action == Action::convert;
}

/// Whether the strides meet each of the shape's own number of elements once.
bool is_permutation(const Shape& shape, const Strides& strides) {
  Index met = 1;
  for (int turn = 0; turn < shape.rank(); ++turn) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] > 1 && std::abs(strides.steps[axis]) == met) met *= shape[axis];
    }
  }
  return met == shape.size();
}

class Fuser {
 public:
  explicit Fuser(const Graph& graph)
      : graph_(graph),
        recipes_(graph.size()),
        reads_(graph.size()),
        needed_by_(graph.size(), never) {}

  std::vector<Loop> run() {
    for (Id id = 0; id < std::ssize(graph_); ++id) recipes_[id] = recipe_of(graph_[id]);
    for (auto id = static_cast<Id>(graph_.size()); id-- > 0;) {
      const Node& node = graph_[id];
      if (node.kind == Kind::map) place_map(id);
      if (node.kind == Kind::sum || node.kind == Kind::update) {
        loops_.push_back({id});
        term_for(loops_.size() - 1, node.views[0]);
      }
      if (node.base != none) needed_by_[node.base] = id;
      for (const Part& part : node.parts) {
        if (part.value != none) needed_by_[part.value] = id;
      }
    }
    std::ranges::reverse(loops_);
    return std::move(loops_);
  }

 private:
  static constexpr Id never = std::numeric_limits<Id>::max();

  struct Read {
    std::size_t loop;
    int term;
  };

  [[nodiscard]] Recipe recipe_of(const Node& node) const {
    if (node.kind != Kind::map || !is_quick(node.function)) return {};
    if (node.size * static_cast<Index>(size_of(node.dtype)) <= cached_bytes) return {};
    Recipe recipe{1};
    for (const View& view : node.views) {
      if (4 * graph_[view.value].size <= node.size) continue;
      const Recipe& inner = recipes_[view.value];
      const Id array = inner.steps > 0 ? inner.array : view.value;
      if (array != none && recipe.array != none && array != recipe.array) return {};
      recipe = {recipe.steps + inner.steps, std::max(array, recipe.array)};
    }
    return recipe.steps <= 4 ? recipe : Recipe();
  }

  int term_for(std::size_t loop, const View& view) {
    auto& terms = loops_[loop].terms;
    const auto number =
        static_cast<int>(std::ranges::find(terms, view, &Loop::Term::view) - terms.begin());
    if (number == std::ssize(terms)) {
      terms.push_back({view});
      reads_[view.value].push_back({loop, number});
    }
    return number;
  }

  /// Has a loop compute a map instead of reading it, if it can, and no more often than it must.
  bool move_into(const Read& read, bool store) {
    Loop& loop = loops_[read.loop];
    const Node& root = graph_[loop.root];
    const View view = loop.terms[read.term].view;
    const Node& map = graph_[view.value];
    if (loop.terms.size() >= max_terms || moving_part(root.shape, view.strides) != root.shape) {
      return false;
    }
    if (store && (root.phase != map.phase || root.shape.size() != map.size ||
                  !is_permutation(root.shape, view.strides))) {
      return false;
    }
    const auto is_streamed = [&](const View& x) { return !stands_still(root.shape, x.strides); };
    auto streams = std::ranges::count_if(loop.terms, [&](const Loop::Term& term) {
      return term.computed ? term.stored : is_streamed(term.view);
    });
    std::array<View, 3> operands;
    for (std::size_t i = 0; i < map.views.size(); ++i) {
      const std::optional<View> operand = see_through(root.shape, view.strides, map, map.views[i]);
      if (!operand) return false;
      operands[i] = *operand;
      streams +=
          is_streamed(*operand) && std::ranges::count(loop.terms, *operand, &Loop::Term::view) == 0;
    }
    if (streams + (store ? 1 : 0) > strided::max_operands) return false;
    Loop::Term term{view, true, store};
    for (std::size_t i = 0; i < map.views.size(); ++i) {
      term.operands[i] = term_for(read.loop, operands[i]);
    }
    loop.terms[read.term] = term;
    return true;
  }

  void place_map(Id id) {
    std::vector<Read> reads = std::move(reads_[id]);
    if (needed_by_[id] == never && (reads.size() == 1 || recipes_[id].steps > 0)) {
      std::erase_if(reads, [&](const Read& read) { return move_into(read, false); });
      if (reads.empty()) return;
    }
    // Later loops have lower numbers.
    std::ranges::sort(reads, std::greater(), &Read::loop);
    const bool has_first_reader = !reads.empty() && loops_[reads[0].loop].root < needed_by_[id] &&
                                  (reads.size() == 1 || reads[1].loop != reads[0].loop);
    if (has_first_reader && move_into(reads[0], true)) return;

    const Node& map = graph_[id];
    loops_.push_back({id, {{{id, strides_of(map.shape)}, true}}});
    for (std::size_t i = 0; i < map.views.size(); ++i) {
      const int operand = term_for(loops_.size() - 1, map.views[i]);
      loops_.back().terms[0].operands[i] = operand;
    }
  }

  const Graph& graph_;
  std::vector<Recipe> recipes_;
  std::vector<std::vector<Read>> reads_;
  std::vector<Id> needed_by_;  // the first node that takes the value from memory, and not in a loop
  std::vector<Loop> loops_;
};

}  // namespace

std::vector<Loop> fuse(const Graph& graph) { return Fuser(graph).run(); }

}  // namespace autodiff::compiler
