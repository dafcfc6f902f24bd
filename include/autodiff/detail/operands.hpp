#pragma once

// Which types the arithmetic operators take, and which they give.

#include <concepts>
#include <type_traits>

#include "autodiff/tape/var.hpp"

namespace autodiff::detail {

struct OperandAccess;

template <class T>
concept Array = std::same_as<T, Var> || std::same_as<T, Tensor> || std::same_as<T, Ragged>;

template <class T>
concept Number = std::is_arithmetic_v<T>;

// A Parameter gets as far as Operand, whose refusal says what to write instead.
template <class T>
concept OperandType = Array<T> || Number<T> || std::same_as<T, Parameter>;

template <class A, class B>
concept Operands = OperandType<A> && OperandType<B> && !(Number<A> && Number<B>);

template <class T>
concept TensorOrNumber = std::same_as<T, Tensor> || Number<T>;

template <class A, class B>
auto operator_result(Var result) {
  if constexpr (TensorOrNumber<A> && TensorOrNumber<B>) {
    return as_tensor(result);
  } else {
    return result;
  }
}

}  // namespace autodiff::detail
