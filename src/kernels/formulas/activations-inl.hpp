// Every activation, as formula.hpp describes. Each has a `name`, a `value(x)` and a `slope(x)`; one
// that declares `slope_from_output` has `slope(y)` instead, and the tape then keeps y and not x.

#include "kernels/formulas/elementary-inl.hpp"
#include "kernels/formulas/piecewise-inl.hpp"
#include "kernels/formulas/smooth-inl.hpp"

using Activations =
    FormulaList<Abs, Clamp, ClippedLinear, Cos, Dish, DSigmoid, DTanh, Elu, Erf, Exp, Gelu,
                GeluApprox, HardGate, LeakyRelu, Log, LogSigmoid, Mish, Monomial<2>, Monomial<3>,
                Monomial<4>, Pow, Relu, SechSq, Sigmoid, SigmoidKeepingInput, Sin, SmallPow,
                Softplus, Sqrt, Swish, Tanh, TanhKeepingInput>;
