#include "autodiff/ops/statistics.hpp"

#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

const Family family("statistics", [](Samples& s) {
  const auto variance = [](Inputs in) { return var(in[0], {0, 2}, {.correction = 1}); };
  const auto deviation = [](Inputs in) { return stddev(in[0], -1, {.keepdims = true}); };
  s.accept({"var", variance, {s.draw({3, 2, 7})}});
  s.accept({"stddev", deviation, {s.draw({3, 19})}, [](Inputs in) {
              return sqrt(var(in[0], -1, {.keepdims = true}));
            }});
  s.accept({"stddev of nothing", deviation, {s.draw({3, 0})}});
  s.accept_long({"stddev", deviation, {s.terms({very_many})}});
  s.reject({"var: the correction is 1 but must be less than the count, 1",
            variance,
            {s.draw({1, 2, 1})}});
  s.reject({"stddev: x must be float32 or float64", deviation, {tensor({1, 2})}});

  const auto norms = [](double p) { return [=](Inputs in) { return norm(in[0], p, -1); }; };
  for (const double p : {2.0, 4.0, 3.0, 1.5, 0.5, -1.0}) {
    const Tensor x = s.draw.between({3, 7}, 0.5, 2) * tensor({1., -1., 1., 1., -1., -1., 1.});
    s.accept({"norm " + std::to_string(p), norms(p), {x}, [=](Inputs in) {
                return pow(sum(pow(abs(in[0]), p), -1), 1 / p);
              }});
  }
  for (const double p : {0.0, 1.0, inf, -inf}) {
    s.accept(
        {"norm " + std::to_string(p), norms(p), {tensor({{0.5, -3.0, 1.0}, {2.0, -1.0, 4.0}})}});
  }
  s.accept({"norm, outer axes",
            [](Inputs in) {
              return norm(in[0], 2, {0, 2});
            },
            {s.draw({3, 2, 5})}});
  s.accept({"norm, no rows", norms(2), {s.draw({0, 3})}});
  s.accept_long({"norm", norms(2), {s.terms({very_many})}});
  s.reject({"norm: p must be a number", norms(nan), {s.draw({3})}});
  s.reject({"a reduced axis is empty", norms(-2), {s.draw({0})}});

  const auto counts = [](Inputs in) {
    return std::vector{count_nonzero(in[0], 1), any(in[0], 1), all(in[0], 1)};
  };
  s.accept({"counts", counts, {s.draw.indices({19, 2}, 2)}});
  s.reject({"count_nonzero: ", counts, {s.draw({3})}});
});

}  // namespace
}  // namespace autodiff::test
