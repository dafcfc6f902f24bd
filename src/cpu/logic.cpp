#include "kernels/logic.hpp"

#include <cmath>

#include "core/access.hpp"
#include "core/parallel.hpp"
#include "cpu/strided.hpp"

namespace autodiff {
namespace {

/// An operand that can be read at every position of the result.
template <class T>
class Spread {
 public:
  Spread(const Tensor& x, const Shape& shape)
      : tensor_(broadcast_unless_scalar(x, shape)),
        data_(input<T>(tensor_)),
        step_(x.size() == 1 ? 0 : 1) {}

  T operator[](Index position) const { return data_[position * step_]; }

 private:
  Tensor tensor_;
  const T* data_;
  Index step_;
};

template <class T, class Element>
void generate(Tensor& y, const Element& element) {
  T* to = output<T>(y);
  parallel_for(y.size(), element_grain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) to[i] = element(i);
  });
}

template <class T>
bool holds(Comparison op, T a, T b) {
  switch (op) {
    case Comparison::equal: return a == b;
    case Comparison::not_equal: return a != b;
    case Comparison::less: return a < b;
    case Comparison::less_equal: return a <= b;
    default: return a == b || (std::isnan(a) && std::isnan(b));
  }
}

struct HostLogic final : LogicKernels {
  void compare(Comparison op, const Tensor& a, const Tensor& b, Tensor& y) const override {
    with_any_type(a.dtype(), [&]<class T>(T) {
      const Spread<T> left(a, y.shape());
      const Spread<T> right(b, y.shape());
      generate<bool>(y, [&, op](Index i) { return holds(op, left[i], right[i]); });
    });
  }

  void where(const Tensor& condition, const Tensor& a, const Tensor& b, Tensor& y) const override {
    const Spread<bool> chosen(condition, y.shape());
    with_any_type(a.dtype(), [&]<class T>(T) {
      const Spread<T> yes(a, y.shape());
      const Spread<T> no(b, y.shape());
      generate<T>(y, [&](Index i) {
        const std::array<T, 2> choices{no[i], yes[i]};  // a branch on a mask would mispredict
        return choices[chosen[i]];
      });
    });
  }
};

}  // namespace

const LogicKernels& LogicKernels::host() {
  static const HostLogic implementation;
  return implementation;
}

}  // namespace autodiff
