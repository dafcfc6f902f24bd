// Combinators that give one input to several paths and join the results.

#include <numeric>

#include "autodiff/core/create.hpp"
#include "autodiff/layers/combinators.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "layers/repeatable.hpp"
#include "layers/steps.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

Width total(Width a, Width b) {
  return a && b ? Width(Shape{*a}.size() + Shape{*b}.size()) : Width();
}

Width common(Width a, Width b) {
  if (a && b && *a != *b) fail<ShapeError>("it cannot add widths {} and {}", *a, *b);
  return a ? a : b;
}

Var add_alike(const Var& a, const Var& b) {
  if (a.shape() != b.shape()) fail<ShapeError>("it cannot add {} and {}", a.shape(), b.shape());
  return a + b;
}

class BranchesLayer final : public RepeatableLayer {
 public:
  enum class Join { concatenate, sum };

  BranchesLayer(std::vector<Model> branches, Join join)
      : branches_(std::move(branches)), sums_(join == Join::sum) {
    if (branches_.empty()) Check(kind()).fail<ValueError>("it needs at least one model");
  }

  [[nodiscard]] std::string kind() const override { return sums_ ? "sum_of" : "concatenate"; }
  [[nodiscard]] Reads reads() const override { return Reads::every_inner_model; }
  [[nodiscard]] bool is_rowwise() const override { return all_rowwise(branches_); }

  Width setup(Setup& setup, Width input) override {
    Width output = sums_ ? Width() : Width(0);
    for (std::size_t i = 0; i < branches_.size(); ++i) {
      const Width width = setup.child(branches_[i], std::to_string(i), input);
      output = sums_ ? common(output, width) : total(output, width);
    }
    return output;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    std::vector<Var> outputs;
    outputs.reserve(branches_.size());
    for (const Model& branch : branches_) outputs.push_back(branch(x));
    if (!sums_) return concat(outputs, -1);
    return std::accumulate(outputs.begin() + 1, outputs.end(), outputs.front(), add_alike);
  }

 private:
  std::vector<Model> branches_;
  bool sums_;
};

class ResidualLayer final : public RepeatableLayer {
 public:
  explicit ResidualLayer(Model inner) : inner_(std::move(inner)) {}

  [[nodiscard]] std::string kind() const override { return "residual"; }
  [[nodiscard]] bool is_rowwise() const override { return inner_.is_rowwise(); }

  Width setup(Setup& setup, Width input) override {
    return common(input, setup.child(inner_, "", input));
  }

  [[nodiscard]] Var forward(const Var& x) const override { return add_alike(x, inner_(x)); }

 private:
  Model inner_;
};

class BidirectionalLayer final : public Layer {
 public:
  BidirectionalLayer(Model forward, Model backward)
      : forward_(std::move(forward)), backward_(std::move(backward)) {}

  [[nodiscard]] std::string kind() const override { return "bidirectional"; }

  Width setup(Setup& setup, Width input) override {
    const Width ahead = setup.child(forward_, "forward", input);
    return total(ahead, setup.child(backward_, "backward", input));
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    const Var ahead = forward_(x);
    const Var behind = backward_(reversed(x));
    // A model that pools its rows leaves nothing to turn back.
    if (x.layout().defined() && is_pooled(behind, x.layout())) return concat({ahead, behind}, -1);
    const Layout& layout = behind.layout().defined() ? behind.layout() : x.layout();
    return concat({ahead, reversed(behind.with_layout(layout))}, -1);
  }

 private:
  static Var reversed(const Var& x) {
    const Ragged batch = x.ragged();
    const auto offsets = batch.layout().offsets();
    std::vector<Index> order(x.shape(0));
    for (Index s = 0; s < batch.size(); ++s) {
      std::iota(order.rend() - offsets[s + 1], order.rend() - offsets[s], offsets[s]);
    }
    return take(x, tensor(order).to(x.device())).with_layout(x.layout());
  }

  Model forward_;
  Model backward_;
};

}  // namespace

Model concatenate(std::vector<Model> models) {
  return BranchesLayer(std::move(models), BranchesLayer::Join::concatenate);
}

Model sum_of(std::vector<Model> models) {
  return BranchesLayer(std::move(models), BranchesLayer::Join::sum);
}

Model residual(Model model) { return ResidualLayer(std::move(model)); }

Model bidirectional(Model forward, Model backward) {
  return BidirectionalLayer(std::move(forward), std::move(backward));
}

}  // namespace autodiff
