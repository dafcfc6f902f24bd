#include <cmath>

#include "core/convert.hpp"
#include "cuda/elements.hpp"
#include "cuda/launch.cuh"

namespace autodiff::gpu {
namespace {

template <class To, class From>
void convert(const Tensor& source, Tensor& destination) {
  const From* from = input<From>(source);
  To* to = output<To>(destination);
  for_each(source.device(), source.size(),
           [=] __device__(Index i) { to[i] = convert_element<To>(from[i]); });
}

template <class T>
void fill(Tensor& tensor, T value) {
  T* to = output<T>(tensor);
  for_each(tensor.device(), tensor.size(), [=] __device__(Index i) { to[i] = value; });
}

}  // namespace

void convert_elements(const Tensor& source, Tensor& destination) {
  with_any_type(source.dtype(), [&]<class From>(From) {
    with_any_type(destination.dtype(),
                  [&]<class To>(To) { convert<To, From>(source, destination); });
  });
}

void fill_elements(Tensor& tensor, double value) {
  if (value == 0 && !std::signbit(value)) {
    return context(tensor.device()).clear(output<void>(tensor), byte_size(tensor));
  }
  with_any_type(tensor.dtype(), [&]<class T>(T) { fill(tensor, convert_element<T>(value)); });
}

// The race on a repeated index is harmless: all its threads write the same value.
void mark_elements(const Tensor& indices, Tensor& marks) {
  const auto* places = input<Index>(indices);
  auto* marked = output<std::int32_t>(marks);
  const Index count = marks.size();
  for_each(marks.device(), indices.size(), [=] __device__(Index i) {
    if (places[i] >= 0 && places[i] < count) marked[places[i]] = 1;
  });
}

}  // namespace autodiff::gpu
