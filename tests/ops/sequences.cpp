// Values and edge cases of pooling, positions, attention and the CRF.

#include <array>

#include "autodiff/core/error.hpp"
#include "autodiff/ops/ops.hpp"
#include "autodiff/tape/tape.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

using Catch::Matchers::ContainsSubstring;

Tensor column(const Values& numbers) {
  return tensor(numbers, {static_cast<Index>(numbers.size()), 1});
}

TEST_CASE("reductions give one row per sequence, and no layout") {
  const Ragged batch(column({1, 3, 5}), {2, 0, 1});
  Tape tape;
  const Var x = tape.variable(batch);
  CHECK(values(reduce_sum(x).value()) == Values{4, 0, 5});
  const Var means = reduce_mean(x);
  CHECK(values(means.value()) == Values{2, 0, 5});
  CHECK_FALSE(means.layout().defined());  // though it has as many rows as x
  tape.backward(means, column({1, 1, 1}));
  CHECK(values(tape.grad(x)) == Values{0.5, 0.5, 1});

  const Var full = Ragged(column({1, 3, 2, 5}), {3, 1});
  CHECK(values(reduce_first(full).value()) == Values{1, 5});
  CHECK(values(reduce_last(full).value()) == Values{2, 5});
  CHECK(values(reduce_max(full).value()) == Values{3, 5});
  CHECK(reduce_sum(Ragged(zeros({3, 0}), {3})).shape() == Shape{1, 0});

  const Var repeated = repeat_over_sequences(column({7, 8, 9}), batch.layout());
  CHECK(values(repeated.value()) == Values{7, 7, 9});
  CHECK(repeated.layout() == batch.layout());
  CHECK_THROWS_WITH(Ops::reduce_sum(batch.data(), {2, 2}), ContainsSubstring("lengths sum to 4"));
}

TEST_CASE("a sum that overflows on the way still gives a result that fits") {
  const Tensor x = column({3e38, 3e38, -3e38}).to(DType::f32);
  CHECK(Ops::reduce_sum(x).item() == Catch::Approx(3e38));
  CHECK(Ops::reduce_mean(x.rows(0, 2)).item() == Catch::Approx(3e38));
  CHECK(Ops::reduce_sum(x.rows(0, 2)).item() == inf);
}

TEST_CASE("reduce_max takes the first maximum or the first NaN") {
  Values x(200, 1);
  x[3] = x[70] = x[150] = 2;
  x[190] = x[195] = nan;
  const Layout layout{2, 180, 18};
  const auto [maxima, which] = Ops::reduce_max(column(x), layout);
  CHECK(distance(maxima, column({1, 2, nan})) == 0);
  CHECK(values(which) == Values{0, 1, 8});
  x[150] = 3;
  CHECK(values(Ops::reduce_max(column(x), layout).which) == Values{0, 148, 8});

  Tensor dx = column({7, 7});
  for (const int row : {-1, 2}) {
    CHECK_THROWS_AS(
        Ops::backprop_reduce_max(column({1}), tensor({row}, {1, 1}), {2}, overwrite(dx)),
        ValueError);
  }
  CHECK(values(dx) == Values{7, 7});
}

TEST_CASE("position_encode follows its formula") {
  const Index width = GENERATE(1, 2, 3, 17, 96);
  const Index rows = 300;
  Values expected;
  for (Index p = 0; p < rows; ++p) {
    for (Index j = 0; j < width; ++j) {
      const Index even = std::min(j - j % 2, std::max<Index>(0, width / 2 * 2 - 2));
      const double angle = static_cast<double>(p) / std::pow(100, 2 * static_cast<double>(even) /
                                                                      static_cast<double>(width));
      expected.push_back(j % 2 == 0 ? std::sin(angle) : std::cos(angle));
    }
  }
  const Tensor table = tensor(expected, {rows, width});
  CHECK(distance(Ops::position_encode(rows, width, 100, DType::f64), table) < 1e-12);
  CHECK(distance(Ops::position_encode(rows, width, 100), table) < 1e-7);

  const Ragged parts(std::array{table.rows(0, 2), table.rows(0, 0), table.rows(0, 70)});
  CHECK(distance(Ops::position_encode(parts.layout(), width, 100), parts.data()) < 1e-7);
  const Tensor later = Ops::add_positions(zeros({3, width}, DType::f64), {100, 200});
  CHECK(distance(later, table.rows(200, 203)) < 1e-12);
  CHECK_THROWS_AS(Ops::position_encode(-1, width), ShapeError);
  CHECK_THROWS_AS(Ops::position_encode(1, width, 100, DType::i32), TypeError);
}

