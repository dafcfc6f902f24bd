#include "autodiff/ops/maxout.hpp"

#include "autodiff/ops/dense.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "autodiff/ops/window.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

void add_maxout(Samples& s) {
  const auto call = [](Inputs in) { return maxout(in[0]); };
  for (const Index pieces : {1, 2, 3, 4, 7}) s.accept({"maxout", call, {s.draw({3, 7, pieces})}});
  s.accept({"maxout, no rows", call, {s.draw({0, 4, 3})}});
  s.accept({"maxout, ties", call, {tensor({3.0, 3.0, 1.0, 2.0}, {1, 2, 2})}});
  s.accept({"maxout, threaded", call, {s.draw({70, 50, 3})}});
  s.reject({"from 1 to 2^24 pieces", call, {s.draw({2, 3, 0})}});
}

Call fused(Index window) {
  return [=](Inputs in) { return window_maxout(in[0], in[1], in[2], window); };
}

void add_window_maxout(Samples& s, const Layout& layout, Index width, Index window, Index outputs,
                       Index pieces) {
  const Index depth = (2 * window + 1) * width;
  const auto plain = [=](Inputs in) {
    const Var scores = affine(seq2col(in[0], window), reshape(in[1], {outputs * pieces, depth}),
                              reshape(in[2], {outputs * pieces}));
    return maxout(reshape(scores, {layout.rows(), outputs, pieces}));
  };
  s.accept(
      {"window_maxout of width " + std::to_string(width),
       fused(window),
       {s.ragged(layout, width), s.draw({outputs, pieces, depth}, 0.2), s.draw({outputs, pieces})},
       plain});
}

const Family family("maxout", [](Samples& s) {
  add_maxout(s);
  add_window_maxout(s, {0, 3, 1, 0, 5, 0}, 3, 1, 4, 3);
  add_window_maxout(s, {2, 1}, 5, 3, 2, 2);
  add_window_maxout(s, {6}, 17, 0, 19, 1);
  add_window_maxout(s, {0}, 4, 1, 3, 2);
  add_window_maxout(s, {3}, 0, 1, 3, 2);
  add_window_maxout(s, {3}, 2, 1, 0, 2);
  add_window_maxout(s, {4, 2}, 131, 1, 5, 5);            // several slices, the last part empty
  add_window_maxout(s, {63, 2, 0, 70, 1}, 33, 2, 9, 3);  // sequences across tiles
  add_window_maxout(s, {9, 5}, 96, 1, 37, 3);            // several blocks of outputs
  add_window_maxout(s, {150, 1, 149}, 2, 2, 3, 2);       // several tiles of dx
  add_window_maxout(s, {18, 1}, 2, 1, 67, 2);            // a whole word of winners, and more
  add_window_maxout(s, {18, 1}, 2, 1, 14, 17);           // five bits for each winner

  add_window_maxout(s, {5, 0, 6, 1, 7, 8, 113}, 35, 1, 17, 2);  // Winograd, every length of group
  s.accept_long({"window_maxout",
                 fused(1),
                 {s.terms({very_many, 2}), s.draw({3, 2, 6}), s.draw({3, 2}, 0.1)}});

  s.reject({"x is [4, 2] in windows of 3 rows but W [2, 3, 5] needs 5 columns",
            fused(1),
            {s.draw({4, 2}), s.draw({2, 3, 5}), s.draw({2, 3})}});
  s.reject({"b is [6]", fused(0), {s.draw({4, 2}), s.draw({2, 3, 2}), s.draw({6})}});
});

}  // namespace
}  // namespace autodiff::test
