#pragma once

// A function that changes the width, as a layer.

#include <functional>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// What a Lambda promises of its function.
struct LambdaOptions {
  Index out = 0;  ///< The width of the function's result. 0: that of its first input.
};

/// A function of one Var or two as a layer. It has no parameters: those that the function captures
/// are not the model's. A result of another width than was promised throws ShapeError.
class Lambda : public Model {
 public:
  explicit Lambda(std::function<Var(const Var&)> function, const LambdaOptions& options = {});
  explicit Lambda(std::function<Var(const Var&, const Var&)> function,
                  const LambdaOptions& options = {});
};

}  // namespace autodiff