Tensor plain_attention(const Ragged& q, const Ragged& k, const Ragged& v,
                       AttentionOptions options) {
  const Index depth = q.data().shape(1) / options.heads;
  const Index out = v.data().shape(1) / options.heads;
  Values y;
  for (Index s = 0; s < q.size(); ++s) {
    const Values queries = values(q[s]);
    const Values keys = values(k[s]);
    const Values rows = values(v[s]);
    const Index count = q[s].shape(0);
    for (Index i = 0; i < count * options.heads; ++i) {
      const Index seen = k[s].shape(0) - (options.causal ? count - 1 - i / options.heads : 0);
      Values sum(out);
      double total = 0;
      for (Index key = 0; key < seen; ++key) {
        const Index j = key * options.heads + i % options.heads;
        double score = 0;
        for (Index d = 0; d < depth; ++d) score += queries[i * depth + d] * keys[j * depth + d];
        const double weight = std::exp(score / std::sqrt(static_cast<double>(depth)));
        for (Index d = 0; d < out; ++d) sum[d] += weight * rows[j * out + d];
        total += weight;
      }
      for (const double value : sum) y.push_back(seen > 0 ? value / total : 0);
    }
  }
  return tensor(y, {q.data().shape(0), v.data().shape(1)});
}

TEST_CASE("attention agrees with a plain loop") {
  const AttentionOptions options{.heads = 2, .causal = GENERATE(false, true)};
  const Index depth = GENERATE(1, 24, 35);
  const Layout queries{16, 0, 3, 1, 200, 97, 110};
  const Layout keys{16, 2, 0, 70, 200, 129, 5};
  Draw draw;
  const Ragged q(draw({queries.rows(), 2 * depth}), queries);
  const Ragged k(draw({keys.rows(), 2 * depth}), keys);
  const Ragged v(draw({keys.rows(), 2 * (depth + 2)}), keys);
  const Var y = attention(q, k, v, options);
  CHECK(y.layout() == queries);
  CHECK(distance(y.value(), plain_attention(q, k, v, options)) < 1e-13);
}

TEST_CASE("causal attention can decode step by step") {
  Draw draw;
  const Tensor x = draw({7, 6});
  const AttentionOptions options{.heads = 3, .causal = true};
  const Tensor whole = attention(x, x, x, options).value();
  for (Index t = 1; t <= 7; ++t) {
    const Var step = attention(x.rows(t - 1, t), x.rows(0, t), x.rows(0, t), options);
    CHECK(distance(step.value(), whole.rows(t - 1, t)) < 1e-14);
  }
}

TEST_CASE("a decoder's queries need a layout to attend to a batch") {
  const Ragged memory(tensor({1.0, 3.0, 7.0}, {3, 1}), {2, 1});
  const Var queries = zeros({2, 1}, DType::f64);
  CHECK_FAILS(attention(queries, memory, memory), ShapeError, "rows without a layout are one");
  const Var y = attention(queries.with_layout(Layout::uniform(2, 1)), memory, memory);
  CHECK(y.to_vector<double>() == Values{2, 7});
}

