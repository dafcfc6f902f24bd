#include "autodiff/ops/select.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

void add_gathers(Samples& s) {
  const auto along = [](int axis) {
    return [=](Inputs in) { return take_along_axis(in[0], in[1], axis); };
  };
  const auto at = [&](const Shape& shape, Index size) { return s.draw.indices(shape, size); };
  s.accept({"last axis", along(-1), {s.draw({3, 7}), at({3, 9}, 7)}});
  s.accept({"middle axis", along(1), {s.draw({2, 4, 19}), at({2, 5, 19}, 4)}});
  s.accept({"from the end", along(0), {s.draw({3}), tensor({-1, 0, -3, 2})}});
  s.accept({"shared by rows", along(1), {s.draw({3, 4, 2}), at({1, 5, 2}, 4)}});
  s.accept({"shared by columns", along(1), {s.draw({3, 4, 5}), at({3, 2, 1}, 4)}});
  s.accept({"shared in part", along(2), {s.draw({2, 3, 4}), at({2, 1, 3}, 4)}});
  s.accept({"x broadcasts", along(1), {s.draw({1, 4, 2}), at({3, 2, 1}, 4) - 2}});
  s.accept({"nothing", along(1), {s.draw({3, 0}), at({3, 0}, 1)}});
  s.accept({"no rows", along(1), {s.draw({0, 3}), at({1, 2}, 3)}});
  s.accept({"threaded", along(1), {s.draw({70, 40}), at({70, 300}, 40)}});
  s.accept({"many from few columns", along(0), {s.draw({3, 5}), at({260, 5}, 3)}});
  s.accept({"many from far more", along(1), {s.draw({2, 1100, 2}), at({2, 260, 2}, 1100)}});
  s.accept({"several strips", along(0), {s.draw({1030, 33}), at({260, 33}, 1030)}});
  s.accept({"frequent slices", along(1), {s.draw({2, 2, 9}), at({1, 600, 1}, 4) - 2}});
  s.accept({"rare slices", along(1), {s.draw({2, 9, 9}), at({1, 260, 1}, 9)}});
  s.accept_long({"several strips", along(0), {s.terms({2, 1030}), at({600, 1}, 2)}});
  s.accept_long({"slices", along(1), {s.terms({2, 2, 8}), at({1, very_many / 4, 1}, 2) - 2}});
  s.accept_long({"many times", along(0), {s.terms({2}), at({very_many}, 2)}});
  s.accept_long({"many rows read one", along(1), {s.terms({1, 2}), at({very_many, 1}, 2)}});
  s.reject({"index 3 is outside an axis of size 3", along(0), {s.draw({3}), tensor({3})}});
  s.reject({"index -4 is outside an axis of size 3", along(0), {s.draw({3}), tensor({-4})}});
  s.reject({"index 2 is outside", along(1), {s.draw({1, 2}), tensor({{0}, {2}})}});
  s.reject({"is outside an axis", along(0), {s.draw({3}), tensor({~std::uint64_t{0}})}});
  s.reject({"index 0 is outside an axis of size 0", along(0), {s.draw({0}), tensor({0})}});
  s.reject({"must have the rank of x", along(0), {s.draw({3, 2}), tensor({0})}});
  s.reject({"do not fit x [3, 2] on axis 0", along(1), {s.draw({3, 2}), at({2, 2}, 2)}});
  s.reject({"indices must be integers", along(0), {s.draw({3}), s.draw({1})}});

  const auto gather_1 = [](Inputs in) { return gather(in[0], 1, in[1]); };
  s.accept({"gather", gather_1, {s.draw({3, 4}), at({3, 2}, 4)}});
  s.accept({"gather, short indices", gather_1, {s.draw({3, 4, 3}), at({1, 5, 2}, 4)}});
  s.reject({"index -1 is outside", gather_1, {s.draw({1, 2}), tensor({-1}, {1, 1})}});
  s.reject({"gather: the indices [3, 1] do not fit", gather_1, {s.draw({1, 2}), at({3, 1}, 2)}});

  const auto slices = [](int axis) {
    return [=](Inputs in) { return index_select(in[0], axis, in[1]); };
  };
  const auto by_take = [](Inputs in) { return take(in[0], in[1]); };
  s.accept({"narrow rows", slices(0), {s.draw({4, 3}), at({2, 3}, 4)}, by_take});
  s.accept({"wide rows", slices(0), {s.draw({4, 17}), at({5}, 4)}});
  s.accept({"columns", slices(-1), {s.draw({3, 4}), at({6}, 4)}});
  s.accept({"slices", slices(1), {s.draw({2, 4, 19}), at({2, 3}, 4)}});
  s.reject({"index -1 is outside", slices(0), {s.draw({4, 17}), tensor({-1})}});
  s.reject({"index 4 is outside", slices(1), {s.draw({2, 4}), tensor({4})}});

  const auto subscript = [](Inputs in) { return in[0][in[1]]; };
  s.accept({"x[indices]", subscript, {s.draw({4, 3}), tensor({{-1, 0}, {3, -4}})}});
  s.reject({"index -5 is outside an axis of size 4", subscript, {s.draw({4, 3}), tensor({-5})}});
}

