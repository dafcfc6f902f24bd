#include "autodiff/ops/arithmetic.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

using Binary = Var (*)(const Operand&, const Operand&);

Call on_two(Binary op) {
  return [=](Inputs in) { return op(in[0], in[1]); };
}

void add_broadcasts(Samples& s, const std::string& name, Binary op) {
  const std::vector<std::pair<Shape, Shape>> pairs{
      {{}, {}},        {{19}, {19}},        {{3, 19}, {}},          {{1}, {3, 5}},
      {{3, 19}, {19}}, {{1, 5}, {3, 5}},    {{3, 19}, {3, 1}},      {{4, 1}, {1, 5}},
      {{5}, {1, 5}},   {{2, 3, 4}, {3, 1}}, {{2, 1, 4}, {1, 3, 1}}, {{2, 1, 3, 1, 2}, {2, 1, 3, 1}},
      {{0, 3}, {3}},   {{2, 0}, {2, 1}}};
  for (const auto& [a, b] : pairs) {
    s.accept({name + " of " + to_string(a) + " and " + to_string(b),
              on_two(op),
              {s.draw.between(a, -1, 2), s.draw.between(b, 0.5, 2)}});
  }
  s.accept({name + " with numbers",
            [=](Inputs in) { return op(1.25, op(in[0], 0.75)); },
            {s.draw.between({7}, 1, 2)}});
  s.accept({name + " with itself",
            [=](Inputs in) { return op(in[0], in[0]); },
            {s.draw.between({7}, 1, 2)}});
  s.accept_long(
      {name + " with a row", on_two(op), {s.terms({very_many, 2}), tensor({0.25, 0.125})}});
  s.reject({name + ": shapes [2, 3] and [2] do not broadcast",
            on_two(op),
            {s.draw({2, 3}), s.draw({2})}});
  s.reject({name + ": b is float32", on_two(op), {s.draw({2}), zeros({2})}});
}

void add_where(Samples& s) {
  const auto choose = [](Inputs in) { return where(in[0], in[1], in[2]); };
  const auto mask = [&](const Shape& shape) { return s.draw(shape) > 0; };
  s.accept({"where", choose, {mask({3, 5}), s.draw({3, 5}), s.draw({3, 5})}});
  s.accept({"where, broadcast", choose, {mask({4, 1, 1}), s.draw({3, 1}), s.draw({5})}});
  s.accept({"where, empty", choose, {mask({0, 2}), s.draw({2}), s.draw({})}});
  s.accept({"where, threaded", choose, {mask({9000}), s.draw({9000}), s.draw({9000})}});
  s.accept(
      {"where with a number", [](Inputs in) { return where(in[0] > 0, in[0], 0); }, {s.draw({9})}});
  s.reject({"the condition is float64", choose, {s.draw({2}), s.draw({2}), s.draw({2})}});
  s.reject({"do not broadcast", choose, {mask({3}), s.draw({2}), s.draw({2})}});
}

const Family family("arithmetic", [](Samples& s) {
  s.order = 3;
  add_broadcasts(s, "add", add);
  add_broadcasts(s, "sub", sub);
  add_broadcasts(s, "mul", mul);
  add_broadcasts(s, "div", div);
  add_broadcasts(s, "maximum", maximum);
  add_broadcasts(s, "minimum", minimum);
  for (const Shape& b : {Shape{3, 90, 67}, Shape{67}, Shape{90, 1}}) {
    s.accept({"mul, threaded", on_two(mul), {s.draw({3, 90, 67}, 0.2), s.draw(b)}});
  }
  add_where(s);

  const Tensor integers = tensor({1, 2});
  s.reject({"does not fit", [](Inputs in) { return in[0] * 1e12; }, {integers}});
  s.reject({"two plain numbers", [](Inputs) { return add(1, 2); }, {}});
  s.reject({"different lengths", on_two(add), {s.ragged({1, 2}, 2), s.ragged({2, 1}, 2)}});
  s.reject({"less: b is float32", on_two(less), {s.draw({2}), zeros({2})}});
  s.reject({"must be bool", [](Inputs in) { return logical_or(in[0], in[0]); }, {integers}});
});

}  // namespace
}  // namespace autodiff::test
