#include "autodiff/ops/embedding.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

const Family family("embedding", [](Samples& s) {
  const auto gather = [](Inputs in) { return gather_add(in[0], in[1]); };
  s.accept({"gather, repeats", gather, {s.draw({4, 19}), tensor({{0, 0}, {3, 1}, {0, 3}})}});
  s.accept({"gather, no row", gather, {s.draw({3, 2}), tensor({{-1, 2}, {-7, -1}})}});
  s.accept({"gather, a vector", gather, {s.draw({3, 2}), tensor({2, 0, 2})}});
  s.accept({"gather, nothing", gather, {s.draw({3, 2}), zeros({0, 4}, DType::i32)}});
  s.accept({"gather, threaded", gather, {s.draw({50, 96}), s.draw.indices({300, 4}, 50)}});
  s.accept({"gather, frequent rows and rare", gather, {s.draw({3, 19}), s.draw.indices({770}, 3)}});
  for (const Index width : {1, 7, 8}) {
    s.accept({"gather, narrow rows", gather, {s.draw({5, width}), s.draw.indices({100, 3}, 5)}});
  }
  s.accept({"gather, a frequent row of a long table",
            gather,
            {s.draw({700, 2}), s.draw.indices({600}, 2)}});
  s.accept({"gather, long bags", gather, {s.draw({40, 3}, 0.1), s.draw.indices({2, 300}, 40)}});
  s.accept_long(
      {"gather, many lookups", gather, {s.terms({2, 2}), s.draw.indices({very_many}, 2)}});
  s.accept_long({"gather, one bag", gather, {s.terms({2, 2}), s.draw.indices({1, very_many}, 2)}});
  s.reject({"index 3 is outside a table of 3 rows", gather, {s.draw({3, 2}), tensor({{3}})}});
  s.reject({"is outside a table", gather, {s.draw({3, 2}), tensor({~std::uint64_t{0}})}});
  s.reject({"indices must be integers", gather, {s.draw({3, 2}), s.draw({1, 1})}});

  const auto scatter = [](Inputs in) { return scatter_add(in[0], in[1], in[2]); };
  s.accept({"scatter", scatter, {s.draw({3, 5}), tensor({2, -1, 2, 0}), s.draw({4, 5})}});
  s.accept({"scatter, rank 2", scatter, {s.draw({3, 2}), tensor({{1, 1}}), s.draw({1, 2, 2})}});
  s.accept({"scatter, nothing", scatter, {s.draw({3, 2}), zeros({0}, DType::i64), s.draw({0, 2})}});
  s.accept_long({"scatter",
                 scatter,
                 {s.terms({2, 1}), s.draw.indices({very_many}, 2), s.terms({very_many, 1})}});
  s.reject({"index 5 is outside", scatter, {s.draw({3, 2}), tensor({5}), s.draw({1, 2})}});
  s.reject({"values is [2, 2]", scatter, {s.draw({3, 2}), tensor({1}), s.draw({2, 2})}});
});

}  // namespace
}  // namespace autodiff::test
