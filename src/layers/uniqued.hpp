#pragma once

#include <memory>
#include <vector>

#include "autodiff/layers/model.hpp"
#include "layers/row_cache.hpp"

namespace autodiff {

/// Runs row-wise steps on the distinct rows of integer ids, and copies each result to the rows that
/// were equal. Any other input goes through the steps as it is.
class UniquedLayer final : public Layer {
 public:
  /// With a cache, inference also skips the rows that earlier batches had.
  explicit UniquedLayer(std::vector<Model> steps, std::shared_ptr<RowCache> cache = nullptr)
      : steps_(std::move(steps)), cache_(std::move(cache)) {}

  [[nodiscard]] std::string kind() const override { return "uniqued"; }
  [[nodiscard]] bool is_rowwise() const override;
  Width setup(Setup& setup, Width input) override;
  [[nodiscard]] Var forward(const Var& x) const override;
  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override;

 private:
  std::vector<Model> steps_;
  std::shared_ptr<RowCache> cache_;
};

}  // namespace autodiff
