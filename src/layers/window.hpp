#pragma once

#include "autodiff/layers/window.hpp"

namespace autodiff {

class Seq2ColLayer final : public Layer {
 public:
  explicit Seq2ColLayer(Index window);

  [[nodiscard]] Index window() const { return window_; }

  [[nodiscard]] std::string kind() const override { return "Seq2Col"; }
  Width setup(Setup& setup, Width input) override;
  [[nodiscard]] Var forward(const Var& x) const override;

 private:
  Index window_;
  Index span_;
};

}  // namespace autodiff
