#include "autodiff/ops/dense.hpp"

#include "autodiff/ops/rearrange.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Call product(GemmOptions options) {
  return [=](Inputs in) { return gemm(in[0], in[1], options); };
}

void add_gemm(Samples& s) {
  s.accept({"gemm", product({}), {s.draw({3, 5}), s.draw({5, 4})}});
  s.accept({"gemm, a transposed", product({true, false}), {s.draw({5, 3}), s.draw({5, 4})}});
  s.accept({"gemm, b transposed", product({false, true}), {s.draw({3, 5}), s.draw({4, 5})}});
  s.accept({"gemm, both transposed", product({true, true}), {s.draw({5, 3}), s.draw({4, 5})}});
  s.accept({"gemm, no depth", product({}), {s.draw({2, 0}), s.draw({0, 3})}});
  s.accept({"gemm, no rows", product({}), {s.draw({0, 2}), s.draw({2, 3})}});
  s.accept({"gemm, tiled", product({true, true}), {s.draw({3, 330}, 0.1), s.draw({515, 3}, 0.1)}});
  for (const bool transpose_a : {false, true}) {
    const auto by_gemm = [=](Inputs in) {
      return gemm(in[0], transpose(in[1]), {transpose_a, true});
    };
    // Rows of 256 are copied in strips, and the others are read in place.
    for (const auto [tall, a, b] :
         {std::array<Index, 3>{49, 1, 2}, {131, 53, 97}, {131, 256, 25}, {50, 0, 3}}) {
      s.accept({"gemm, tall",
                product({transpose_a, false}),
                {s.draw({tall, a}), s.draw({transpose_a ? tall : a, b}, 0.1)},
                by_gemm});
    }
  }
  s.accept({"gemm of a matrix with itself",
            [](Inputs in) { return gemm(in[0], in[0]); },
            {s.draw({3, 3})}});
  s.accept_long({"gemm, deep", product({}), {s.terms({2, very_many}), s.terms({very_many, 2})}});
  s.accept_long({"gemm, tall", product({}), {s.terms({very_many, 2}), s.terms({2, 3})}});

  s.reject({"inner sizes of a [2, 3] and b [2, 3]", product({}), {s.draw({2, 3}), s.draw({2, 3})}});
  s.reject({"must have rank 2", product({}), {s.draw({3}), s.draw({3, 1})}});
  s.reject({"b is float32", product({}), {s.draw({1, 1}), zeros({1, 1})}});
}

void add_affine(Samples& s) {
  const auto biased = [](Inputs in) { return affine(in[0], in[1], in[2]); };
  const auto unbiased = [](Inputs in) { return affine(in[0], in[1]); };
  const auto by_gemm = [](Inputs in) { return gemm(in[0], in[1], {.transpose_b = true}); };
  s.accept({"affine", biased, {s.draw({9, 5}), s.draw({53, 5}), s.draw({53})}});
  s.accept({"affine of a vector", biased, {s.draw({5}), s.draw({2, 5}), s.draw({2})}});
  s.accept({"affine of rank 3", biased, {s.draw({2, 3, 4}), s.draw({1, 4}), s.draw({1})}});
  s.accept({"affine, no rows", biased, {s.draw({0, 4}), s.draw({3, 4}), s.draw({3})}});
  s.accept({"affine, no inputs", biased, {s.draw({2, 0}), s.draw({3, 0}), s.draw({3})}});
  s.accept({"affine, no outputs", biased, {s.draw({2, 3}), s.draw({0, 3}), s.draw({0})}});
  for (Index rows = 1; rows <= 9; ++rows) {
    s.accept(
        {"affine, every tile", unbiased, {s.draw({rows, 3}), s.draw({rows * 11, 3})}, by_gemm});
  }
  s.accept({"affine, threaded", unbiased, {s.draw({130, 90}), s.draw({150, 90}, 0.1)}, by_gemm});
  s.accept({"affine, weights past the cache",
            biased,
            {s.draw({2, 520}), s.draw({510, 520}, 0.05), s.draw({510})}});
  s.accept({"affine, in blocks of depth",
            unbiased,
            {s.draw({3, 1100}), s.draw({5, 1100}, 0.03)},
            by_gemm});
  s.accept_long(
      {"affine, many rows", biased, {s.terms({very_many, 2}), s.terms({3, 2}), s.terms({3})}});
  for (const Index depth : {very_many / 16, very_many}) {
    s.accept_long(
        {"affine, deep", biased, {s.terms({2, depth}), s.terms({1, depth}), s.terms({1})}});
  }

  s.reject({"affine: x is [37, 96] but W [288, 128] needs 128 columns",
            unbiased,
            {s.draw({37, 96}), s.draw({288, 128})}});
  s.reject({"b is [2] but must be [3]", biased, {s.draw({1, 2}), s.draw({3, 2}), s.draw({2})}});
}

const Family family("dense", [](Samples& s) {
  add_gemm(s);
  add_affine(s);
});

}  // namespace
}  // namespace autodiff::test
