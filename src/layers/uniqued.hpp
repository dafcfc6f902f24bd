#pragma once

#include <vector>

#include "autodiff/layers/model.hpp"

namespace autodiff {

/// Runs row-wise steps on the distinct rows of integer ids, and copies each result to the rows that
/// were equal. Any other input goes through the steps as it is.
class UniquedLayer final : public Layer {
 public:
  explicit UniquedLayer(std::vector<Model> steps) : steps_(std::move(steps)) {}

  [[nodiscard]] std::string kind() const override { return "uniqued"; }
  [[nodiscard]] bool is_rowwise() const override;
  Width setup(Setup& setup, Width input) override;
  [[nodiscard]] Var forward(const Var& x) const override;
  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override;

 private:
  std::vector<Model> steps_;
};

}  // namespace autodiff
