#include "ops/broadcast.hpp"

#include <cmath>
#include <limits>

#include "autodiff/ops/accumulate.hpp"
#include "core/access.hpp"
#include "kernels/reduce.hpp"

namespace autodiff {

Shape broadcast_shape(const Check& check, const Shape& a, const Shape& b) {
  if (b.rank() == 0 || a == b) return a;
  const int rank = std::max(a.rank(), b.rank());
  PerAxis sizes{};
  for (int back = 1; back <= rank; ++back) {
    const Index in_a = back <= a.rank() ? a[-back] : 1;
    const Index in_b = back <= b.rank() ? b[-back] : 1;
    if (in_a != in_b && in_a != 1 && in_b != 1) {
      check.fail<ShapeError>("shapes {} and {} do not broadcast", a, b);
    }
    sizes[rank - back] = in_a == 1 ? in_b : in_a;
  }
  return Shape(std::span(sizes).first(rank));
}

void sum_back(const Tensor& gradient, Into destination, bool negate) {
  if (!destination) return;
  const Tensor& target = *destination.tensor;
  const double sign = negate ? -1 : 1;
  if (target.size() == gradient.size()) {
    return AccumulateOps::accumulate(gradient.reshape(target.shape()), destination, sign);
  }
  kernels<ReduceKernels>(gradient.device()).sum(gradient, sign, destination);
}

void keep_layout_of_rows(Forward& call, std::initializer_list<const Tensor*> inputs,
                         const Tensor& y) {
  call.drop_layout();
  if (y.rank() == 0) return;
  std::size_t number = 0;
  for (const Tensor* x : inputs) {
    if (x->rank() == y.rank() && x->shape(0) == y.shape(0)) call.keep_layout(number);
    ++number;
  }
}

const Var& detail::OperandAccess::convert_number(const Check& check, const Operand& operand,
                                                 const Operand& other) {
  if (other.var_ == nullptr) check.fail<TypeError>("two plain numbers have no dtype");
  const Tensor& model = other.var_->value();
  check.defined("an operand", model);
  const long double number = operand.number_;
  const auto rounded = static_cast<double>(number);
  if (is_real(model.dtype())) {
    return operand.constant_ = full({}, rounded, model.dtype(), model.device());
  }
  return operand.constant_ = with_any_type(model.dtype(), [&]<class T>(T) {
           using Limits = std::numeric_limits<T>;
           if (number != std::trunc(number) ||
               number < static_cast<long double>(Limits::lowest()) ||
               number > static_cast<long double>(Limits::max())) {
             check.fail<TypeError>("{} does not fit the other operand's {}; cast that first",
                                   rounded, model.dtype());
           }
           return scalar(static_cast<T>(number)).to(model.device());
         });
}

}  // namespace autodiff
