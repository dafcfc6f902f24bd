// Sizes at which kernels change their plan: longer than a warp, a block or a piece of a sum.

#include "cuda/like_host.hpp"

namespace autodiff::test {
namespace {

using Vars = std::span<const Var>;

/// Compares the value of a function, and the gradients of its real inputs.
void check_op(const std::vector<Var>& inputs, const std::function<Var(Vars)>& function,
              double tolerance = 1e-11) {
  check_like_host(
      [&](Device device) {
        Tape tape(Mode::train, Rng(3));
        std::vector<Var> vars;
        for (const Var& input : inputs) {
          const Var moved = Var(input.value().to(device)).with_layout(input.layout());
          vars.push_back(is_real(input.dtype()) ? tape.variable(moved) : tape.input(moved));
        }
        const Var y = function(vars);
        std::vector<Tensor> results{y.value()};
        if (!y.tracked()) return results;
        tape.backward(sum(y * Draw(5)(y.shape()).to(y.dtype()).to(device)));
        for (const Var& var : vars) {
          if (var.tracked()) results.push_back(tape.grad(var));
        }
        return results;
      },
      tolerance);
}

Ragged ragged(Draw& draw, const Layout& layout, Index width) {
  return {draw({layout.rows(), width}), layout};
}

}  // namespace

TEST_CASE("long rows and long columns") {
  Draw draw;
  for (const Shape& shape : {Shape{2, 2100}, Shape{1, 20'000}, Shape{1100, 35}}) {
    CAPTURE(shape);
    const Tensor x = draw(shape);
    for (const int axis : {0, 1}) {
      if (shape[1] > 10'000 && axis == 0) continue;
      CAPTURE(axis);
      check_op({x}, [&](Vars in) { return sum(in[0], {axis}); });
      check_op({x}, [&](Vars in) { return min(in[0], {axis}); });
      check_op({x}, [&](Vars in) { return log_softmax(in[0], {.axis = axis}); });
    }
    check_op({x, draw({shape[1]}), draw({shape[1]})},
             [](Vars in) { return layer_norm(in[0], in[1], in[2]); });
    check_op({x, draw.indices({shape[0]}, shape[1])},
             [](Vars in) { return cross_entropy(in[0], in[1], {.label_smoothing = 0.1}); });
    check_op({x, draw(shape)}, [](Vars in) { return cosine_distance(in[0], in[1]); });
    check_op({x, draw(shape)}, [](Vars in) { return mse(in[0], in[1]); });
  }
}

TEST_CASE("the first of equal maxima wins, and the first NaN, whichever thread holds it") {
  Tensor x = zeros({3, 2500}, DType::f64);
  {
    const auto cells = x.write<double>();
    for (const Index at : {2499, 700, 45}) cells[at] = 1;
    for (const Index at : {2400, 333}) cells[2500 + at] = nan;
  }
  const Tensor there = x.to(tested_device());
  CHECK(values(argmax(there).value()) == Values{45, 333, 0});
  CHECK(values(argmax(transpose(there), 0).value()) == Values{45, 333, 0});
}

TEST_CASE("sums over axes that lie apart, and stacks that broadcast in the middle") {
  Draw draw;
  const Tensor x = draw({3, 40, 2, 37});
  check_op({x}, [](Vars in) { return sum(in[0], {0, 2}); });
  check_op({x}, [](Vars in) { return mean(in[0], {1, 3}); });
  check_op({draw({2, 1, 3, 4, 5}), draw({4, 1, 5, 2})},
           [](Vars in) { return matmul(in[0], in[1]); });
}

TEST_CASE("long and wide sequences") {
  Draw draw;
  for (const Index width : {1, 70}) {
    const Ragged x = ragged(draw, {300, 1, 33}, width);
    check_op({x}, [](Vars in) { return reduce_mean(in[0]); });
    check_op({x}, [](Vars in) { return reduce_max(in[0]); });
    check_op({x}, [](Vars in) { return softmax_sequences(in[0]); });
    check_op({x}, [](Vars in) { return seq2col(add_positions(in[0]), 2); });
  }
  for (const bool causal : {false, true}) {
    const Layout keys{70, 3, 0, 2};
    check_op(
        {ragged(draw, {40, 5, 2, 0}, 6), ragged(draw, keys, 6), ragged(draw, keys, 280)},
        [&](Vars in) { return attention(in[0], in[1], in[2], {.heads = 2, .causal = causal}); });
  }
}

TEST_CASE("a CRF with more tags than a warp has lanes") {
  Draw draw;
  const Layout layout{9, 0, 1, 30};
  const Tensor tags = draw.indices({layout.rows()}, 60) - 20;  // a third unlabelled
  const std::vector<Var> inputs{ragged(draw, layout, 40), draw({40, 40}), draw({40}), draw({40}),
                                tags};
  check_op(inputs, [](Vars in) { return crf_nll(in[0], in[1], in[2], in[3], in[4]); });
  check_op(
      inputs, [](Vars in) { return crf_viterbi(in[0], in[1], in[2], in[3]).tags; }, 0);
}

TEST_CASE("dropout masks and scattered sums have the host's bits") {
  Draw draw;
  const Tensor rows = draw({900, 37}).to(DType::f32);
  check_op(
      {rows}, [](Vars in) { return dropout(in[0], 0.3); }, 0);
  for (const Index table_rows : {1, 7, 500}) {
    check_op(
        {draw({table_rows, 37}).to(DType::f32), draw.indices({900}, table_rows), rows},
        [](Vars in) { return scatter_add(in[0], in[1], in[2]); }, 0);
  }
}

}  // namespace autodiff::test
