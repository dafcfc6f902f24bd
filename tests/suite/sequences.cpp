// Pooling, positions, attention and the CRF.

#include "autodiff/ops/attention.hpp"
#include "autodiff/ops/crf.hpp"
#include "autodiff/ops/pooling.hpp"
#include "autodiff/ops/position.hpp"
#include "suite/samples.hpp"

namespace autodiff::test {
namespace {

Call unary(Var (*function)(const Var&)) {
  return [=](Inputs in) { return function(in[0]); };
}

Call repeat_over(const Layout& layout) {
  return [=](Inputs in) { return repeat_over_sequences(in[0], layout); };
}

const Family pooling("pooling", [](Samples& s) {
  const std::vector<std::pair<std::string, Call>> reductions{{"sum", unary(reduce_sum)},
                                                             {"mean", unary(reduce_mean)},
                                                             {"max", unary(reduce_max)},
                                                             {"first", unary(reduce_first)},
                                                             {"last", unary(reduce_last)}};
  for (const auto& [name, call] : reductions) {
    s.accept({name + " of one sequence", call, {s.draw({5, 3})}});
    s.accept({name + " of a batch", call, {s.ragged({3, 1, 4}, 19)}});
    s.accept({name + " of no sequences", call, {s.ragged(Layout(std::vector<Index>()), 4)}});
    s.accept({name + " of no columns", call, {s.ragged({3}, 0)}});
    s.accept({name + ", threaded", call, {s.ragged({70, 1, 200, 9, 66}, 50)}});
    s.accept_long({name, call, {s.terms({very_many, 2})}});
    s.reject({"x is [4] but must have rank 2", call, {s.draw({4})}});
    s.reject({"must be float32 or float64, not int32", call, {tensor({{1, 2}})}});
    const Ragged holes = s.ragged({2, 0, 3, 0}, 5);
    if (name == "sum" || name == "mean") {
      s.accept({name + " of empty sequences", call, {holes}});
    } else {
      s.reject({"reduce_" + name + ": sequence 1 is empty", call, {holes}});
    }
  }
  s.accept({"repeat", repeat_over({2, 0, 3, 1}), {s.draw({4, 19})}});
  s.accept({"repeat, threaded", repeat_over({200, 0, 130}), {s.draw({3, 50})}});
  s.accept_long({"repeat", repeat_over({very_many}), {s.terms({1, 2})}});
  s.reject({"x is [3, 2] but there are 2 sequences", repeat_over({1, 2}), {s.draw({3, 2})}});
  s.reject({"the layout is undefined", repeat_over(Layout()), {s.draw({1, 2})}});
});

Call positions(PositionOptions options = {}) {
  return [=](Inputs in) { return add_positions(in[0], options); };
}

const Family position("position", [](Samples& s) {
  s.accept({"one sequence", positions(), {s.draw({5, 4})}});
  s.accept({"odd width", positions({.period = 100, .first = 7}), {s.ragged({0, 3, 0, 5}, 19)}});
  s.accept({"no rows", positions(), {s.draw({0, 4})}});
  s.accept({"no columns", positions(), {s.ragged({3}, 0)}});
  s.accept({"threaded", positions(), {s.ragged({70, 1, 0, 150}, 48)}});

  s.reject({"period must be finite and above 0", positions({.period = 0}), {s.draw({2, 2})}});
  s.reject({"first position must be from 0", positions({.first = -1}), {s.draw({2, 2})}});
  s.reject({"x is [4] but must have rank 2", positions(), {s.draw({4})}});
});

Call attend(AttentionOptions options) {
  return [=](Inputs in) { return attention(in[0], in[1], in[2], options); };
}

const Family attention_family("attention", [](Samples& s) {
  const auto cross = [&](const Layout& queries, const Layout& keys, Index width, Index out) {
    return std::vector<Var>{s.ragged(queries, width), s.ragged(keys, width), s.ragged(keys, out)};
  };
  const auto self = [&](const Layout& layout, Index width) {
    return cross(layout, layout, width, width);
  };
  for (const bool causal : {false, true}) {
    const std::string kind = causal ? "causal, " : "";
    const Call one = attend({.heads = 1, .causal = causal});
    const Call two = attend({.heads = 2, .causal = causal});
    s.accept({kind + "one sequence", one, {s.draw({5, 3}), s.draw({5, 3}), s.draw({5, 3})}});
    s.accept({kind + "empty sequences", two, self({0, 3, 0, 1, 18, 0}, 10)});
    s.accept({kind + "cross", two, cross({2, 3, 0, 5}, {4, 0, 2, 3}, 6, 38)});
    s.accept({kind + "no rows", two, self({0}, 4)});
    s.accept({kind + "no columns", two, cross({3}, {2}, 0, 4)});
    s.accept({kind + "blocks, threaded", two, cross({110, 7, 99}, {150, 9, 30}, 14, 6)});
  }
  s.accept({"one input thrice",
            [](Inputs in) { return attention(in[0], in[0], in[0], {.heads = 2}); },
            {s.ragged({3, 2}, 4)}});
  s.accept({"wide heads", attend({}), self({8}, 64)});
  const Tensor many = s.terms({very_many / 2, 2});
  const Tensor few = tensor({{1.0, -1.0}, {0.5, 2.0}});
  s.accept_long({"many keys", attend({}), {few, many, many}});
  s.accept_long({"many queries", attend({}), {many, few, few}});
  for (const bool causal : {false, true}) {
    const std::string kind = causal ? "causal, " : "";
    const Call dropping = attend({.heads = 2, .causal = causal, .dropout = 0.3});
    s.accept({kind + "dropout", dropping, cross({2, 3, 0, 9}, {4, 0, 2, 11}, 6, 4)});
    // Among so many rows, an offset leaves some probability a rounding short of 1.
    s.accept({.name = kind + "dropout in blocks",
              .call = dropping,
              .inputs = cross({7, 100}, {9, 70}, 4, 2),
              .takes_outliers = false});
  }

  const Var x = s.ragged({1, 2}, 4);
  s.reject({"3 heads do not divide the width 4", attend({.heads = 3}), {x, x, x}});
  s.reject({"2 heads do not divide the width 3", attend({.heads = 2}), cross({2}, {2}, 4, 3)});
  s.reject({"dropout must be", attend({.dropout = 1.5}), {x, x, x}});
  s.reject({"at least 1 head", attend({.heads = 0}), {x, x, x}});
  s.reject({"K is [3, 2] but must be [3, 4]", attend({}), {x, s.ragged({1, 2}, 2), x}});
  s.reject({"V is [2, 4] but must be [3, 4]", attend({}), {x, x, s.draw({2, 4})}});
  s.reject({"Q has 2 sequences but K has 1", attend({}), cross({1, 2}, {3}, 4, 4)});
  s.reject({"same sequence lengths", attend({}), {x, x, s.ragged({2, 1}, 4)}});
});

const Family crf("crf", [](Samples& s) {
  const Call nll = [](Inputs in) { return crf_nll(in[0], in[1], in[2], in[3], in[4]); };
  // The scores are constants, so finite differences can only be asked about the tags.
  const Call decode = [](Inputs in) { return crf_viterbi(in[0], in[1], in[2], in[3]).tags; };
  const auto chain = [&](const Layout& layout, Index tags, double deviation = 1) {
    return std::vector<Var>{Ragged(s.draw({layout.rows(), tags}, deviation), layout),
                            s.draw({tags, tags}, deviation), s.draw({tags}), s.draw({tags}),
                            s.draw.indices({layout.rows()}, tags)};
  };
  const auto with = [](std::vector<Var> inputs, std::size_t number, const Var& value) {
    inputs[number] = value;
    return inputs;
  };
  for (const auto& [name, call] : {std::pair<std::string, Call>{"nll", nll}, {"viterbi", decode}}) {
    s.accept({name + " of empty sequences", call, chain({0, 3, 1, 0, 5}, 3)});
    s.accept({name + " of one tag", call, chain({3}, 1)});
    s.accept({name + " of no sequences", call, chain(Layout(std::vector<Index>()), 2)});
    s.accept({name + " of extreme scores", call, chain({6, 4}, 5, 500)});
    s.accept({name + ", threaded", call, chain({70, 1, 0, 130, 40}, 17)});
    s.reject(
        {"transitions is [2, 3] but must be [3, 3]", call, with(chain({2}, 3), 1, s.draw({2, 3}))});
    s.reject({"end is [2] but must be [3]", call, with(chain({2}, 3), 3, s.draw({2}))});
    s.reject({"needs at least one tag", call, with(chain({2}, 3), 0, s.draw({2, 0}))});
  }
  s.accept(
      {"unlabelled rows", nll, with(chain({4, 2, 1}, 9), 4, tensor({-1, 8, -1, 0, -1, -5, 3}))});
  s.accept_long({"nll", nll, chain({very_many / 20}, 2)});

  s.reject({"tag 3 is outside the 3 tags", nll, with(chain({2}, 3), 4, tensor({0, 3}))});
  s.reject({"tags is [1] but must be [2]", nll, with(chain({2}, 3), 4, tensor({0}))});
  s.reject({"tags must be integers", nll, with(chain({2}, 3), 4, s.draw({2}))});
  s.reject({"same sequence lengths", nll, with(chain({2}, 3), 4, Ragged(tensor({0, 1}), {1, 1}))});
});

}  // namespace
}  // namespace autodiff::test
