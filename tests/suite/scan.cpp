#include "autodiff/ops/scan.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

const Family family("scan", [](Samples& s) {
  const auto sums = [](int axis) { return [=](Inputs in) { return cumsum(in[0], axis); }; };
  s.accept({"cumsum, rows", sums(-1), {s.draw({3, 67})}});
  s.accept({"cumsum, few columns", sums(1), {s.draw({3, 5, 2})}});
  s.accept({"cumsum, columns", sums(1), {s.draw({2, 67, 9})}});
  s.accept({"cumsum, threaded", sums(0), {s.draw({9, 2100})}});
  s.accept({"cumsum, nothing", sums(1), {s.draw({3, 0})}});
  s.accept({"cumsum, integers", sums(0), {(s.draw.indices({4200}, 9) - 5).to(DType::i32)}});
  s.accept_long({"cumsum, a row", sums(0), {s.terms({very_many})}});
  s.accept_long({"cumsum, columns", sums(0), {s.terms({very_many / 8, 8})}});
  s.reject({"cumsum: shape [3] has no axis 1", sums(1), {s.draw({3})}});

  // Few factors are multiplied, so that a large scale or offset still fits.
  const auto products = [](int axis) { return [=](Inputs in) { return cumprod(in[0], axis); }; };
  const Tensor with_zeros = tensor({{2.0, 0.0, 3.0, -0.5}, {0.0, 1.5, 0.0, 2.0}});
  s.accept({"cumprod, rows", products(-1), {s.draw({3, 4})}});
  s.accept({"cumprod, columns", products(0), {s.draw({4, 9})}});
  s.accept({"cumprod, zeros", products(-1), {with_zeros}});
  s.accept({"cumprod, long",
            [](Inputs in) { return cumprod(1 + in[0] / (2 + in[0] * in[0]) * 0.25); },
            {s.draw({2, 131})}});
  s.accept({"cumprod, nothing", products(1), {s.draw({3, 0})}});
  s.accept({"cumprod, integers", products(1), {s.draw.indices({2, 7}, 5) - 7}});
  s.reject({"cumprod: shape [] has no axis -1", products(-1), {s.draw({})}});

  const auto product = [](const Axes& axes) {
    return [=](Inputs in) { return prod(in[0], axes); };
  };
  s.accept({"prod, zeros", product(1), {with_zeros}});
  s.accept({"prod, outer axes", product({0, 2}), {s.draw({2, 3, 2})}});
  s.accept({"prod, a scalar", product({}), {s.draw({})}});
  s.accept({"prod, nothing", product(0), {s.draw({0, 3})}});
  s.reject({"prod: axis -1 is named twice", product({0, -1}), {s.draw({3})}});
});

}  // namespace
}  // namespace autodiff::test
