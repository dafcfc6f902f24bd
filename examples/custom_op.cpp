// An op of one's own, written in xtensor, and the check of its gradient.

#include <autodiff/autodiff.hpp>
#include <autodiff/testing.hpp>
#include <autodiff/xtensor.hpp>
#include <iostream>

namespace ad = autodiff;

namespace {

/// y = sqrt(a^2 + b^2), for float64 tensors of one shape.
struct Hypot {
  static constexpr std::string_view name = "hypot";
  ad::Saved saved_a;
  ad::Saved saved_b;
  ad::Saved saved_y;

  ad::Tensor forward(ad::Forward& call, const ad::Tensor& a, const ad::Tensor& b) {
    if (a.shape() != b.shape()) throw ad::ShapeError("a and b must have one shape");
    ad::Tensor y = ad::from_xtensor(xt::hypot(ad::xview<double>(a), ad::xview<double>(b)));
    saved_a = call.save(a);
    saved_b = call.save(b);
    saved_y = call.save(y);
    return y;
  }

  // da = dy a / y, and db = dy b / y.
  void backprop(ad::Backward& call, const ad::Tensor& dy) const {
    const auto share = ad::xview<double>(dy) / ad::xview<double>(*saved_y);
    if (call.wants(0)) call.add_grad(0, ad::from_xtensor(share * ad::xview<double>(*saved_a)));
    if (call.wants(1)) call.add_grad(1, ad::from_xtensor(share * ad::xview<double>(*saved_b)));
  }
};

ad::Var hypotenuse(const ad::Var& a, const ad::Var& b) { return ad::apply(Hypot{}, a, b); }

}  // namespace

int main() {
  const ad::Tensor a = ad::tensor({3.0, 5.0, -8.0});
  const ad::Tensor b = ad::tensor({4.0, 12.0, 15.0});

  const auto total = [](ad::Var p, ad::Var q) { return ad::sum(hypotenuse(p, q)); };
  const auto [y, da, db] = ad::value_and_grad(total)(a, b);
  std::cout << "y = " << y << "\nda = " << da << "\ndb = " << db << '\n';

  const ad::GradientReport report = ad::check_gradients(hypotenuse, {a, b});
  std::cout << report << '\n';
  return report.ok() ? 0 : 1;
}