TEST_CASE("NaN in attention reaches no other sequence and no earlier row") {
  const RuntimeGuard guard;
  set_instruction_set(GENERATE(from_range(instruction_sets())));
  const Layout layout{5, 110, 4};
  const Index poisoned = GENERATE(6, 13, 69, 104);
  const auto run = [&](double poison) {
    Draw draw;
    Tape tape;
    std::vector<Var> in;
    for (int i = 0; i < 3; ++i) {
      Tensor x = draw({layout.rows(), 6});
      x.rows(poisoned, poisoned + 1).fill(poison);
      in.push_back(tape.variable(Ragged(x.to(DType::f32), layout)));
    }
    const Var y = attention(in[0], in[1], in[2], {.heads = 2, .causal = true});
    tape.backward(y, ones_like(y.value()));
    return std::array{y.value(), tape.grad(in[0]), tape.grad(in[1]), tape.grad(in[2])};
  };
  const auto clean = run(0);
  const auto dirty = run(nan);
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const Index safe = i < 2 ? poisoned : 5;  // later queries do send gradients to earlier keys
    CHECK(same_bits(dirty[i].rows(0, safe), clean[i].rows(0, safe)));
    CHECK(same_bits(dirty[i].rows(115, 119), clean[i].rows(115, 119)));
    CHECK(std::isnan(values(dirty[i].rows(114, 115))[0]));
  }
}

TEST_CASE("attention shares equally between huge equal scores") {
  Tape tape;
  const Var q = tape.input(tensor({{1e10F}}));
  const Var v = tape.variable(tensor({{3e38F}, {3e38F}, {1.0F}}));
  const Var y = attention(q, tensor({{1e10F}, {1e10F}, {-1e10F}}), v);
  CHECK(y.item<float>() == 3e38F);
  tape.backward(y);
  CHECK(values(tape.grad(v)) == Values{0.5, 0.5, 0});
}

/// What enumerating every path through one sequence gives.
struct Enumeration {
  Enumeration(const CRFScores& scores, const std::vector<Index>& labels) {
    const Index count = scores.start.size();
    const auto length = static_cast<Index>(labels.size());
    const Values emissions = values(scores.emissions);
    const Values transitions = values(scores.transitions);
    const Values start = values(scores.start);
    const Values end = values(scores.end);
    std::vector<std::pair<std::vector<Index>, double>> paths;
    // The last tag varies slowest, so the first best path is the one that ties go to.
    for (Index code = 0; code < std::llround(std::pow(count, length)); ++code) {
      std::vector<Index> path;
      double score = 0;
      bool agrees = true;
      for (Index t = 0, rest = code; t < length; ++t, rest /= count) {
        const Index tag = rest % count;
        score += emissions[t * count + tag];
        score += t == 0 ? start[tag] : transitions[path.back() * count + tag];
        agrees = agrees && (labels[t] < 0 || labels[t] == tag);
        path.push_back(tag);
      }
      score += end[path.back()];
      if (score > best_score) std::tie(best_path, best_score) = std::tuple(path, score);
      if (agrees) paths.emplace_back(path, score);
    }
    double top = -inf;
    for (const auto& [path, score] : paths) top = std::max(top, score);
    double sum = 0;
    for (const auto& [path, score] : paths) sum += std::exp(score - top);
    log_sum = top == -inf ? -inf : top + std::log(sum);
    moves.resize(count * count);
    for (const auto& [path, score] : paths) {
      for (Index t = 1; t < length; ++t) {
        moves[path[t - 1] * count + path[t]] += std::exp(score - log_sum);
      }
    }
  }

  double log_sum = 0;  // this and `moves` count the paths that agree with the labels
  Values moves;
  double best_score = -inf;
  std::vector<Index> best_path;
};

