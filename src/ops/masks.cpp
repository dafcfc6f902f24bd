// Selection by a bool mask. Where the size of the result depends on the mask, the host reads it.

#include <algorithm>

#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/select.hpp"
#include "autodiff/ops/shaping.hpp"
#include "core/access.hpp"
#include "ops/broadcast.hpp"
#include "ops/composition.hpp"
#include "ops/picking.hpp"

namespace autodiff {
namespace {

/// The row-major positions where a mask holds, on the host.
Tensor true_positions(const Tensor& mask) {
  const Tensor on_host = mask.to(Device::cpu());
  const auto* holds = input<std::uint8_t>(on_host);
  const Index count = std::count(holds, holds + mask.size(), std::uint8_t{1});
  Tensor positions = empty({count}, DType::i64);
  auto* to = output<Index>(positions);
  for (Index at = 0, found = 0; found < count; ++at) {
    to[found] = at;  // always written, since a branch on the mask could not be predicted
    found += holds[at];
  }
  return positions;
}

struct TruePositionsOp {
  std::string_view name;

  Tensor forward(Forward& call, const Tensor& mask) const {
    Check(name).dtype("the mask", mask, DType::boolean);
    call.drop_layout();
    return true_positions(mask).to(mask.device());
  }
};

struct NonzeroOp {
  static constexpr std::string_view name = "nonzero";

  Tensor forward(Forward& call, const Tensor& mask) const {
    call.drop_layout();
    const Tensor positions = true_positions(mask);
    const Shape& shape = mask.shape();
    const int rank = shape.rank();
    Tensor coordinates = empty({positions.size(), rank}, DType::i64);
    auto* to = output<Index>(coordinates);
    for (Index position : positions.values<Index>()) {
      for (int axis = rank - 1; axis > 0; position /= shape[axis--]) {
        to[axis] = position % shape[axis];
      }
      if (rank > 0) to[0] = position;
      to += rank;
    }
    return coordinates.to(mask.device());
  }
};

}  // namespace

Var gather_masked(std::string_view name, const Var& x, const Var& mask) {
  return with_context(name, [&] {
    if (mask.rank() > x.rank() ||
        !std::equal(mask.shape().begin(), mask.shape().end(), x.shape().begin())) {
      fail<ShapeError>("the mask is {} but must match the first axes of {}", mask.shape(),
                       x.shape());
    }
    std::vector<Index> sizes{mask.value().size()};
    sizes.insert(sizes.end(), x.shape().begin() + mask.rank(), x.shape().end());
    return gather_slices({name, 0}, mask.rank() == 1 ? x : reshape(x, sizes),
                         apply(TruePositionsOp{name}, mask));
  });
}

Var masked_select(const Var& x, const Var& mask) {
  constexpr std::string_view name = "masked_select";
  return with_context(name, [&] {
    const Shape shape = broadcast_shape(Check(name), x.shape(), mask.shape());
    const auto spread = [&](const Var& v) {
      return v.shape() == shape ? v : broadcast_to(v, shape);
    };
    return gather_masked(name, spread(x), spread(mask));
  });
}

Var masked_fill(const Var& x, const Var& mask, const Operand& value) {
  constexpr std::string_view name = "masked_fill";
  return with_context(name, [&] {
    Check(name).dtype("the mask", mask.value(), DType::boolean);
    Var y = where(mask, in_type_of(name, x, value), x);
    if (y.shape() != x.shape()) {
      fail<ShapeError>("the mask and the value must broadcast to x {}, but give {}", x.shape(),
                       y.shape());
    }
    return y;
  });
}

Var nonzero(const Var& x) {
  return with_context(NonzeroOp::name, [&] { return apply(NonzeroOp{}, cast(x, DType::boolean)); });
}

}  // namespace autodiff