void add_scatters(Samples& s) {
  const auto at = [&](const Shape& shape, Index size) { return s.draw.indices(shape, size); };
  const auto writing = [](Inputs in) { return scatter(in[0], 1, in[1], in[2]); };
  const auto adding = [](Inputs in) { return scatter_add(in[0], 1, in[1], in[2]); };
  for (const auto& [name, call] : {std::pair<std::string, Call>{"scatter", writing},
                                   std::pair<std::string, Call>{"scatter_add", adding}}) {
    s.accept({name + ", repeats", call, {s.draw({3, 4}), at({3, 7}, 4), s.draw({3, 7})}});
    s.accept({name + ", columns", call, {s.draw({2, 4, 5}), at({2, 3, 5}, 4), s.draw({3, 1})}});
    s.accept({name + ", short indices", call, {s.draw({3, 4}), at({2, 5}, 4), s.draw({2, 5})}});
    s.accept({name + ", nothing", call, {s.draw({3, 4}), at({3, 0}, 4), s.draw({3, 0})}});
    s.accept({name + ", threaded", call, {s.draw({70, 90}), at({70, 260}, 90), s.draw({70, 260})}});
    s.reject({"index 4 is outside", call, {s.draw({1, 4}), tensor({{0, 4}}), s.draw({1, 2})}});
    s.reject({name + ": ", call, {s.draw({1, 4}), tensor({{0, 1}}), s.draw({1, 3})}});
    s.reject({"the value is float32", call, {s.draw({1, 4}), tensor({{0, 1}}), zeros({1, 2})}});
  }
  s.accept_long(
      {"scatter_add", adding, {s.terms({1, 2}), at({1, very_many}, 2), s.terms({1, very_many})}});
  s.accept({"integers",
            adding,
            {at({2, 3}, 9).to(DType::i32), at({2, 5}, 3), (at({2, 5}, 9) - 4).to(DType::i32)}});
  const Tensor flags = zeros({1, 2}, DType::boolean);
  s.reject({"not bool", adding, {flags, tensor({{0, 1}}), flags}});

  const auto put = [](Inputs in) { return put_along_axis(in[0], in[1], in[2]); };
  s.accept({"put, shared indices", put, {s.draw({3, 4}), tensor({{-1, 0, 3}}), s.draw({3, 3})}});
  s.accept({"put, x broadcasts", put, {s.draw({1, 4}), at({3, 2}, 4), s.draw({})}});

  const auto add_slices = [](Inputs in) { return index_add(in[0], 1, in[1], in[2]); };
  s.accept({"index_add", add_slices, {s.draw({2, 3, 5}), tensor({2, 0, 2}), s.draw({2, 3, 5})}});
  s.reject({"must have rank 1", add_slices, {s.draw({2, 3}), at({1, 1}, 3), s.draw({})}});

  const auto hot = [](Inputs in) { return one_hot(in[0], 4); };
  s.accept({"one_hot", hot, {at({2, 3}, 4)}});
  s.reject({"index 4 is outside an axis of size 4", hot, {tensor({4})}});
  s.reject({"index -1 is outside an axis of size 4", hot, {tensor({-1})}});
}

void add_masks(Samples& s) {
  const auto mask = [&](const Shape& shape) { return s.draw(shape) > 0; };
  const auto selected = [](Inputs in) { return masked_select(in[0], in[1]); };
  s.accept({"masked_select", selected, {s.draw({3, 7}), mask({3, 7})}});
  s.accept({"masked_select, broadcast", selected, {s.draw({3, 1}), mask({7})}});
  s.accept({"masked_select, none", selected, {s.draw({3}), zeros({3}, DType::boolean)}});
  s.reject({"the mask is int32 but must be bool", selected, {s.draw({2}), tensor({0, 1})}});

  const auto subscript = [](Inputs in) { return in[0][in[1]]; };
  s.accept({"x[mask]", subscript, {s.draw({3, 4, 2}), mask({3, 4})}});
  s.reject({"must match the first axes of [3, 4]", subscript, {s.draw({3, 4}), mask({4})}});

  const auto filled = [](Inputs in) { return masked_fill(in[0], in[1], in[2]); };
  s.accept({"masked_fill", filled, {s.draw({3, 7}), mask({7}), s.draw({})}});
  s.reject({"must broadcast to x [7]", filled, {s.draw({7}), mask({3, 7}), s.draw({})}});

  s.accept({"nonzero", [](Inputs in) { return nonzero(in[0]); }, {s.draw.indices({3, 2, 4}, 2)}});
}

const Family family("select", [](Samples& s) {
  add_gathers(s);
  add_scatters(s);
  add_masks(s);
});

}  // namespace
}  // namespace autodiff::test
