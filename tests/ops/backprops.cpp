// The backprops in `Ops` that the tape does not itself go through, against the tape's gradients,
// which the suite checks by finite differences.

#include "autodiff/autodiff.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using In = const Tensor&;

/// Of a function of a and b, which it may leave out.
void check(const char* name, const Tensor& a, const Tensor& b,
           const std::function<Var(const Var&, const Var&)>& function,
           const std::function<void(In dy, Into da, Into db)>& backprop) {
  INFO(name);
  Tape tape;
  const Var left = tape.variable(a), right = tape.variable(b);
  const Var y = function(left, right);
  const Tensor dy = Draw(5)(y.shape());
  tape.backward(y, dy);
  Tensor da = ones_like(a), db = ones_like(b);
  backprop(dy, add_to(da), add_to(db));
  CHECK(distance(da - 1, tape.grad(left)) < 1e-12);
  CHECK(distance(db - 1, tape.grad(right)) < 1e-12);
}

}  // namespace

TEST_CASE("the backprops of one operand give the tape's gradients") {
  const Tensor x = tensor({{0.3, 0.9, 0.6}, {0.2, 0.45, 0.7}});
  const auto of_x = [&](const char* name, auto function, auto backprop) {
    check(
        name, x, x, [&](const Var& a, const Var&) { return function(a); },
        [&](In dy, Into dx, Into) { backprop(dy, dx); });
  };
  struct Plain {
    const char* name;
    Var (*function)(const Var&);
    void (*backprop)(In, In, Into);
    bool takes_output = false;
  };
  for (const Plain& op : std::vector<Plain>{{"exp", exp, Ops::backprop_exp, true},
                                            {"sqrt", sqrt, Ops::backprop_sqrt, true},
                                            {"log", log, Ops::backprop_log},
                                            {"sin", sin, Ops::backprop_sin},
                                            {"cos", cos, Ops::backprop_cos},
                                            {"abs", abs, Ops::backprop_abs},
                                            {"erf", erf, Ops::backprop_erf},
                                            {"sechsq", sechsq, Ops::backprop_sechsq},
                                            {"dtanh", dtanh, Ops::backprop_dtanh},
                                            {"dsigmoid", dsigmoid, Ops::backprop_dsigmoid}}) {
    of_x(op.name, op.function, [&](In dy, Into dx) {
      op.backprop(dy, op.takes_output ? op.function(x).value() : x, dx);
    });
  }
  of_x(
      "pow", [](const Var& a) { return pow(a, 2.5); },
      [&](In dy, Into dx) { Ops::backprop_pow(dy, x, 2.5, dx); });
  of_x(
      "clamp", [](const Var& a) { return clamp(a, 0.25, 0.65); },
      [&](In dy, Into dx) { Ops::backprop_clamp(dy, x, 0.25, 0.65, dx); });
  of_x(
      "sum", [](const Var& a) { return sum(a, 1); },
      [&](In dy, Into dx) { Ops::backprop_sum(dy, x.shape(), 1, dx); });
  of_x(
      "mean", [](const Var& a) { return mean(a, 0); },
      [&](In dy, Into dx) { Ops::backprop_mean(dy, x.shape(), 0, dx); });
  const SliceOptions part{.axis = 1, .step = -2};
  of_x(
      "slice", [&](const Var& a) { return slice(a, part); },
      [&](In dy, Into dx) { Ops::backprop_slice(dy, x.shape(), part, dx); });
  of_x(
      "tile", [](const Var& a) { return tile(a, 3); },
      [&](In dy, Into dx) { Ops::backprop_tile(dy, x.shape(), 3, dx); });
}

TEST_CASE("the backprops of two operands give the tape's gradients") {
  const Tensor a = tensor({{0.3, 0.9, 0.6}, {0.2, 0.45, 0.7}}), row = tensor({0.25, 0.5, 0.8});
  const Tensor b = 1.05 - a, condition = a > 0.5;
  check("add", a, row, std::plus(),
        [&](In dy, Into da, Into db) { Ops::backprop_add(dy, a.shape(), row.shape(), da, db); });
  check("mul", a, row, std::multiplies(),
        [&](In dy, Into da, Into db) { Ops::backprop_mul(dy, a, row, da, db); });
  check("div", a, row, std::divides(),
        [&](In dy, Into da, Into db) { Ops::backprop_div(dy, a, row, da, db); });
  check(
      "maximum", a, row, [](const Var& p, const Var& q) { return maximum(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_maximum(dy, a, row, da, db); });
  check(
      "minimum", a, row, [](const Var& p, const Var& q) { return minimum(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_minimum(dy, a, row, da, db); });
  check(
      "where", a, row, [&](const Var& p, const Var& q) { return where(condition, p, q); },
      [&](In dy, Into da, Into db) {
        Ops::backprop_where(dy, condition, a.shape(), row.shape(), da, db);
      });
  check(
      "mse", a, b, [](const Var& p, const Var& q) { return mse(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_mse(dy, a, b, {}, da, db); });
  check(
      "logloss", a, b, [](const Var& p, const Var& q) { return logloss(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_logloss(dy, a, b, da, db); });
  check(
      "bce_with_logits", a, b, [](const Var& p, const Var& q) { return bce_with_logits(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_bce_with_logits(dy, a, b, {}, da, db); });
  check(
      "cosine_similarity", a, b, [](const Var& p, const Var& q) { return cosine_similarity(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_cosine_similarity(dy, a, b, da, db); });
  check(
      "cosine_distance", a, b, [](const Var& p, const Var& q) { return cosine_distance(p, q); },
      [&](In dy, Into da, Into db) { Ops::backprop_cosine_distance(dy, a, b, {}, da, db); });
}

}  // namespace autodiff::test
