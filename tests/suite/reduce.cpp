#include "autodiff/ops/reduce.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

using Reduce = Var (*)(const Var&, const Axes&, const ReduceOptions&);

Call over(Reduce op, const Axes& axes, bool keepdims = false) {
  return [=](Inputs in) { return op(in[0], axes, {.keepdims = keepdims}); };
}

void add_reduction(Samples& s, const std::string& name, Reduce op) {
  s.accept({name + " of all", over(op, {}), {s.draw({3, 19})}});
  s.accept({name + " of a scalar", over(op, {}), {s.draw({})}});
  s.accept({name + " over no axis", over(op, std::vector<int>()), {s.draw({2, 3})}});
  s.accept({name + " of each row", over(op, -1, true), {s.draw({3, 37})}});
  s.accept({name + " of each column", over(op, 0), {s.draw({3, 19})}});
  s.accept({name + " of the middle", over(op, {2, 1}), {s.draw({2, 3, 2, 5})}});
  s.accept({name + " of the outer axes", over(op, {0, 2}, true), {s.draw({3, 4, 5})}});
  s.accept({name + " of every other axis", over(op, {1, 3}), {s.draw({2, 3, 2, 3, 2})}});
  s.accept({name + " of no rows", over(op, 1), {s.draw({0, 3})}});
  s.accept({name + " of many rows", over(op, 1), {s.draw({600, 30})}});
  s.accept({name + " of a long vector", over(op, 0), {s.draw({70001})}});
  s.accept({name + " of long columns", over(op, 0), {s.draw({130, 300})}});
  s.accept_long({name + " of each column", over(op, 0), {s.terms({very_many, 2})}});
  s.accept_long({name + " of the outer axes", over(op, {0, 2}), {s.terms({2, 2, very_many / 2})}});
  s.reject({name + ": axis -2 is named twice", over(op, {0, -2}), {s.draw({2, 3})}});
  s.reject({"has no axis 2", over(op, 2), {s.draw({2, 3})}});
}

const Family family("reduce", [](Samples& s) {
  add_reduction(s, "sum", sum);
  add_reduction(s, "mean", mean);
  add_reduction(s, "max", max);
  add_reduction(s, "min", min);
  s.accept({"sum of nothing", over(sum, 0), {s.draw({0, 3})}});
  s.accept({"mean of nothing", over(mean, 0), {s.draw({0, 3})}});
  s.accept({"argmax and argmin, beside a real output",
            [](Inputs in) {
              return std::vector{argmax(in[0]), argmin(in[0], 0), sum(in[0])};
            },
            {s.draw({5, 37})}});

  s.reject({"a reduced axis is empty", over(max, 0), {s.draw({0, 3})}});
  s.reject({"a reduced axis is empty", [](Inputs in) { return argmin(in[0]); }, {s.draw({3, 0})}});
});

}  // namespace
}  // namespace autodiff::test
