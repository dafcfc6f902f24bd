#include "autodiff/ops/matmul.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/reduce.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Var by_broadcasting(Inputs in) { return sum(stack({in[0]}, -1) * stack({in[1]}, -3), -2); }

const Family family("matmul", [](Samples& s) {
  const auto product = [](Inputs in) { return matmul(in[0], in[1]); };
  const auto accept = [&](const Shape& a, const Shape& b) {
    Sample sample{to_string(a) + " times " + to_string(b), product, {s.draw(a), s.draw(b)}};
    if (a.rank() > 1 && b.rank() > 1) sample.plain = by_broadcasting;
    s.accept(sample);
  };
  accept({3, 5}, {5, 4});
  accept({2, 3, 5}, {2, 5, 4});
  accept({2, 3, 5}, {5, 4});
  accept({3, 5}, {2, 5, 4});
  accept({2, 1, 3, 2}, {3, 2, 4});
  accept({5}, {5});
  accept({5}, {2, 5, 3});
  accept({2, 3, 5}, {5});
  accept({2, 3, 0}, {2, 0, 4});
  accept({0, 3, 2}, {1, 2, 4});
  accept({1, 2, 1, 3, 2}, {2, 1, 3, 2, 4});
  accept({3, 2}, {0, 2, 4});
  accept({40, 17, 3}, {40, 3, 19});
  accept({4, 3}, {5, 3, 1});
  accept({24, 24}, {2, 24, 33});
  s.accept_long({"two vectors", product, {s.terms({very_many}), s.terms({very_many})}});
  s.accept_long({"a tall stack", product, {s.terms({2, 2}), s.terms({very_many, 2, 1})}});

  s.reject({"inner sizes of a [2, 3] and b [2]", product, {s.draw({2, 3}), s.draw({2})}});
  s.reject({"do not broadcast", product, {s.draw({2, 1, 1}), s.draw({3, 1, 1})}});
  s.reject({"is a scalar", product, {s.draw({}), s.draw({2})}});
});

}  // namespace
}  // namespace autodiff::test
