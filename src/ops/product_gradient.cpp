#include "ops/product_gradient.hpp"

#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "ops/gradient_sum.hpp"

namespace autodiff {
namespace {

class ProductGradients final : public detail::DeferredGradient {
 public:
  ProductGradients(const Var& p, const Var& q) : p_{p.with_layout({})}, q_{q.with_layout({})} {}

  bool absorb(DeferredGradient& other) override {
    const auto* more = dynamic_cast<const ProductGradients*>(&other);
    if (more == nullptr) return false;
    p_.insert(p_.end(), more->p_.begin(), more->p_.end());
    q_.insert(q_.end(), more->q_.begin(), more->q_.end());
    return true;
  }

  [[nodiscard]] Var total() const override {
    const auto joined = [](const std::vector<Var>& parts) {
      return parts.size() == 1 ? parts[0] : concat(parts);
    };
    return gemm(joined(p_), joined(q_), {.transpose_a = true});
  }

 private:
  std::vector<Var> p_;
  std::vector<Var> q_;
};

}  // namespace

void add_product_grad(Adjoints& call, std::size_t input, const Var& p, const Var& q) {
  const Shape& shape = call.input(input).shape();
  // Joining copies the factors, and spares writing and adding a product.
  if (shape.rank() == 2 && p.size() + q.size() <= 2 * shape.size()) {
    return detail::RuleAccess::defer(call, input, std::make_unique<ProductGradients>(p, q));
  }
  const Var product = gemm(p, q, {.transpose_a = true});
  call.add_grad(input, shape.rank() == 2 ? product : reshape(product, shape));
}

Var as_rows(const Var& x) {
  return x.rank() == 2 ? x : reshape(x, {x.shape().with(-1, 1).size(), x.shape(-1)});
}

}  // namespace autodiff
