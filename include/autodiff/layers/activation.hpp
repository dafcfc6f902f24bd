#pragma once

// A function as a layer.

#include <functional>
#include <string>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// A function of each row as a layer: `Activation("Gelu", gelu)`, or with a lambda for one that has
/// options. Unlike a bare function in a chain, it has a name and promises to be row-wise. It
/// must keep the width.
class Activation : public Model {
 public:
  Activation(std::string name, std::function<Var(const Var&)> function);
};

}  // namespace autodiff
