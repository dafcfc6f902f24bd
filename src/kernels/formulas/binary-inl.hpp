// The functions of two real operands, as formula.hpp describes, and their gradients. `beats` says
// whether its first operand displaces the second as a maximum.

template <Arithmetic Op, class V>
AUTODIFF_FORMULA V combined(V a, V b) {
  if constexpr (Op == Arithmetic::add) return a + b;
  if constexpr (Op == Arithmetic::sub) return a - b;
  if constexpr (Op == Arithmetic::mul) return a * b;
  if constexpr (Op == Arithmetic::div) return a / b;
  if constexpr (Op == Arithmetic::maximum) return select(beats(b, a), b, a);
  if constexpr (Op == Arithmetic::minimum) return select(beats(-b, -a), b, a);
}

template <Partial Of, class V>
AUTODIFF_FORMULA V gradient(V dy, V a, [[maybe_unused]] V b) {
  if constexpr (Of == Partial::square) return dy * a * 2;
  if constexpr (Of == Partial::divisor) return -(dy / b) * (a / b);  // b squared could overflow
  if constexpr (Of == Partial::maximum_a) return select(beats(b, a), V(0), dy);
  if constexpr (Of == Partial::maximum_b) return select(beats(b, a), dy, V(0));
  if constexpr (Of == Partial::minimum_a) return select(beats(-b, -a), V(0), dy);
  if constexpr (Of == Partial::minimum_b) return select(beats(-b, -a), dy, V(0));
}
