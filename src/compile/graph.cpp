#include "compile/graph.hpp"

#include <cstdlib>

namespace autodiff::compiler {

Node leaf_node(Kind kind, Tensor tensor) {
  return {.kind = kind,
          .dtype = tensor.dtype(),
          .varies = kind != Kind::constant,
          .size = tensor.size(),
          .shape = tensor.shape(),
          .tensor = kind == Kind::argument ? Tensor() : std::move(tensor)};
}

Node map_node(const ElementFunction& function, const Shape& shape, std::vector<View> views) {
  return {.kind = Kind::map,
          .dtype = function.to,
          .size = shape.size(),
          .shape = shape,
          .views = std::move(views),
          .function = function};
}

ElementFunction copy_function(DType dtype) { return {Action::copy, dtype, dtype}; }

bool is_dense(const Shape& shape, const Strides& strides) {
  Index step = 1;
  for (int axis = shape.rank() - 1; axis >= 0; step *= shape[axis--]) {
    if (shape[axis] != 1 && strides.steps[axis] != step) return false;
  }
  return true;
}

bool stands_still(const Shape& shape, const Strides& strides) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1 && strides.steps[axis] != 0) return false;
  }
  return true;
}

Shape moving_part(const Shape& shape, const Strides& strides) {
  PerAxis sizes{};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    sizes[axis] = strides.steps[axis] != 0 ? shape[axis] : 1;
  }
  return Shape(std::span(sizes).first(shape.rank()));
}

// Each of the loop's axes must move along one axis of the map, and stay within it.
std::optional<View> see_through(const Shape& shape, const Strides& strides, const Node& map,
                                const View& operand) {
  const Walk walk(map.shape, strides_of(map.shape), operand.strides);
  View view{operand.value, {.offset = operand.strides.offset}};
  if (map.size == 1) return view;
  PerAxis lowest{};
  for (int inner = 0; inner < walk.rank; ++inner) {
    lowest[inner] = strides.offset / walk.first.steps[inner] % walk.sizes[inner];
    view.strides.offset += lowest[inner] * walk.second.steps[inner];
  }
  PerAxis highest = lowest;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Index step = strides.steps[axis];
    if (shape[axis] == 1 || step == 0) continue;
    int inner = 0;
    while (walk.first.steps[inner] > std::abs(step)) ++inner;
    if (step % walk.first.steps[inner] != 0) return {};
    const Index places = step / walk.first.steps[inner];
    (places < 0 ? lowest : highest)[inner] += places * (shape[axis] - 1);
    if (lowest[inner] < 0 || highest[inner] >= walk.sizes[inner]) return {};
    view.strides.steps[axis] = places * walk.second.steps[inner];
  }
  return view;
}

}  // namespace autodiff::compiler
