#include "autodiff/ops/window.hpp"

#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Call with_window(Index window) {
  return [=](Inputs in) { return seq2col(in[0], window); };
}

const Family family("window", [](Samples& s) {
  s.accept({"one sequence", with_window(1), {s.draw({5, 3})}});
  s.accept({"empty sequences", with_window(2), {s.ragged({0, 3, 0, 1, 4, 0}, 19)}});
  s.accept({"window 0", with_window(0), {s.ragged({2, 1}, 4)}});
  s.accept({"window past the length", with_window(5), {s.ragged({2, 3}, 2)}});
  s.accept({"no rows", with_window(1), {s.draw({0, 4})}});
  s.accept({"no columns", with_window(1), {s.ragged({3}, 0)}});
  s.accept({"threaded", with_window(1), {s.ragged({70, 1, 0, 130}, 48)}});

  s.reject({"window must be from 0", with_window(-1), {s.draw({2, 2})}});
  s.reject({"x is [4] but must have rank 2", with_window(1), {s.draw({4})}});
  s.reject({"must be float32 or float64, not int32", with_window(1), {tensor({{1, 2}})}});
});

}  // namespace
}  // namespace autodiff::test
