// Turns a loop into steps, each of which applies one function to a block of elements. Two sums,
// differences or products in a row become one step, and a register serves again once it is read.
//
//   y = exp(a * b + c) - a     =>     r0 = a * b + c
//                                     r1 = exp(r0)
//                                     y  = r1 - a

#include <algorithm>

#include "compile/passes.hpp"
#include "kernels/arithmetic.hpp"

namespace autodiff::compiler {
namespace {

constexpr Index straight_bytes = 8192;

bool can_be_chained(const ElementFunction& function) {
  return function.action == Action::arithmetic &&
         function.code <= static_cast<int>(Arithmetic::mul);
}

class Lowering {
 public:
  Lowering(const Graph& graph, const Loop& loop)
      : graph_(graph), root_(graph[loop.root]), terms_(loop.terms), states_(terms_.size()) {
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (terms_[i].computed) continue;
      states_[i] = {.operand = static_cast<int>(body_.reads.size()),
                    .is_done = true,
                    .is_repeated = stands_still(root_.shape, terms_[i].view.strides) &&
                                   root_.shape.size() > 1};
      body_.reads.push_back(terms_[i].view);
    }
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      for (const int operand : terms_[i].operands) {
        if (operand >= 0) ++states_[operand].readers;
      }
      if (terms_[i].stored) states_[i].operand = add_write(terms_[i].view);
    }
    result_ =
        add_write({loop.root, root_.kind == Kind::map ? strides_of(root_.shape) : root_.target});
    body_.is_straight = is_straight();
  }

  Body run() {
    const Loop::Term& first = terms_[0];
    const DType dtype = root_.dtype;
    if (root_.kind == Kind::sum && body_.is_straight) {
      compute(0);
      emit(root_.function, result_, {0, -1, -1});
    } else if (first.computed && !first.stored) {
      if (!body_.is_straight && is_plain_copy()) return std::move(body_);
      states_[0].operand = result_;
      compute(0);
    } else if (first.computed || body_.is_straight || states_[0].is_repeated) {
      compute(0);
      emit(copy_function(dtype), result_, {0, -1, -1});
    }
    return std::move(body_);
  }

 private:
  struct State {
    int operand = -1;
    int readers = 0;  // that have yet to run
    bool is_done = false;
    bool is_repeated = false;
  };

  int add_write(const View& view) {
    body_.writes.push_back(view);
    return static_cast<int>(body_.reads.size() + body_.writes.size()) - 1;
  }

  [[nodiscard]] const ElementFunction& function(int term) const {
    return graph_[terms_[term].view.value].function;
  }

  [[nodiscard]] bool is_plain_copy() const {
    return terms_.size() == 2 && function(0).action == Action::copy && !states_[1].is_repeated;
  }

  [[nodiscard]] bool is_straight() const {
    const Shape& shape = root_.shape;
    const auto fits = [&](const View& view) {
      return shape.size() * static_cast<Index>(size_of(graph_[view.value].dtype)) <=
                 straight_bytes &&
             (is_dense(shape, view.strides) || stands_still(shape, view.strides));
    };
    return std::ranges::all_of(body_.reads, fits) && std::ranges::all_of(body_.writes, fits);
  }

  int take_register() {
    if (free_.empty()) return result_ + 1 + body_.registers++;
    const int number = free_.back();
    free_.pop_back();
    return number;
  }

  void compute(int term) {
    if (std::exchange(states_[term].is_done, true)) return;
    ElementFunction own = function(term);
    std::array<int, 3> operands = terms_[term].operands;
    for (int side = 0; side < 2 && can_be_chained(own); ++side) {
      const int inner = operands[side];
      if (!terms_[inner].computed || terms_[inner].stored || states_[inner].is_done ||
          states_[inner].readers > 1 || !can_be_chained(function(inner))) {
        continue;
      }
      own = {Action::chained, own.from, own.to, function(inner).code, own.code, side == 1};
      operands = {terms_[inner].operands[0], terms_[inner].operands[1], operands[1 - side]};
    }
    for (const int operand : operands) {
      if (operand >= 0) compute(operand);
    }
    if (states_[term].operand < 0) states_[term].operand = take_register();
    emit(own, states_[term].operand, operands);
  }

  void emit(const ElementFunction& applied, int y, const std::array<int, 3>& operands) {
    Body::Step step{applied, 0, y, {y, y, y}};
    std::vector<int> spent;
    for (int i = 0; i < 3 && operands[i] >= 0; ++i) {
      State& state = states_[operands[i]];
      step.x[i] = state.operand;
      if (--state.readers == 0 && state.operand > result_) spent.push_back(state.operand);
      if (!state.is_repeated) continue;
      if (applied.takes_repeats()) {
        step.repeated |= 1U << i;
      } else {
        step.x[i] = spent.emplace_back(take_register());
        const DType dtype = graph_[terms_[operands[i]].view.value].dtype;
        body_.steps.push_back({copy_function(dtype), 1, step.x[i], {state.operand, y, y}});
      }
    }
    body_.steps.push_back(step);
    free_.insert(free_.end(), spent.begin(), spent.end());
  }

  const Graph& graph_;
  const Node& root_;
  const std::vector<Loop::Term>& terms_;
  std::vector<State> states_;
  Body body_;
  int result_;  // the last operand before the registers
  std::vector<int> free_;
};

}  // namespace

Body lower(const Graph& graph, const Loop& loop) { return Lowering(graph, loop).run(); }

}  // namespace autodiff::compiler
