#pragma once

// Shapes and elements, between a Tensor and xtensor.

#include <cstddef>
#include <utility>
#include <vector>

#include "autodiff/core/tensor.hpp"
#include "autodiff/detail/xtensor_headers.hpp"

namespace autodiff::detail {

inline std::vector<std::size_t> xtensor_shape(const Tensor& tensor) {
  return {tensor.shape().begin(), tensor.shape().end()};
}

template <class Expression>
Shape shape_of(const Expression& expression) {
  const auto& sizes = expression.shape();
  return Shape(std::vector<Index>(sizes.begin(), sizes.end()));
}

template <class T>
auto adapt_elements(T* data, const Tensor& tensor) {
  return xt::adapt(std::move(data), static_cast<std::size_t>(tensor.size()), xt::no_ownership(),
                   xtensor_shape(tensor));
}

/// An xt::xarray, xt::xtensor or adaptor whose elements lie as a Tensor's do.
template <class Container>
concept RowMajorContainer =
    Element<typename Container::value_type> && Container::contiguous_layout &&
    Container::static_layout == xt::layout_type::row_major;

}  // namespace autodiff::detail
