// Programs that need second derivatives or forward mode.
// peers/programs.py has the same ones in PyTorch and JAX.

#include "program.hpp"
#include "shared.hpp"

namespace bench {
namespace {

// The Hessian of a tanh network's loss times a direction, in all three weights.
std::unique_ptr<Program> hvp() {
  return mlp_program([](const Var& x, const Var& y, const Var& u, const Var& v, const Var& w) {
    const auto loss = mlp_loss(x, y, [](const Var& z) { return ad::tanh(z); });
    return ad::hvp(loss, {u, v, w}, {u, v, w});
  });
}

// The weights' gradient of the residual of u'' + sin x = 0, at 256 points.
std::unique_ptr<Program> pinn() {
  const auto run = [](const Var& x, const Var& w1, const Var& w2, const Var& w3, const Var& w4) {
    return ad::grad([&](const Var& a, const Var& b, const Var& c, const Var& d) {
      const auto u = [&](const Var& t) {
        const Var hidden = ad::tanh(ad::affine(ad::tanh(ad::affine(t, a)), b));
        return ad::sum(ad::affine(ad::tanh(ad::affine(hidden, c)), d));
      };
      const Var bend = ad::grad([&](const Var& t) { return ad::sum(ad::grad(u)(t)); })(x);
      return ad::mean(ad::pow(bend + ad::sin(x), 2));
    })(w1, w2, w3, w4);
  };
  return program(run, data({256, 1}, 0, 3), data({32, 1}, 1, 1), data({32, 32}, 2, 0.3),
                 data({32, 32}, 3, 0.3), data({1, 32}, 4, 0.3));
}

// The whole Hessian of Rosenbrock's function in 100 variables.
std::unique_ptr<Program> newton() { return program(ad::hessian(valley), data({100}, 0, 1)); }

// The Jacobian of a damped wave at 20,000 times, in its 4 parameters.
std::unique_ptr<Program> tall_jacobian() {
  const auto run = [](const Var& p, const Var& t) {
    return ad::jacobian(
        [&](const Var& q) { return q[0] * ad::exp(-q[1] * t) * ad::sin(q[2] * t + q[3]); })(p);
  };
  return program(run, data({4}, 0, 0.5) + 1, data({20000}, 1, 2) + 2);
}

}  // namespace

std::vector<NamedProgram> derivative_programs() {
  return {{"hvp", hvp}, {"pinn", pinn}, {"newton", newton}, {"tall_jacobian", tall_jacobian}};
}

}  // namespace bench
