#include "autodiff/ops/sort.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/statistics.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

/// Reals in random order, too far apart for a finite difference or a rounding to swap any.
Tensor apart(Draw& draw, const Shape& shape) {
  const Tensor order = argsort(draw({shape.size()})).value().to(DType::f64);
  return (order * 0.125 - 1).reshape(shape);
}

const Family family("sort", [](Samples& s) {
  const auto sorted = [](int axis, bool descending) {
    return [=](Inputs in) { return sort(in[0], axis, {descending}); };
  };
  s.accept({"short rows", sorted(-1, false), {apart(s.draw, {3, 7})}});
  s.accept({"long columns", sorted(1, true), {apart(s.draw, {2, 67, 3})}});
  s.accept({"nothing", sorted(1, false), {s.draw({3, 0})}});
  s.reject({"sort: shape [] has no axis -1", sorted(-1, false), {s.draw({})}});

  const auto order = [](Inputs in) { return argsort(in[0], -1, {.descending = true}); };
  for (const DType dtype : {DType::i32, DType::i64, DType::u32, DType::u64, DType::boolean}) {
    s.accept({"ties", order, {(s.draw.indices({3, 67}, 5) - 2).to(dtype)}});
  }
  s.accept({"threaded", order, {s.draw.indices({60, 300}, Index{1} << 40)}});

  const auto top = [](Index k, int axis, bool largest) {
    return [=](Inputs in) {
      const auto [values, indices] = topk(in[0], k, axis, {largest});
      return std::vector{values, indices};
    };
  };
  s.accept({"topk, few", top(3, -1, true), {apart(s.draw, {2, 67})}});
  s.accept({"topk, most", top(5, 0, false), {apart(s.draw, {7, 3})}});
  s.accept({"topk, none", top(0, 0, true), {s.draw({3})}});
  s.reject({"topk: k must be from 0 to 3, not 4", top(4, 0, true), {s.draw({3})}});
  s.reject({"topk: k must be from 0 to 3, not -1", top(-1, 0, true), {s.draw({3})}});

  const auto middle = [](Inputs in) { return median(in[0], {0, 2}); };
  s.accept({"median, odd", middle, {apart(s.draw, {3, 2, 5})}});
  s.accept({"median, even", middle, {apart(s.draw, {2, 3, 3})}});
  s.reject({"a reduced axis is empty", middle, {s.draw({2, 3, 0})}});
});

}  // namespace
}  // namespace autodiff::test
