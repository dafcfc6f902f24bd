// Every activation, as formula.hpp describes. Each has a `name`, a `value(x)` and a `slope(x)`; one
// that declares `slope_from_output` has `slope(y)` instead, and the tape then keeps y and not x.

#include "kernels/formulas/elementary-inl.hpp"
#include "kernels/formulas/piecewise-inl.hpp"
#include "kernels/formulas/smooth-inl.hpp"

using Activations =
    FormulaList<Abs, Clamp, ClippedLinear, Cos, Dish, DSigmoid, DTanh, Erf, Exp, Gelu, GeluApprox,
                HardSigmoid, HardSwish, HardSwishMobilenet, HardTanh, Log, Mish, Pow, Relu, ReluK,
                SechSq, Sigmoid, SigmoidKeepingInput, Sin, Softplus, Sqrt, Swish, Tanh,
                TanhKeepingInput>;
