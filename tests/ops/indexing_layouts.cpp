// Ops that work along one axis keep a ragged batch's layout, unless that axis is its rows. The
// batch is a cube, so that a rule which only counts rows would pass it on.

#include "autodiff/ops/ops.hpp"
#include "support/arrays.hpp"

namespace autodiff::test {
namespace {

Var cubic_batch() { return Ragged(Draw()({4, 4, 4}), {1, 3}); }

std::vector<std::pair<std::string, Var>> along(const Var& x, int axis) {
  const Tensor indices = Draw().indices({4, 4, 4}, 4);
  std::vector<Index> repeats(3, 1);
  repeats[axis] = 2;
  std::vector<PadWidth> widths(3, {0, 0});
  widths[axis] = {1, 2};
  return {{"flip", flip(x, axis)},
          {"roll", roll(x, 1, axis)},
          {"pad", pad(x, widths, 1)},
          {"tile", tile(x, repeats)},
          {"repeat", repeat(x, tensor({1, 2, 0, 1}), axis)},
          {"diff", diff(x, 1, axis)},
          {"swapaxes", swapaxes(x, axis, 2)},
          {"unsqueeze", unsqueeze(x, axis)},
          {"diagonal", diagonal(x, 0, axis, 2)},
          {"gather", gather(x, axis, indices)},
          {"take_along_axis", take_along_axis(x, indices, axis)},
          {"index_select", index_select(x, axis, tensor({3, 2, 1, 0}))},
          {"sort", sort(x, axis)},
          {"argsort", argsort(x, axis)},
          {"topk", topk(x, 2, axis).values},
          {"cumsum", cumsum(x, axis)},
          {"cumprod", cumprod(x, axis)},
          {"prod", prod(x, axis)},
          {"median", median(x, axis)},
          {"var", var(x, axis)},
          {"stddev", stddev(x, axis)},
          {"norm", norm(x, 2, axis)},
          {"any", any(x, axis)}};
}

}  // namespace

TEST_CASE("ops along another axis keep the rows' layout") {
  const Var x = cubic_batch();
  for (const auto& [name, y] : along(x, 1)) {
    CAPTURE(name);
    CHECK(y.layout() == x.layout());
  }
  CHECK(tril(x).layout() == x.layout());
  CHECK(diag_embed(x).layout() == x.layout());
  CHECK(unstack(x, 1)[2].layout() == x.layout());
  CHECK(masked_fill(x, x > 0, 0).layout() == x.layout());
  CHECK(scatter(x, 0, Draw().indices({2, 4, 4}, 4), 1).layout() == x.layout());
}

TEST_CASE("ops along the rows lose their layout") {
  const Var x = cubic_batch();
  for (const auto& [name, y] : along(x, 0)) {
    CAPTURE(name);
    CHECK(y.layout().lost());
  }
  CHECK(x[x > 0].layout().lost());
  CHECK(x[tensor({true, true, true, false})].layout().lost());
  CHECK(nonzero(x).layout().lost());
}

TEST_CASE("repeated rows stay in their sequences, and looked-up rows follow their indices") {
  CHECK(repeat(cubic_batch(), 2, 0).layout() == Layout{2, 6});
  const Var ids = Ragged(Draw().indices({4, 2}, 3), {1, 3});
  CHECK(one_hot(ids, 3).layout() == ids.layout());
  CHECK(gather(counting({4, 3}), 1, ids).layout() == ids.layout());
  for (const Index width : {2, 20}) CHECK(Var(counting({3, width}))[ids].layout() == ids.layout());
}

}  // namespace autodiff::test
