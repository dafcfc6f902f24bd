#pragma once

// Tensors as xtensor expressions and back, on the host. Link autodiff::xtensor to use it.

#include <memory>
#include <utility>

#include "autodiff/core/create.hpp"
#include "autodiff/detail/xtensor_adapt.hpp"

namespace autodiff {

/// A read-only view of a tensor that holds T, which keeps the elements alive.
template <Element T>
auto xview(const Tensor& tensor) {
  return xt::adapt_smart_ptr(tensor.values<T>().data(), detail::xtensor_shape(tensor),
                             std::make_shared<Tensor>(tensor));
}

/// A writable view, open while this object lives, as a `Writer` is: `*XWriter<float>(t) += 1`.
/// Assigning an expression of another shape does not reshape the tensor.
template <Element T>
class XWriter {
 public:
  /// Opens a host tensor that holds T.
  explicit XWriter(Tensor& tensor)
      : writer_(tensor.write<T>()), view_(detail::adapt_elements(writer_.data(), tensor)) {}

  /// `operator*` and `operator->` give the xtensor expression.
  auto& operator*() { return view_; }
  auto* operator->() { return &view_; }

 private:
  Writer<T> writer_;
  decltype(detail::adapt_elements<T>(nullptr, Tensor())) view_;
};

/// Evaluates any expression into a new tensor.
template <class Expression>
requires Element<typename Expression::value_type> Tensor
from_xtensor(const xt::xexpression<Expression>& expression) {
  using T = typename Expression::value_type;
  Tensor result = empty(detail::shape_of(expression.derived_cast()), dtype_of<T>);
  if (result.size() > 0) xt::noalias(*XWriter<T>(result)) = expression.derived_cast();
  return result;
}

/// A tensor on a container's elements. The container must outlive it, and not be resized.
template <detail::RowMajorContainer Container>
Tensor borrow_xtensor(Container& container) {
  return Tensor::borrow(container.data(), detail::shape_of(container),
                        dtype_of<typename Container::value_type>);
}

/// A tensor that takes a container over: `adopt_xtensor(std::move(array))`.
template <detail::RowMajorContainer Container>
Tensor adopt_xtensor(Container container) {
  const auto owner = std::make_shared<Container>(std::move(container));
  return Tensor::borrow(owner->data(), detail::shape_of(*owner),
                        dtype_of<typename Container::value_type>, owner);
}

}  // namespace autodiff
