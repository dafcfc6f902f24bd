#include "optim/support.hpp"
#include "support/errors.hpp"

namespace autodiff::test {
namespace {

/// The weights and their average after three steps.
Values trained(const char* kind, const OptimizerOptions& first, const OptimizerOptions* group) {
  const Parameter table(Draw()({3, 2}));
  Optimizer optimizer = make_optimizer(kind, {table}, first);
  if (group != nullptr) optimizer.add_group({table}, *group);
  for (int step = 0; step < 3; ++step) {
    look_up(table, tensor({step % 2}), Draw(step)({1, 2}, 10));
    optimizer.step();
  }
  Values result = values(table.value());
  for (const double value : values(optimizer.average(table))) result.push_back(value);
  return result;
}

}  // namespace

TEST_CASE("a group inherits every option that it is not given") {
  const char* kind = GENERATE("SGD", "Adam");
  OptimizerOptions all{.rate = schedule::decaying(0.1, 0.5),
                       .decay = 0.1,
                       .decay_mode = DecayMode::l2,
                       .clip = 1,
                       .clip_mode = ClipMode::global,
                       .noise = 0.1,
                       .seed = 5,
                       .average = true,
                       .average_decay = 0.1,
                       .lazy_rows = true};
  if (kind == std::string_view("SGD")) {
    all.momentum = 0.5;
  } else {
    all.beta1 = all.beta2 = all.epsilon = 0.5;
  }
  const OptimizerOptions nothing;
  CHECK(trained(kind, all, &nothing) == trained(kind, all, nullptr));

  // What is given counts, even if it is the default.
  const OptimizerOptions some{.rate = 1e-3, .decay = 0, .seed = 0, .lazy_rows = false};
  OptimizerOptions merged = all;
  merged.rate = 1e-3;
  merged.decay = 0;
  merged.seed = 0;
  merged.lazy_rows = false;
  CHECK(trained(kind, all, &some) == trained(kind, merged, nullptr));
}

TEST_CASE("a group stays within the global clipping") {
  const Parameter p(scalar(0.0)), q(scalar(0.0));
  SGD sgd({p, q}, {.rate = 1, .clip = 1, .clip_mode = ClipMode::global});
  sgd.add_group({q}, {.rate = 0.5});
  for (const Parameter& each : {p, q}) each.add_grad(scalar(100.0));
  sgd.step();
  CHECK(p.value().item() == Catch::Approx(-std::sqrt(0.5)));
  CHECK(q.value().item() == Catch::Approx(-std::sqrt(0.5) / 2));
}

TEST_CASE("an optimizer may start with no parameters, but not step") {
  SGD sgd({}, {.rate = 2});
  CHECK_FAILS(sgd.step(), StateError, "SGD: it has no parameters");
  const Parameter p(scalar(0.0));
  sgd.add_group({p}, {});
  p.add_grad(scalar(1.0));
  sgd.step();
  CHECK(p.value().item() == -2);
}

}  // namespace autodiff::test
