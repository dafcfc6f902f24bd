#include "autodiff/ops/softmax.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

const Family family("softmax", [](Samples& s) {
  const auto add = [&](const Shape& shape, int axis, double temperature = 1) {
    const std::string where = " of " + to_string(shape) + " along " + std::to_string(axis);
    const SoftmaxOptions options{axis, temperature};
    const std::vector<Var> x{s.draw(shape, 2)};
    s.accept({"softmax" + where, [=](Inputs in) { return softmax(in[0], options); }, x});
    s.accept({"log_softmax" + where, [=](Inputs in) { return log_softmax(in[0], options); }, x});
    if (shape[axis] == 0) return;  // logsumexp is then -infinity, which has no finite differences
    const LogSumExpOptions reduce{axis, temperature != 1};
    s.accept({"logsumexp" + where, [=](Inputs in) { return logsumexp(in[0], reduce); }, x});
  };
  add({5, 17}, -1);
  add({33}, 0, 0.5);
  add({4, 1}, 1);
  add({7, 19}, 0);
  add({2, 5, 3}, -2, 2.5);
  add({0, 3}, 1);
  add({0, 3}, 0);
  add({3, 0}, 0);
  add({3, 0}, 1);
  add({1000, 17}, 1);
  add({3, 3001}, 1);
  add({2, 35, 131}, 1);
  add({600, 2}, 0);
  for (const int axis : {0, 1}) {
    const std::vector<Var> x{s.terms(Shape{2, 2}.with(axis, very_many))};
    s.accept_long({"softmax", [=](Inputs in) { return softmax(in[0], {axis}); }, x});
    s.accept_long({"log_softmax", [=](Inputs in) { return log_softmax(in[0], {axis}); }, x});
    s.accept_long({"logsumexp", [=](Inputs in) { return logsumexp(in[0], {axis}); }, x});
  }

  const auto sequences = [](Inputs in) { return softmax_sequences(in[0]); };
  s.accept({"sequences", sequences, {s.ragged({0, 3, 1, 0, 5, 0}, 19)}});
  s.accept({"sequences, one column", sequences, {s.ragged({18, 0, 2}, 1)}});
  s.accept({"sequences, no layout", sequences, {s.draw({4, 2})}});
  s.accept({"sequences, none", sequences, {s.ragged(Layout(std::vector<Index>()), 4)}});
  s.accept({"sequences, no columns", sequences, {s.ragged({3}, 0)}});
  s.accept({"sequences, threaded", sequences, {s.ragged({40, 1, 0, 61}, 133)}});

  const auto with = [](SoftmaxOptions options) {
    return [=](Inputs in) { return softmax(in[0], options); };
  };
  s.reject(
      {"temperature must be finite and above 0, not 0", with({.temperature = 0}), {s.draw({2})}});
  s.reject({"not nan", with({.temperature = nan}), {s.draw({2})}});
  s.reject({"softmax: x is [2, 3] and has no axis -3", with({.axis = -3}), {s.draw({2, 3})}});
  s.reject({"has no axis -1", [](Inputs in) { return logsumexp(in[0]); }, {s.draw({})}});
  s.reject({"not int32", [](Inputs in) { return log_softmax(in[0]); }, {tensor({1, 2})}});
  s.reject({"x is [4] but must have rank 2", sequences, {s.draw({4})}});
});

}  // namespace
}  // namespace autodiff::test
