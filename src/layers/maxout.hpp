#pragma once

#include "autodiff/layers/maxout.hpp"
#include "layers/repeatable.hpp"

namespace autodiff {

class MaxoutLayer final : public RepeatableLayer {
 public:
  explicit MaxoutLayer(MaxoutOptions options);

  [[nodiscard]] std::string kind() const override { return "Maxout"; }
  [[nodiscard]] bool is_rowwise() const override { return true; }
  Width setup(Setup& setup, Width input) override;
  [[nodiscard]] Var forward(const Var& x) const override;

  /// forward(seq2col(x, window)), as one op.
  [[nodiscard]] Var forward_windows(const Var& x, Index window) const;

 private:
  MaxoutOptions options_;
  Parameter weight_;
  Parameter bias_;
  bool fuse_ = true;
};

}  // namespace autodiff
