// Each op's gradient is checked alone elsewhere. These graphs check how the tape joins them: values
// used many times or never, one value as several inputs, constants, frozen and shared parameters,
// and sparse gradients that meet dense ones.

#include "autodiff/autodiff.hpp"
#include "autodiff/testing/catch2.hpp"
#include "core/observer.hpp"
#include "support/catch.hpp"
#include "support/compiled.hpp"
#include "support/effort.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

constexpr int graph_count = repeats(500, 25);

/// A draw that `compile` does not see, as it is the same at every call.
Index choose(Rng& rng, Index count) {
  const Observer::Scope unobserved(nullptr);
  return rng.below(count);
}

/// Every value in a graph is a ragged batch of one shape, so that any op may take any of them.
class RandomGraph {
 public:
  /// `error` makes one op's slope wrong by that share.
  explicit RandomGraph(std::uint64_t seed, double error = 0) : rng_(seed), error_(error) {
    std::vector<Index> lengths(1 + rng_.below(3));
    for (Index& length : lengths) length = rng_.below(3);
    ++lengths[rng_.below(std::ssize(lengths))];
    layout_ = Layout(lengths);
    width_ = 1 + rng_.below(3);
    Draw draw(seed);
    for (int i = 0; i < 2; ++i)
      inputs_.emplace_back(Ragged(draw({layout_.rows(), width_}), layout_));
    constant_ = draw({layout_.rows(), width_});
    ids_ = draw.indices({layout_.rows(), 2}, width_);
    for (const Shape& shape : {Shape{width_, width_}, Shape{width_}, Shape{width_, 2, 3 * width_},
                               Shape{width_, 2}, Shape{4 * width_, width_}, Shape{4 * width_}}) {
      parameters_.emplace_back(draw(shape, 0.6), "parameter " + to_string(shape));
      parameters_.back().freeze(rng_.below(5) == 0);
    }
    recomputed_ = recompute([weight = parameters_[0]](const Var& x) {
      return dropout(tanh(affine(x, x.tape().parameter(weight))), 0.2);
    });
    recomputed_.initialize({.dtype = DType::f64, .input_width = width_});
  }

  GradientReport check(const GradientCheckOptions& options = {.max_elements = 16,
                                                              .directions = 2}) {
    const auto function = [&](Tape& tape, std::span<const Var> inputs) {
      return build(tape, inputs);
    };
    return check_gradients(function, inputs_, parameters_, options);
  }

  /// Compares values and gradients over several calls. Says whether the graph was replayed.
  bool check_compiled() {
    const auto plain = [&](const Var& a, const Var& b) {
      return build(a.tape(), std::array{a, b});
    };
    const auto compiled = compile(plain);
    const auto results = [&](const auto& function, int call) {
      Tape tape(Mode::train, Rng(call));
      const Var a = tape.variable(inputs_[0] + 0.25 * call), b = tape.variable(inputs_[1]);
      std::vector<Tensor> found;
      Var loss = sum(a);
      for (const Var& y : function(a, b)) {
        if (std::ssize(found) != call) loss = loss + sum(sin(y));  // one result goes unused
        found.push_back(y.value());
      }
      Gradients gradients;
      tape.backward(loss, {.into = &gradients});
      found.insert(found.end(), {tape.grad(a), tape.grad(b)});
      for (const Parameter& parameter : parameters_) found.push_back(gradients.grad(parameter));
      return found;
    };
    for (int call = 2; call < 4; ++call) {
      const std::vector<Tensor> got = results(compiled, call), want = results(plain, call);
      CAPTURE(call, ops_used, compiled.explain());
      for (std::size_t i = 0; i < want.size(); ++i) CHECK(distance(got[i], want[i]) < 1e-9);
      parameters_[0].assign(0.9 * parameters_[0].value());
    }
    return is_replayed(compiled);
  }

  /// Lets a step be a derivative of an op, or of such a derivative, up to this depth.
  int nesting = 0;

  std::vector<int> ops_used;

 private:
  std::vector<Var> build(Tape& tape, std::span<const Var> inputs) {
    Rng rng = rng_;
    std::vector<Var> pool{inputs[0], inputs[1], tape.input(Ragged(constant_, layout_))};
    // The later of two draws, so that graphs grow deep as well as wide.
    const auto pick = [&] {
      const Index first = choose(rng, std::ssize(pool));
      return pool[std::max(first, choose(rng, std::ssize(pool)))];
    };
    ops_used.clear();
    for (Index count = 3 + choose(rng, 12); count > 0; --count) {
      const Var a = pick(), b = pick(), c = pick();
      pool.push_back(step(rng, nesting, a, b, c));
    }
    return {pool.back(), pick(), sum(pick()) + mean(inputs[0])};
  }

  // A transform's function moves one operand, and captures the others and the parameters.
  Var step(Rng& rng, int depth, const Var& a, const Var& b, const Var& c) {
    const auto inner = [&](const Var& x) { return step(rng, depth - 1, x, x * b / 2, c); };
    const auto energy = [&](const Var& x) { return sum(sin(inner(x))); };
    const auto bounded = [](const Var& x) { return sin(x / 4); };
    switch (depth > 0 ? choose(rng, 10) : 9) {
      case 0: return bounded(grad(energy)(a));
      case 1: return bounded(jvp(inner, a, b).second);
      case 2: return bounded(vjp(inner, a, c).second);
      case 3: return bounded(hvp(energy, a, b));
      case 4: return bounded(sum(jacobian(inner, Sweep::forward)(a), {2, 3})).with_layout(layout_);
      default: break;
    }
    ops_used.push_back(static_cast<int>(choose(rng, op_count)));
    return run_op(ops_used.back(), a.tape(), a, b, c).with_layout(layout_);
  }

