#pragma once

// Elementwise arithmetic and logic. Shapes broadcast as in NumPy. Bool takes the other operand's
// dtype, an integer takes a real one, and two integer types give int64. float32 and float64 do not
// mix, nor do uint64 and a signed type: `cast` one of them.

#include <concepts>

#include "autodiff/core/into.hpp"
#include "autodiff/detail/operands.hpp"
#include "autodiff/tape/var.hpp"

namespace autodiff {

/// An argument that may be a Var, a Tensor, a Ragged or a plain number. A number takes the dtype of
/// the other operand, but a fraction beside bool or integers gives float32. An integer dtype must
/// hold a whole one. Only for use as a parameter.
class Operand {
 public:
  Operand(const Var& var) : var_(&var) {}
  Operand(const Tensor& tensor) : constant_(tensor), var_(&constant_) {}
  Operand(const Ragged& batch) : constant_(batch), var_(&constant_) {}
  template <detail::Number T>
  Operand(T number)
      : number_(static_cast<long double>(number)),
        written_(std::same_as<T, bool> ? DType::boolean
                 : std::integral<T>    ? DType::i64
                                       : DType::f32) {}
  template <std::same_as<Parameter> P>
  Operand(const P&) = delete;  // a parameter enters as tape.parameter(p)

  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;

 private:
  friend struct detail::OperandAccess;

  mutable Var constant_;
  const Var* var_ = nullptr;    // null for a number
  long double number_ = 0;      // wide enough for every 64-bit integer
  DType written_ = DType::f32;  // the number's kind
};

/// a + b, a - b and a * b: `add`, `sub` and `mul` wrap around on integers. Two bools give int64.
Var add(const Operand& a, const Operand& b);
Var sub(const Operand& a, const Operand& b);
Var mul(const Operand& a, const Operand& b);

/// a / b. Integers give float32.
Var div(const Operand& a, const Operand& b);

/// The larger (`maximum`) or smaller (`minimum`) of each pair. NaN propagates. On a tie, `a` takes
/// the whole gradient.
Var maximum(const Operand& a, const Operand& b);
Var minimum(const Operand& a, const Operand& b);

/// `equal`, `not_equal`, `less`, `less_equal`, `greater` and `greater_equal` compare any dtype, and
/// give bool. With a NaN, only `not_equal` is true.
Var equal(const Operand& a, const Operand& b);
Var not_equal(const Operand& a, const Operand& b);
Var less(const Operand& a, const Operand& b);
Var less_equal(const Operand& a, const Operand& b);
Var greater(const Operand& a, const Operand& b);
Var greater_equal(const Operand& a, const Operand& b);

/// `logical_and`, `logical_or` and `logical_not` take bool and give bool.
Var logical_and(const Var& a, const Var& b);
Var logical_or(const Var& a, const Var& b);
Var logical_not(const Var& x);

/// `a` where the bool `condition` holds and `b` elsewhere. Two numbers give int64,
/// or float32 if either is written as a real.
Var where(const Var& condition, const Operand& a, const Operand& b);

/// The kernels of the arithmetic ops, in `Ops`. Gradients are summed back to each operand's shape.
struct ArithmeticOps {
  static Tensor add(const Tensor& a, const Tensor& b);
  static Tensor sub(const Tensor& a, const Tensor& b);
  static Tensor mul(const Tensor& a, const Tensor& b);
  static Tensor div(const Tensor& a, const Tensor& b);
  static Tensor maximum(const Tensor& a, const Tensor& b);
  static Tensor minimum(const Tensor& a, const Tensor& b);
  static Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);

  static void backprop_add(const Tensor& dy, const Shape& a, const Shape& b, Into da, Into db);
  static void backprop_sub(const Tensor& dy, const Shape& a, const Shape& b, Into da, Into db);
  static void backprop_mul(const Tensor& dy, const Tensor& a, const Tensor& b, Into da, Into db);
  static void backprop_div(const Tensor& dy, const Tensor& a, const Tensor& b, Into da, Into db);
  static void backprop_maximum(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                               Into db);
  static void backprop_minimum(const Tensor& dy, const Tensor& a, const Tensor& b, Into da,
                               Into db);
  static void backprop_where(const Tensor& dy, const Tensor& condition, const Shape& a,
                             const Shape& b, Into da, Into db);
};

#define AUTODIFF_OPERATOR(symbol, function)               \
  template <class A, class B>                             \
  requires detail::Operands<A, B>                         \
  auto operator symbol(const A& a, const B& b) {          \
    return detail::operator_result<A, B>(function(a, b)); \
  }
/// The op of that symbol. It gives a Tensor if the operands are tensors and numbers, and otherwise
/// a Var. There is no == or !=, which containers and test frameworks expect to give one bool.
AUTODIFF_OPERATOR(+, add)
AUTODIFF_OPERATOR(-, sub)
AUTODIFF_OPERATOR(*, mul)
AUTODIFF_OPERATOR(/, div)
AUTODIFF_OPERATOR(<, less)
AUTODIFF_OPERATOR(<=, less_equal)
AUTODIFF_OPERATOR(>, greater)
AUTODIFF_OPERATOR(>=, greater_equal)
#undef AUTODIFF_OPERATOR

/// a * -1.
template <detail::Array A>
auto operator-(const A& a) {
  return a * -1;
}

/// `operator+=`, `operator-=`, `operator*=` and `operator/=` make the Var refer to the result. The
/// elements that it had are not changed.
inline Var& operator+=(Var& a, const Operand& b) { return a = add(a, b); }
inline Var& operator-=(Var& a, const Operand& b) { return a = sub(a, b); }
inline Var& operator*=(Var& a, const Operand& b) { return a = mul(a, b); }
inline Var& operator/=(Var& a, const Operand& b) { return a = div(a, b); }

/// `operator+=`, `operator-=`, `operator*=` and `operator/=` do the same for a Tensor: other
/// handles keep the old elements. They throw StateError if b is tracked, as its gradient would be
/// lost.
inline Tensor& operator+=(Tensor& a, const Operand& b) { return a = add(a, b); }
inline Tensor& operator-=(Tensor& a, const Operand& b) { return a = sub(a, b); }
inline Tensor& operator*=(Tensor& a, const Operand& b) { return a = mul(a, b); }
inline Tensor& operator/=(Tensor& a, const Operand& b) { return a = div(a, b); }

}  // namespace autodiff
