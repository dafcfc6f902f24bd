#pragma once

// A traced function. Each node makes one value, a flat array that is never changed, from those of
// earlier nodes. Slices, transposes and broadcasts are strides on a value's readers.

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "autodiff/kernels/dense.hpp"
#include "autodiff/tape/op.hpp"
#include "cpu/steps.hpp"
#include "kernels/strides.hpp"

namespace autodiff::compiler {

/// A node's place in its graph.
using Id = std::int32_t;
inline constexpr Id none = -1;

/// A value as a loop reads it.
struct View {
  Id value = none;
  Strides strides;

  friend bool operator==(const View&, const View&) = default;
};

/// A run of a value's elements, as the tensor that a kernel or an op takes.
struct Part {
  Id value = none;
  Index offset = 0;
  Shape shape;

  friend bool operator==(const Part&, const Part&) = default;
};

/// An op whose kernels the compiler cannot see into, and which is therefore applied as it is.
struct WholeOp {
  struct Input {
    Layout layout;
    bool tracked;
  };
  struct Output {
    Shape shape;
    DType dtype;
    Layout layout;
  };

  std::string name;
  std::shared_ptr<detail::RecordedOp> op;
  detail::Author author;
  bool draws = false;
  bool recorded = false;
  std::vector<Input> inputs;
  std::vector<Output> outputs;

  [[nodiscard]] bool is_users() const { return author != detail::Author::library; }
};

enum class Kind : std::uint8_t {
  argument,  // the phase's input `number`
  captured,  // `tensor`, whose elements may change between calls
  constant,  // `tensor`
  map,       // `function` of the `views`, for each element of `shape`
  sum,       // of the view, along the axes where `target` stands still, over the function's divisor
  update,    // `base`, or unset elements, with the view written at `target`
  product,   // of the first two `parts`, plus any `base`
  affine,    // the `parts` are x, W and the bias
  call,      // `op` applied to the `parts`
  backprop,  // of the call `parent`; the `parts` are each dy, and then each gradient so far
  result,    // output `number` of the call `parent`, or the backprop's gradient of that input
  output,    // the part is the phase's output `number`
};

/// Where a backprop sends an input's gradient, unless that is to the parameter of some number.
inline constexpr int unwanted = -1;
inline constexpr int to_result = -2;

struct Node {
  Kind kind;
  DType dtype = DType::f32;
  bool varies = false;  // from call to call
  GemmOptions options = {};
  int phase = 0;  // 0 is the function itself, and each other a backward pass through it
  int number = 0;
  Id base = none;
  Id parent = none;
  Index size = 0;         // of the value
  std::string_view name;  // of the op that it came from
  Shape shape;            // of the loop, or else of the value
  std::vector<View> views;
  std::vector<Part> parts;
  ElementFunction function = {};
  Strides target;
  Tensor tensor;
  std::shared_ptr<const WholeOp> op;
  std::vector<int>
      gradients;  // of a backprop or an output: unwanted, to_result or a parameter's number

  [[nodiscard]] bool is_leaf() const { return kind <= Kind::constant; }
  [[nodiscard]] bool is_copy() const {
    return kind == Kind::map && function.action == Action::copy;
  }
};

using Graph = std::deque<Node>;

/// Calls `visit` on each Id in the node.
template <class AnyNode, class Visit>
void for_each_operand(AnyNode& node, const Visit& visit) {
  for (auto& view : node.views) visit(view.value);
  for (auto& part : node.parts) {
    if (part.value != none) visit(part.value);
  }
  if (node.base != none) visit(node.base);
  if (node.parent != none) visit(node.parent);
}

Node leaf_node(Kind kind, Tensor tensor);
Node map_node(const ElementFunction& function, const Shape& shape, std::vector<View> views);

ElementFunction copy_function(DType dtype);

template <class Code>
ElementFunction function_of(Action action, DType dtype, Code code) {
  return {action, dtype, dtype, static_cast<int>(code)};
}

/// Unlike `==`, it tells a lost layout from none.
inline bool is_same_layout(const Layout& a, const Layout& b) {
  return a.defined() && b.defined() ? a == b : a.defined() == b.defined() && a.lost() == b.lost();
}

/// Whether a loop over the shape meets one run of elements, in order.
bool is_dense(const Shape& shape, const Strides& strides);

/// Whether it meets a single element.
bool stands_still(const Shape& shape, const Strides& strides);

/// The shape with size 1 wherever the strides stand still.
Shape moving_part(const Shape& shape, const Strides& strides);

/// A loop over `shape` reads a map's value with those strides. Gives the view through which it
/// would meet the elements of the map's `operand` instead, if strides can express that.
std::optional<View> see_through(const Shape& shape, const Strides& strides, const Node& map,
                                const View& operand);

}  // namespace autodiff::compiler