  static constexpr int op_count = 34;

  // Values must stay moderate, or finite differences would lose their digits.
  Var run_op(int op, Tape& tape, const Var& a, const Var& b, const Var& c) const {
    const auto p = [&](int i) { return tape.parameter(parameters_[i]); };
    const auto spread = [&](const Var& x) { return repeat_over_sequences(x, layout_); };
    const Index rows = layout_.rows();
    const Tensor labels = slice(ids_, {.axis = 1, .stop = 1}).value().reshape({rows});
    switch (op) {
      case 0: return a + b;
      case 1: return a - 0.5 * b + p(1);
      case 2: return tanh(a * b);
      case 3: return a / (1 + b * b);
      case 4: return maximum(a, b);
      case 5: return where(greater(constant_, 0), a, b);
      case 6: return mish(a) + error_ * (a - detach(a));
      case 7: return relu(a + 0.123) - gelu(b);
      case 8: return log(1 + exp(sin(a))) * sigmoid(b);
      case 9: return sqrt(1 + pow(a, 2));
      case 10: return affine(a, p(0), p(1));
      case 11: return tanh(matmul(matmul(a, transpose(b)), c) / 4);
      case 12: return gemm(a, p(0) * p(0));
      case 13: return gather_add(p(0), ids_) + a;
      case 14: return scatter_add(a, zeros({rows}, DType::i64), b) / 2;
      case 15: return take(a, full({rows}, static_cast<double>(rows - 1), DType::i64));
      case 16: return window_maxout(a, p(2), p(3), 1);
      case 17: return mean(reshape(seq2col(a, 1), {rows, 3, width_}), 1);
      case 18: return maxout(stack({a, b + 0.321, c - 0.213}, 2));
      case 19: return layer_norm(a, p(1), p(1), 0.1);
      case 20: return softmax(a, {.axis = 0}) + log_softmax(b);
      case 21: return a - logsumexp(b, {.keepdims = true});
      case 22: return a * softmax_sequences(b);
      case 23: return spread(reduce_mean(a) - reduce_sum(b) / 3);
      case 24: return split(concat({a, b, a}, 1), 3, 1)[2];
      case 25: return slice(a, {.step = -1});
      case 26: return reshape(transpose(a), a.shape());
      case 27: return unpad_ragged(pad(a, 2), layout_);
      case 28: return dropout(a, 0.3);
      case 29: return attention(a, b, c, {.causal = true});
      case 30: {
        const std::array weights{CellWeights<Var>{p(4), p(4), p(5), p(5)}};
        const RecurrentOutput output = recurrent(Cell::lstm, a, weights);
        return output.y + mean(output.state.c);
      }
      case 31: return a + cross_entropy(b, labels) - tanh(mse(c, b));
      case 32: return a - mean(crf_nll(b, p(0), p(1), p(1), labels)) / 4;
      default: return recomputed_(a);
    }
  }

  Rng rng_;
  double error_;
  Layout layout_;
  Index width_ = 0;
  std::vector<Var> inputs_;
  Tensor constant_, ids_;
  std::vector<Parameter> parameters_;
  Model recomputed_;
};

}  // namespace

TEST_CASE("random graphs of ops have the right gradients") {
  for (int seed = 0; seed < graph_count; ++seed) {
    RandomGraph graph(seed);
    const GradientReport report = graph.check();
    CAPTURE(seed, graph.ops_used);
    CHECK_THAT(report, GradientsAgree());
  }
}

TEST_CASE("random graphs that mix the transforms have the right derivatives") {
  for (int seed = 0; seed < graph_count / 5; ++seed) {
    RandomGraph graph(seed);
    graph.nesting = seed % 3;
    const GradientReport report =
        graph.check({.max_elements = 1, .directions = 1, .order = graph.nesting == 2 ? 1 : 2});
    CAPTURE(seed, graph.ops_used);
    CHECK_THAT(report, GradientsAgree());
    CHECK(report.rules_checked);
  }
}

TEST_CASE("random graphs give the same when compiled, on each instruction set") {
  const RuntimeGuard guard;
  const std::vector<std::string> sets = instruction_sets();
  int replayed = 0;
  for (int seed = 0; seed < graph_count; ++seed) {
    set_instruction_set(sets[seed % sets.size()]);
    RandomGraph graph(seed);
    graph.nesting = seed % 5 == 0 ? 1 : 0;
    CAPTURE(seed);
    replayed += graph.check_compiled() ? 1 : 0;
  }
  CHECK(replayed > graph_count / 2);  // those with recompute are not
}

TEST_CASE("random graphs find one op whose slope is 0.1% off") {
  int seed = 0;
  while (seed < graph_count && RandomGraph(seed, 0.001).check().ok()) ++seed;
  CHECK(seed < graph_count);
}

}  // namespace autodiff::test
