#include "autodiff/ops/shaping.hpp"

#include "autodiff/ops/diagonal.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

/// A function of one Var, as a sample's call.
template <class Function>
auto of_x(Function function) {
  return [=](Inputs in) { return function(in[0]); };
}

void add_axes(Samples& s) {
  const Tensor x = s.draw({3, 1, 5});
  s.accept({"squeeze", of_x([](Var v) { return squeeze(v); }), {x}});
  s.accept({"expand_dims", of_x([](Var v) { return expand_dims(v, {0, -1}); }), {x}});
  s.accept({"swapaxes", of_x([](Var v) { return swapaxes(v, 0, -1); }), {x}});
  s.accept({"moveaxis", of_x([](Var v) { return moveaxis(v, -1, 0); }), {x}});
  s.accept({"unstack", of_x([](Var v) { return unstack(v, -1); }), {x}});
  s.reject({"squeeze: axis 0 of [3, 1, 5] does not have size 1",
            of_x([](Var v) { return squeeze(v, 0); }),
            {x}});
  s.reject({"unsqueeze: a result of rank 4 has no axis 4",
            of_x([](Var v) { return unsqueeze(v, 4); }),
            {x}});
  s.reject({"is named twice", of_x([](Var v) { return expand_dims(v, {4, -1}); }), {x}});
  s.reject({"swapaxes: shape", of_x([](Var v) { return swapaxes(v, 0, 3); }), {x}});
  s.reject({"moveaxis: shape", of_x([](Var v) { return moveaxis(v, 0, -4); }), {x}});
  s.reject({"needs an order of 3 axes", of_x([](Var v) { return permute(v, {}); }), {x}});
}

void add_moves(Samples& s) {
  for (const Tensor& x : {s.draw({3, 4, 5}), s.draw({3, 0, 1})}) {
    s.accept({"flip", of_x([](Var v) { return flip(v, {0, 2}); }), {x}});
    s.accept({"flip all", of_x([](Var v) { return flip(v); }), {x}});
    s.accept({"roll", of_x([](Var v) { return roll(v, {-1, 7}, {1, 2}); }), {x}});
    s.accept({"roll all", of_x([](Var v) { return roll(v, 7); }), {x}});
    s.accept({"pad", of_x([](Var v) { return pad(v, {{1, 0}, {0, 2}, {1, 1}}); }), {x}});
    s.accept({"pad all", of_x([](Var v) { return pad(v, {{1, 2}}, 0.5); }), {x}});
    s.accept({"tile", of_x([](Var v) { return tile(v, {2, 2, 1, 3}); }), {x}});
    s.accept({"repeat", of_x([](Var v) { return repeat(v, 3, 1); }), {x}});
    s.accept({"repeat 0", of_x([](Var v) { return repeat(v, 0, -1); }), {x}});
    s.accept({"diff", of_x([](Var v) { return diff(v, 2); }), {x}});
  }
  const Tensor x = s.draw({3, 2});
  const auto by_counts = [](Inputs in) { return repeat(in[0], in[1], 0); };
  const auto grids = [](Inputs in) { return meshgrid({in.begin(), in.end()}); };
  s.accept({"repeat by counts", by_counts, {x, tensor({2, 0, 3})}});
  s.accept({"meshgrid", grids, {s.draw({3}), s.draw({2}), s.draw({4})}});
  s.accept_long({"tile", of_x([](Var v) { return tile(v, {very_many, 1}); }), {s.terms({2})}});
  s.reject({"flip: axis 1 is named twice", of_x([](Var v) { return flip(v, {1, 1}); }), {x}});
  s.reject({"2 shifts but 1 axes", of_x([](Var v) { return roll(v, {1, 1}, {0}); }), {x}});
  s.reject({"a width must be at least 0", of_x([](Var v) { return pad(v, {{1, -1}}); }), {x}});
  s.reject({"more than 2^56", of_x([](Var v) { return pad(v, {{INT64_MAX, 1}}); }), {x}});
  s.reject({"one for each axis, not 3",
            of_x([](Var v) {
              return pad(v, {{1, 1}, {1, 1}, {1, 1}});
            }),
            {x}});
  s.reject({"tile: repeats must be at least 0", of_x([](Var v) { return tile(v, {-1, 1}); }), {x}});
  s.reject({"more than 2^56", of_x([](Var v) { return repeat(v, INT64_MAX); }), {x}});
  s.reject({"repeats must be at least 0", by_counts, {x, tensor({2, -1, 3})}});
  s.reject({"repeats is [2] but must be [3]", by_counts, {x, tensor({2, 1})}});
  s.reject({"diff: n must be at least 0", of_x([](Var v) { return diff(v, -1); }), {x}});
  s.reject({"meshgrid: an input is [3, 2]", grids, {x}});
}

void add_diagonals(Samples& s) {
  for (const Tensor& x : {s.draw({2, 3, 5}), s.draw({2, 3, 0})}) {
    for (const Index offset : {0, 2, -1, -4}) {
      s.accept({"tril", of_x([=](Var v) { return tril(v, offset); }), {x}});
      s.accept({"triu", of_x([=](Var v) { return triu(v, offset); }), {x}});
      s.accept({"diagonal", of_x([=](Var v) { return diagonal(v, offset); }), {x}});
    }
    s.accept({"diagonal, other axes", of_x([](Var v) { return diagonal(v, -1, 2, 0); }), {x}});
    s.accept({"diag_embed", of_x([](Var v) { return diag_embed(v, -1); }), {x}});
  }
  s.reject({"tril: x is [3] but must have", of_x([](Var v) { return tril(v); }), {s.draw({3})}});
  s.reject({"named twice", of_x([](Var v) { return diagonal(v, 0, 1, -1); }), {s.draw({2, 2})}});
  s.reject({"a vector or a matrix", of_x([](Var v) { return diag(v); }), {s.draw({1, 2, 2})}});
  s.reject({"more than 2^56", of_x([](Var v) { return diag(v, INT64_MIN); }), {s.draw({2})}});
}

const Family family("shaping", [](Samples& s) {
  add_axes(s);
  add_moves(s);
  add_diagonals(s);
});

}  // namespace
}  // namespace autodiff::test