TEST_CASE("the CRF agrees with enumerating all paths") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 60));
  Rng rng(seed);
  const Index count = 1 + rng.below(5);
  const Index length = 1 + rng.below(5);
  const double scale = std::array{1.0, 300.0, 1e4}[seed % 3];
  const auto draw = [&](const Shape& shape) {
    Tensor result = empty(shape, DType::f64);
    for (double& score : result.write<double>()) {
      score = seed % 4 == 0 ? static_cast<double>(rng.below(2)) : rng.normal(0, scale);
      if (seed % 2 == 1 && rng.below(4) == 0) score = -inf;
    }
    return result;
  };
  const CRFScores scores{draw({length, count}), draw({count, count}), draw({count}), draw({count})};
  std::vector<Index> labels(length);
  for (Index& label : labels) label = seed % 5 < 3 && rng.below(2) == 0 ? -1 : rng.below(count);
  const Enumeration all(scores, std::vector<Index>(length, -1));
  const Enumeration labelled(scores, labels);
  INFO("seed " << seed);

  const auto [tags, best] = Ops::crf_viterbi(scores);
  CHECK(distance(best, tensor({all.best_score})) < 1e-12);
  if (all.best_score > -inf) CHECK(tags.to_vector<Index>() == all.best_path);

  const Tensor loss = Ops::crf_nll(scores, tensor(labels));
  if (labelled.log_sum == -inf) {
    CHECK(loss.item() == inf);
    return;
  }
  CHECK(distance(loss, tensor({all.log_sum - labelled.log_sum})) < 1e-10);
  Values expected = all.moves;
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] -= labelled.moves[i];
  Tensor gradient;
  Ops::backprop_crf_nll(tensor({1.0}), scores, tensor(labels), {},
                        {.transitions = overwrite(gradient)});
  CHECK(distance(gradient, tensor(expected, {count, count})) < 1e-10);
}

TEST_CASE("the CRF keeps a path that underflows and later wins") {
  const CRFScores scores{tensor({{0.0, -2000.0}, {0.0, 0.0}, {-3000.0, 0.0}}),
                         tensor({{0.0, -inf}, {-inf, 0.0}}), tensor({0.0, 0.0}),
                         tensor({0.0, 0.0})};
  CHECK(Ops::crf_nll(scores, tensor({1, 1, 1})).item() == Catch::Approx(0).margin(1e-12));
  CHECK(Ops::crf_nll(scores, tensor({0, -1, -1})).item() == Catch::Approx(1000));
}

TEST_CASE("the CRF is exact over a long sequence of large scores") {
  const Index length = 20000;
  const CRFScores scores{full({length, 3}, 1e30), full({3, 3}, 50), zeros({3}), zeros({3})};
  const Tensor tags = zeros({length}, DType::i32);
  CHECK(Ops::crf_nll(scores, tags).item() == Catch::Approx(length * std::log(3)).epsilon(1e-7));
  Tensor gradient;
  Ops::backprop_crf_nll(ones({1}), scores, tags, {}, {.emissions = overwrite(gradient)});
  CHECK(distance(gradient.rows(0, 1), tensor({{-2.0 / 3, 1.0 / 3, 1.0 / 3}})) < 1e-7);
}

TEST_CASE("each sequence in a CRF batch gets what it would get alone") {
  Draw draw;
  Tensor emissions = draw({9, 4});
  emissions.write<double>()[4 * 4 + 1] = nan;
  const Ragged batch(emissions, {0, 3, 2, 4, 0});
  const Ragged tags(draw.indices({9}, 4), batch.layout());
  CRFScores scores{emissions, draw({4, 4}), draw({4}), draw({4})};
  const Var losses = crf_nll(batch, scores.transitions, scores.start, scores.end, tags);
  const auto best = crf_viterbi(batch, scores.transitions, scores.start, scores.end);
  CHECK_FALSE(losses.layout().defined());
  CHECK_FALSE(best.scores.layout().defined());
  for (Index s = 0; s < batch.size(); ++s) {
    scores.emissions = batch[s];
    CHECK(distance(losses.value().rows(s, s + 1), Ops::crf_nll(scores, tags[s])) == 0);
    CHECK(distance(best.scores.value().rows(s, s + 1), Ops::crf_viterbi(scores).scores) == 0);
    CHECK(same_bits(best.tags.ragged()[s], Ops::crf_viterbi(scores).tags));
  }
  for (const Values& result : {values(losses.value()), values(best.scores.value())}) {
    CHECK(result[0] == 0);
    CHECK(std::isnan(result[2]));
  }
}

}  // namespace
}  // namespace autodiff::test
