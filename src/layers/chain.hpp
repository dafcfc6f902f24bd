#pragma once

#include <string>
#include <vector>

#include "autodiff/layers/model.hpp"
#include "layers/repeatable.hpp"

namespace autodiff {

class ChainLayer final : public RepeatableLayer {
 public:
  struct Link {
    std::string label;
    Model model;
  };

  explicit ChainLayer(std::vector<Link> links);

  [[nodiscard]] std::string kind() const override { return "chain"; }
  [[nodiscard]] Reads reads() const override { return Reads::first_inner_model; }
  [[nodiscard]] bool is_rowwise() const override;
  Width setup(Setup& setup, Width input) override;
  [[nodiscard]] Var forward(const Var& x) const override;
  [[nodiscard]] Var forward_pair(const Var& a, const Var& b) const override;

 private:
  /// The links in order, with those of inner chains in their place.
  void flatten(std::vector<Model>& steps) const;

  std::vector<Link> links_;
  std::vector<Model> steps_;  // what runs: the flattened links, after fusion
};

}  // namespace autodiff
