#include "optim/support.hpp"

namespace autodiff::test {

using Catch::Matchers::ContainsSubstring;

namespace {

Values first_steps(const Schedule& schedule, Index count) {
  Values result(count);
  for (Index step = 0; step < count; ++step) result[step] = schedule(step);
  return result;
}

bool starts_with(const Schedule& schedule, const Values& expected) {
  return distance(tensor(first_steps(schedule, std::ssize(expected))), tensor(expected)) < 1e-14;
}

}  // namespace

TEST_CASE("Adam's first step has the size of the rate") {
  const Parameter w(tensor({1.0, 1.0}));
  Adam adam({w}, {.rate = 0.25, .epsilon = 1e-20});
  w.add_grad(tensor({3.0, -4.0}));
  const auto version = w.value().version();
  CHECK(adam.step() == 5);
  CHECK(distance(w.value(), tensor({0.75, 1.25})) < 1e-15);
  CHECK(w.value().version() > version);
  CHECK_FALSE(w.has_grad());
  CHECK(adam.steps() == 1);
}

TEST_CASE("clipping is per tensor, or over all groups") {
  const ClipMode mode = GENERATE(ClipMode::per_tensor, ClipMode::global);
  const Parameter a(zeros({1})), b(zeros({1}, DType::f64));
  SGD sgd({a}, {.rate = 1, .clip = 1, .clip_mode = mode});
  sgd.add_group({b}, {.rate = 2, .clip = 1, .clip_mode = mode});
  a.add_grad(tensor({3.0F}));
  b.add_grad(tensor({4.0}));
  sgd.step();
  CHECK(a.value().item() == Catch::Approx(mode == ClipMode::global ? -0.6 : -1));
  CHECK(b.value().item() == Catch::Approx(mode == ClipMode::global ? -1.6 : -2));
}

TEST_CASE("each parameter is stepped once, by the last group that lists it") {
  const Parameter twice(scalar(0.0)), moved(scalar(0.0));
  SGD sgd({twice, moved, twice}, {.rate = 1});
  sgd.add_group({moved}, {.rate = 10});
  for (const Parameter& each : {twice, moved}) each.add_grad(scalar(1.0));
  sgd.step();
  CHECK(twice.value().item() == -1);
  CHECK(moved.value().item() == -10);
}

TEST_CASE("parameters that are frozen or have no gradient stand still") {
  const Parameter busy(scalar(1.0)), idle(scalar(1.0)), frozen(scalar(1.0));
  Adam adam({busy, idle, frozen}, {.decay = 0.1});
  CHECK(adam.step() == 0);
  CHECK(adam.steps() == 0);
  frozen.freeze();
  frozen.add_grad(scalar(nan));
  busy.add_grad(scalar(2.0));
  adam.step();
  CHECK(idle.value().item() == 1);
  CHECK(frozen.value().item() == 1);
  CHECK_FALSE(frozen.has_grad());

  idle.add_grad(scalar(2.0));
  adam.step();
  CHECK(busy.value().item() < 1);
  CHECK(same_bits(idle.value(), busy.value()));  // each has taken its own first step
}

TEST_CASE("a non-finite gradient is refused, and leaves no trace") {
  const double poison = GENERATE(as<double>(), nan, inf, -inf);
  const bool lazy = GENERATE(false, true);
  const auto train = [&](bool with_accident) {
    const Parameter good(ones({40}), "good"), table(ones({5, 40}), "embed.weight");
    Adam adam(
        {good, table},
        {.rate = schedule::decaying(0.1, 1), .noise = 0.1, .average = true, .lazy_rows = lazy});
    for (const Index row : {0, 3, 1}) {
      if (with_accident) {
        Tensor dy = ones({1, 40});
        dy.write<float>()[row * 13] = static_cast<float>(poison);
        good.add_grad(ones({40}));
        look_up(table, tensor<Index>({2}), dy);
        CHECK_THROWS_AS(adam.step(), NonFiniteError);
        CHECK_THROWS_WITH(adam.step(), ContainsSubstring("'embed.weight'"));
        adam.zero_grad();
      }
      good.add_grad(full({40}, 0.5));
      look_up(table, tensor<Index>({row}), ones({1, 40}));
      adam.step();
    }
    CHECK(adam.steps() == 3);
    return std::vector{values(good.value()), values(table.value()), values(adam.average(good)),
                       values(adam.average(table))};
  };
  CHECK(train(true) == train(false));
}

TEST_CASE("a huge gradient is clipped exactly") {
  for (const Tensor& g : {tensor({3e20F, 4e20F}), tensor({2.4e38F, 3.2e38F}),
                          tensor({3e200, 4e200}), tensor({1.2e308, 1.6e308})}) {
    const Parameter w(zeros_like(g));
    SGD sgd({w}, {.rate = 1e4, .clip = 1e-4});
    w.add_grad(g);
    sgd.step();
    CHECK(distance(w.value(), tensor({-0.6, -0.8})) < 1e-7);
  }
}

TEST_CASE("Adam recovers from a huge gradient that is not clipped") {
  const Tensor huge = GENERATE(scalar(3e38F), scalar(1e308));
  const Parameter w(zeros_like(huge));
  Adam adam({w}, {.rate = 0.1, .beta1 = 0.1, .beta2 = 0.1});
  w.add_grad(huge);
  adam.step();
  CHECK(w.value().item() == Catch::Approx(-0.1));
  for (int step = 0; step < 500; ++step) {
    w.add_grad(full_like(huge, -1));
    adam.step();
  }
  CHECK(w.value().item() > 10);
}

TEST_CASE("the average of a constant is that constant") {
  const Parameter w(tensor({3.0F}));
  SGD sgd({w}, {.average = true});
  for (int step = 0; step <= 5; ++step) {
    CHECK(sgd.average(w).item() == 3);
    w.add_grad(zeros({1}));
    sgd.step();
  }
}

TEST_CASE("the averages are swapped in for a scope") {
  const Parameter w(tensor({0.1F, 0.7F}));
  Adam adam({w}, {.rate = 0.1, .average = true});
  for (int step = 0; step < 3; ++step) {
    w.add_grad(ones({2}));
    adam.step();
  }
  const Tensor raw = w.value().clone(), average = adam.average(w);
  REQUIRE_FALSE(same_bits(raw, average));
  const auto step_inside = [&] {
    const auto scope = adam.use_averages();
    CHECK(same_bits(w.value(), average));
    CHECK(same_bits(adam.average(w), average));
    CHECK_THROWS_AS(adam.use_averages(), StateError);
    CHECK(same_bits(w.value(), average));
    adam.step();
  };
  CHECK_THROWS_WITH(step_inside(), ContainsSubstring("while the averages are in use"));
  CHECK(same_bits(w.value(), raw));
  CHECK(same_bits(adam.average(w), average));
  CHECK_NOTHROW(adam.step());

  w.freeze();
  const auto scope = adam.use_averages();
  CHECK(same_bits(w.value(), raw));
  CHECK_THROWS_AS(Adam({w}).use_averages(), StateError);
  CHECK_THROWS_AS(adam.average(Parameter(raw)), ValueError);
}

TEST_CASE("dense Adam keeps moving an idle row, and lazy Adam does not") {
  const Parameter dense(ones({3, 2})), lazy(ones({3, 2}));
  Adam adam({dense}, {.decay = 0.1});
  adam.add_group({lazy}, {.decay = 0.1, .lazy_rows = true});
  const auto step = [&](const Tensor& ids) {
    for (const Parameter& table : {dense, lazy}) look_up(table, ids, ones({ids.size(), 2}));
    adam.step();
  };
  step(tensor({2, 0, 2}));
  const Tensor after_one = dense.value().rows(0, 1).clone();
  step(tensor({2}));
  CHECK(values(dense.value())[0] < values(after_one)[0]);
  CHECK(same_bits(lazy.value().rows(0, 1), after_one));
  CHECK(values(lazy.value().rows(1, 2)) == Values{1, 1});
  CHECK(same_bits(lazy.value().rows(2, 3), dense.value().rows(2, 3)));
}

TEST_CASE("lazy rows have exact averages") {
  // Plain SGD moves no idle row, so only the bookkeeping differs.
  Draw draw;
  const Parameter dense(draw({30, 5})), lazy(dense.value().clone());
  SGD sgd({dense}, {.rate = 0.5, .average = true, .average_decay = 0.7});
  sgd.add_group({lazy}, {.rate = 0.5, .average = true, .average_decay = 0.7, .lazy_rows = true});
  for (int step = 0; step < 40; ++step) {
    const Tensor ids = draw.indices({3}, 30), dy = draw({3, 5}), everywhere = draw({30, 5});
    for (const Parameter& table : {dense, lazy}) {
      look_up(table, ids, dy);
      if (step == 17) table.add_grad(everywhere);
    }
    sgd.step();
    CHECK(distance(sgd.average(lazy), sgd.average(dense)) < 1e-13);
  }
  CHECK(same_bits(lazy.value(), dense.value()));
}

TEST_CASE("bad options are refused") {
  const Parameter w(scalar(1.0));
  const auto refused = [&](const char* kind, const OptimizerOptions& options, const char* message) {
    CHECK_THROWS_WITH(make_optimizer(kind, {w}, options), ContainsSubstring(message));
  };
  refused("Adam", {.rate = -1}, "Adam: rate must be finite and at least 0, not -1");
  refused("Adam", {.rate = nan}, "rate");
  refused("Adam", {.beta1 = 1}, "beta1");
  refused("RAdam", {.beta2 = -0.1}, "beta2");
  refused("Adam", {.epsilon = 0}, "epsilon");
  refused("Adam", {.decay = inf}, "decay");
  refused("Adam", {.rate = 1, .decay = 2}, "flip");
  refused("Adam", {.clip = -1}, "clip");
  refused("Adam", {.noise = -1}, "noise");
  refused("Adam", {.average_decay = 0}, "average_decay");
  refused("Adam", {.momentum = 0.9}, "momentum is an option of SGD");
  refused("SGD", {.momentum = 1}, "momentum");
  refused("SGD", {.beta1 = 0.5}, "beta1 is an option of Adam");
  CHECK_THROWS_AS(Adam({Parameter()}), StateError);

  SGD sgd({w}, {.rate = [](Index step) { return step == 0 ? 0.5 : -1; }});
  w.add_grad(scalar(1.0));
  sgd.step();
  w.add_grad(scalar(1.0));
  CHECK_THROWS_AS(sgd.step(), ValueError);
  CHECK(w.value().item() == 0.5);
  CHECK(w.grad().item() == 1);
  CHECK(sgd.steps() == 1);
}

TEST_CASE("schedules follow their formulas") {
  using namespace schedule;
  CHECK(starts_with(constant(2), {2, 2}));
  CHECK(starts_with(constant_then(9, 2, decaying(6, 1)), {9, 9, 2, 1.5}));
  CHECK(starts_with(listed({3, 1}), {3, 1}));
  CHECK(starts_with(compounding(1, 5, 2), {1, 2, 4, 5, 5}));
  CHECK(starts_with(compounding(8, 3, 0.5), {8, 4, 3, 3}));
  CHECK(compounding(1, 5, 2)(100000) == 5);
  CHECK(starts_with(warmup_linear(4, 2, 6), {0, 2, 4, 3, 2, 1, 0, 0}));
  CHECK(starts_with(warmup_linear(4, 0, 2), {4, 2, 0}));
  CHECK(starts_with(cosine(5, 1, 4, 1), {0, 5, 4, 2, 1, 1}));
  CHECK(starts_with(slanted_triangular(7, 8, 0.25, 7), {4, 7, 6, 5, 4, 3, 2, 1, 0, 0}));
  CHECK(starts_with(cyclic_triangular(1, 3, 2), {2, 3, 2, 1, 2, 3}));
  CHECK(to_string(constant_then(0.25, 2, decaying(6, 1))) ==
        "constant_then(0.25, 2, decaying(6, 1))");
}

TEST_CASE("a plateau scales every copy of its schedule") {
  const auto plateau = schedule::plateau(2, 0.5, 8);
  const OptimizerOptions options{.rate = plateau};
  Values rates;
  for (const double score : {-3.0, -4.0, -2.0, -2.0, nan, -5.0, -5.0, 0.0}) {
    plateau.report(score);
    rates.push_back(options.rate(0));
  }
  CHECK(rates == Values{8, 8, 8, 8, 4, 4, 2, 2});
  plateau.state() = {};
  CHECK(options.rate(0) == 8);
}

TEST_CASE("schedules refuse bad arguments") {
  using namespace schedule;
  CHECK_THROWS_AS(constant(nan), ValueError);
  CHECK_THROWS_AS(constant(1)(-1), ValueError);
  CHECK_THROWS_AS(constant_then(1, -1, 2), ValueError);
  CHECK_THROWS_WITH(listed({1, 2})(2), ContainsSubstring("ends after 2 steps"));
  CHECK_THROWS_AS(decaying(1, -1), ValueError);
  CHECK_THROWS_WITH(compounding(1, 5, 0.5), ContainsSubstring("away from 5"));
  CHECK_THROWS_WITH(warmup_linear(1, 10, 5), ContainsSubstring("total must be at least 10"));
  CHECK_THROWS_AS(cosine(1, -1, 5), ValueError);
  CHECK_THROWS_AS(slanted_triangular(1, 5), ValueError);
  CHECK_THROWS_AS(cyclic_triangular(2, 1, 3), ValueError);
  CHECK_THROWS_AS(cyclic_triangular(1, 2, 0), ValueError);
  CHECK_THROWS_AS(plateau(0, 0.5, 1), ValueError);
}

TEST_CASE("an average starts again where assign changes the weights") {
  const Parameter table(zeros({2, 1}, DType::f64));
  SGD sgd({table}, {.rate = 1, .average = true, .lazy_rows = GENERATE(false, true)});
  for (const int row : {0, 0, 1}) {
    look_up(table, tensor({row}), tensor({{1.0}}));
    sgd.step();
  }
  const double before = values(sgd.average(table))[0];
  REQUIRE(before != -2);
  { const auto swapped_and_back = sgd.use_averages(); }
  table.assign(tensor({-2.0, 7.0}, {2, 1}));
  CHECK(values(sgd.average(table)) == Values{before, 7});
  look_up(table, tensor({0}), tensor({{1.0}}));
  sgd.step();
  CHECK(values(sgd.average(table))[1] == Catch::Approx(7));
}

// PyTorch: g += 0.1 w; m = 0.9 m + g; w -= 0.5 m.
TEST_CASE("l2 decay is the weight_decay of PyTorch's SGD") {
  const Parameter w(scalar(1.0));
  SGD sgd({w}, {.rate = 0.5, .momentum = 0.9, .decay = 0.1, .decay_mode = DecayMode::l2});
  for (const double expected : {0.95, 0.8575}) {
    w.add_grad(scalar(0.0));
    sgd.step();
    CHECK(w.value().item() == Catch::Approx(expected));
  }
}

}  // namespace autodiff::test
