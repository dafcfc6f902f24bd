#include "autodiff/ops/rearrange.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Call reshaped(const std::vector<Index>& sizes) {
  return [=](Inputs in) { return reshape(in[0], sizes); };
}

Call transposed(const std::vector<int>& order) {
  return [=](Inputs in) { return transpose(in[0], order); };
}

Call sliced(const SliceOptions& options) {
  return [=](Inputs in) { return slice(in[0], options); };
}

Call joined(int axis) {
  return [=](Inputs in) { return concat(in, axis); };
}

Call stacked(int axis) {
  return [=](Inputs in) { return stack(in, axis); };
}

Call tiled(Index repeats) {
  return [=](Inputs in) { return tile(in[0], repeats); };
}

void add_reorderings(Samples& s) {
  s.accept({"reshape", reshaped({3, -1}), {s.draw({2, 3, 2})}});
  s.accept({"reshape, empty", reshaped({-1, 3}), {s.draw({3, 0})}});
  s.reject({"in place of -1", reshaped({-1, -1}), {s.draw({4})}});
  s.reject({"in place of -1", reshaped({-1, 3}), {s.draw({4})}});
  s.reject({"in place of -1", reshaped({-1, 0}), {s.draw({0})}});
  s.reject({"has 4 elements", reshaped({3}), {s.draw({4})}});

  s.accept({"transpose", transposed({}), {s.draw({3, 5})}});
  s.accept({"transpose of a scalar", transposed({}), {s.draw({})}});
  s.accept({"transpose, rotating", transposed({-1, 0, 1}), {s.draw({2, 3, 4})}});
  s.accept({"transpose of whole rows", transposed({0, 2, 1, 3}), {s.draw({2, 3, 4, 5})}});
  s.accept({"transpose of rank 5", transposed({}), {s.draw({2, 3, 2, 3, 2})}});
  s.accept({"transpose, empty", transposed({}), {s.draw({0, 3})}});
  s.accept({"transpose, threaded", transposed({}), {s.draw({130, 131})}});
  s.reject({"[0, 0] is not an order", transposed({0, 0}), {s.draw({2, 2})}});
  s.reject({"[0] is not an order", transposed({0}), {s.draw({2, 2})}});

  s.accept({"slice of rows", sliced({.start = 1, .stop = -1}), {s.draw({5, 3})}});
  s.accept({"slice of columns", sliced({.axis = 1, .start = -3}), {s.draw({3, 5})}});
  s.accept({"slice, strided", sliced({.axis = 1, .step = 2}), {s.draw({2, 5, 3})}});
  s.accept({"slice, backwards", sliced({.axis = -1, .step = -2}), {s.draw({3, 5})}});
  s.accept({"slice, empty", sliced({.start = 4, .stop = 2}), {s.draw({5, 3})}});
  s.reject({"step must not be 0", sliced({.step = 0}), {s.draw({2})}});
  s.reject({"has no axis 1", sliced({.axis = 1}), {s.draw({2})}});
}

void add_joins(Samples& s) {
  s.accept({"concat of rows", joined(0), {s.draw({2, 3}), s.draw({0, 3}), s.draw({1, 3})}});
  s.accept({"concat of columns", joined(-1), {s.draw({3, 1}), s.draw({3, 0}), s.draw({3, 19})}});
  s.accept({"concat in the middle", joined(1), {s.draw({2, 1, 3}), s.draw({2, 2, 3})}});
  s.accept({"concat of columns, threaded", joined(1), {s.draw({300, 40}), s.draw({300, 33})}});
  s.accept({"concat of rows, threaded", joined(0), {s.draw({40000}), s.draw({3})}});
  s.accept({"concat with itself",
            [](Inputs in) {
              return concat({in[0], in[0], in[0]}, 1);
            },
            {s.draw({2, 3})}});
  s.reject({"may differ only on axis 0", joined(0), {s.draw({2, 3}), s.draw({2, 4})}});
  s.reject({"a part is float32", joined(0), {s.draw({2}), zeros({2})}});
  s.reject({"at least one part", joined(0), {}});

  s.accept({"stack", stacked(0), {s.draw({2, 3}), s.draw({2, 3})}});
  s.accept({"stack, last", stacked(-1), {s.draw({2, 3}), s.draw({2, 3}), s.draw({2, 3})}});
  s.accept({"stack of scalars", stacked(0), {s.draw({}), s.draw({})}});
  s.reject({"a part is [3] but must be [2]", stacked(0), {s.draw({2}), s.draw({3})}});
  s.reject({"has no axis 2", stacked(2), {s.draw({2})}});

  const auto in_three = [](Inputs in) { return split(in[0], {2, 0, 3}, 1); };
  const auto second_half = [](Inputs in) { return split(in[0], 2)[1]; };
  s.accept({"split", in_three, {s.draw({3, 5})}});
  s.accept({"split, one part unused", second_half, {s.draw({4, 3})}, [](Inputs in) {
              return slice(in[0], {.start = 2});
            }});
  s.reject({"do not add up", in_three, {s.draw({3, 4})}});
  s.reject({"no 2 equal parts", second_half, {s.draw({3})}});
}

void add_copies(Samples& s) {
  s.accept({"tile", tiled(3), {s.draw({4, 5})}, [](Inputs in) {
              return concat({in[0], in[0], in[0]}, 1);
            }});
  s.accept({"tile of a column", tiled(3), {s.draw({4, 1})}});
  s.accept({"tile, no copies", tiled(0), {s.draw({4, 5})}});
  s.accept_long({"tile", tiled(very_many), {s.terms({1, 2})}});
  s.reject({"must not be negative", tiled(-1), {s.draw({2, 2})}});

  const auto taken = [](Inputs in) { return take(in[0], in[1]); };
  s.accept({"take", taken, {s.draw({3, 2, 4}), tensor({{2, -1}, {2, 0}})}});
  s.accept({"take from a vector", taken, {s.draw({3}), scalar(1)}});
  s.accept({"take nothing", taken, {s.draw({3, 2}), s.draw.indices({0}, 3)}});
  s.accept({"take, threaded", taken, {s.draw({200, 50}), s.draw.indices({300}, 200)}});
  s.accept_long({"take", taken, {s.terms({2}), s.draw.indices({very_many}, 2)}});
  s.reject({"index 3 is outside the 3 rows", taken, {s.draw({3}), tensor({3})}});

  s.accept({"cast", [](Inputs in) { return cast(in[0], DType::f64); }, {s.draw({5})}});
}

const Family family("rearrange", [](Samples& s) {
  add_reorderings(s);
  add_joins(s);
  add_copies(s);
});

}  // namespace
}  // namespace autodiff::test
