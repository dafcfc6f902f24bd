#include "autodiff/ops/norm.hpp"

#include "autodiff/ops/dropout.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

const Family norm_family("norm", [](Samples& s) {
  const auto call = [](Inputs in) { return layer_norm(in[0], in[1], in[2], 1e-5); };
  const std::vector<Shape> shapes{{4, 7}, {3, 37}, {5}, {2, 3, 4}, {0, 3}, {3, 0}, {200, 96}};
  for (const Shape& shape : shapes) {
    s.accept({to_string(shape), call, {s.draw(shape), s.draw({shape[-1]}), s.draw({shape[-1]})}});
  }
  s.accept({"one vector as gain and bias",
            [](Inputs in) { return layer_norm(in[0], in[1], in[1]); },
            {s.draw({3, 5}), s.draw({5})}});
  Tensor spiked = s.terms({1, very_many});
  spiked.write<double>()[0] = 1e4;
  for (const Tensor& x : {s.terms({very_many / 4, 8}), s.terms({2, very_many}), spiked}) {
    s.accept_long(
        {to_string(x.shape()), call, {x, s.terms({x.shape(1)}), zeros({x.shape(1)}, DType::f64)}});
  }
  s.reject({"the gain is [2] but must be [3]", call, {s.draw({1, 3}), s.draw({2}), s.draw({3})}});
  s.reject({"x is a scalar", call, {s.draw({}), s.draw({1}), s.draw({1})}});
});

Call drop(double rate) {
  return [=](Inputs in) { return dropout(in[0], rate); };
}

const Family dropout_family("dropout", [](Samples& s) {
  s.accept({"odd size", drop(0.3), {s.draw({5, 7})}});
  s.accept({"everything", drop(1), {s.draw({4})}});
  s.accept({"empty", drop(0.5), {s.draw({0, 2})}});
  s.accept({"threaded", drop(0.1), {s.draw({20'001})}});
  s.reject({"rate must be from 0 to 1, not 1.5", drop(1.5), {s.draw({2})}});
  s.reject({"rate must be from 0 to 1, not nan", drop(nan), {s.draw({2})}});
});

}  // namespace
}  // namespace autodiff::test
