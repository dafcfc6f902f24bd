#include "ops/promotion.hpp"

#include <cmath>
#include <limits>

#include "autodiff/ops/rearrange.hpp"
#include "core/access.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

/// A type that holds both. Where there is none, as for the two real types, it is a's.
DType common_type(Use use, DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (is_real(a) != is_real(b)) return use == Use::comparison ? DType::f64 : is_real(a) ? a : b;
  if (is_real(a)) return a;
  return a == DType::u64 || b == DType::u64 ? DType::u64 : DType::i64;
}

/// Whether a value of one type changes to another without being asked to.
bool converts(DType from, DType to, DType other) {
  if (is_real(from)) return to == DType::f64 && !is_real(other);
  return to != DType::u64 || from == DType::u32 || from == DType::boolean;
}

/// The type for an array beside a number, whose C++ type is of the kind `written`.
DType type_beside(Use use, DType array, long double number, DType written) {
  if (is_real(array)) return array;
  const bool is_fraction =
      array == DType::boolean ? is_real(written) : number != std::trunc(number);
  if (is_fraction || std::isinf(number)) return use == Use::comparison ? DType::f64 : DType::f32;
  return array == DType::boolean && number != 0 && number != 1 ? DType::i64 : array;
}

Tensor number_as(const Check& check, long double number, DType dtype, Device device) {
  const auto rounded = static_cast<double>(number);
  if (is_real(dtype)) return full({}, rounded, dtype, device);
  return with_any_type(dtype, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if (number < static_cast<long double>(Limits::lowest()) ||
        number > static_cast<long double>(Limits::max())) {
      check.fail<TypeError>("{} does not fit the other operand's {}; cast that first", rounded,
                            dtype);
    }
    return scalar(static_cast<T>(number)).to(device);
  });
}

}  // namespace

std::pair<const Var&, const Var&> detail::OperandAccess::promoted(std::string_view op, Use use,
                                                                  const Operand& a,
                                                                  const Operand& b,
                                                                  std::optional<Device> device) {
  const Check check(op);
  for (const Var* var : {b.var_, a.var_}) {
    if (var == nullptr) continue;
    check.defined("an operand", var->value());
    device = var->device();
  }
  if (!device) check.fail<TypeError>("two plain numbers have no dtype");
  const auto type_of = [](const Operand& x) {
    return x.var_ != nullptr ? x.var_->dtype() : x.written_;
  };
  DType dtype = DType::f32;
  if ((a.var_ == nullptr) == (b.var_ == nullptr)) {
    dtype = common_type(use, type_of(a), type_of(b));
  } else {
    const Operand& number = a.var_ == nullptr ? a : b;
    dtype = type_beside(use, type_of(&number == &a ? b : a), number.number_, number.written_);
  }
  if (use == Use::arithmetic && dtype == DType::boolean) dtype = DType::i64;
  if (use == Use::real && !is_real(dtype)) dtype = DType::f32;

  // What may not change is left for the op to refuse.
  const auto convert = [&](const Operand& x, DType other) -> const Var& {
    if (x.var_ == nullptr) return x.constant_ = number_as(check, x.number_, dtype, *device);
    if (x.var_->dtype() == dtype || !converts(x.var_->dtype(), dtype, other)) return *x.var_;
    return x.constant_ = cast(*x.var_, dtype);
  };
  const DType type_of_a = type_of(a);
  const Var& left = convert(a, type_of(b));
  return {left, convert(b, type_of_a)};
}

}  // namespace autodiff
