#include "autodiff/autodiff.hpp"
#include "io/scratch.hpp"
#include "io/small_run.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace autodiff::test {
namespace {

/// A run's whole state, as the bytes of its checkpoint.
std::string state_of(SmallRun& run) {
  const Scratch scratch;
  run.checkpoint(scratch / "state").save();
  return bytes_of(scratch / "state");
}

/// Takes its gradients from outside, so that weights and averages can be compared directly.
struct BareRun {
  explicit BareRun(const OptimizerOptions& options = {.rate = 0.002, .average = true})
      : adam({weight}, options) {}

  void step() {
    weight.add_grad(weight.value());
    adam.step();
  }

  [[nodiscard]] Checkpoint checkpoint(const std::string& path, Metadata settings = {}) const {
    Checkpoint result(path, {std::move(settings)});
    result.track("adam", adam);
    return result;
  }

  Parameter weight{tensor({1.0, -2.0})};
  Adam adam;
};

}  // namespace

TEST_CASE("a run that is restored at any step ends with the same bits") {
  const Scratch scratch;
  const SmallRun::Options options{.method = GENERATE(as<std::string>(), "SGD", "Adam", "RAdam"),
                                  .lazy_rows = GENERATE(false, true)};
  constexpr Index total = 13;  // three passes and a bit
  SmallRun unbroken(options);
  unbroken.train_until(total);
  REQUIRE(unbroken.rate.state().reductions > 0);

  for (Index stop = 0; stop <= total; ++stop) {
    CAPTURE(options.method, options.lazy_rows, stop);
    SmallRun first(options);
    first.train_until(stop);
    first.checkpoint(scratch / "run").save();

    SmallRun::Options other_start = options;
    other_start.seed = 99;
    SmallRun second(other_start);
    REQUIRE(second.checkpoint(scratch / "run").restore());
    second.train_until(total);
    for (const auto& [name, parameter] : unbroken.model.named_parameters()) {
      const Parameter resumed = second.model.parameter(name);
      CHECK(same_bits(resumed.value(), parameter.value()));
      CHECK(same_bits(second.optimizer.average(resumed), unbroken.optimizer.average(parameter)));
    }
    CHECK((state_of(second) == state_of(unbroken)));
  }
}

TEST_CASE("restoring rolls a run back, gradients and frozen parameters too") {
  const Scratch scratch;
  SmallRun run;
  const Checkpoint checkpoint = run.checkpoint(scratch / "run");
  CHECK_FALSE(checkpoint.restore());
  const Parameter bias = run.model.parameters().back();
  bias.freeze();
  checkpoint.save();
  bias.freeze(false);
  run.train_until(5);
  bias.add_grad(ones_like(bias.value()));
  REQUIRE(checkpoint.restore());
  CHECK(bias.frozen());
  CHECK_FALSE(bias.has_grad());
  CHECK_FALSE(run.best_weights.defined());
  CHECK((state_of(run) == bytes_of(scratch / "run")));
}

TEST_CASE("an optimizer brings the parameters that no model has") {
  const Scratch scratch;
  BareRun first, second;
  for (int step = 0; step < 3; ++step) first.step();
  first.checkpoint(scratch / "run").save();
  second.checkpoint(scratch / "run").restore();
  first.step();
  second.step();
  CHECK(second.adam.steps() == 4);
  CHECK(same_bits(second.weight.value(), first.weight.value()));
  CHECK(same_bits(second.adam.average(second.weight), first.adam.average(first.weight)));
}

TEST_CASE("numbers come back exactly, in any locale") {
  const Scratch scratch;
  const double saved = GENERATE(0.25, 0.1, -0.0, 5e-324, 1.7976931348623157e308, -inf, nan);
  double real = saved;
  Index whole = std::numeric_limits<Index>::min();
  const BareRun run({.rate = 0.25});
  Checkpoint checkpoint = run.checkpoint(scratch / "run");
  checkpoint.track("real", real);
  checkpoint.track("whole", whole);
  checkpoint.save();
  const std::string in_c_locale = bytes_of(scratch / "run");

  const CommaLocale locale;
  checkpoint.save();
  CHECK((bytes_of(scratch / "run") == in_c_locale));
  CHECK(ModelFile(scratch / "run").metadata("setting.adam.group.0.rate") == "0.25");
  real = 1;
  whole = 1;
  checkpoint.restore();
  CHECK(same_bits(scalar(real), scalar(saved)));
  CHECK(whole == std::numeric_limits<Index>::min());
}

TEST_CASE("other settings are refused by name, unless they are allowed") {
  const Scratch scratch;
  const std::string path = scratch / "run";
  BareRun first;
  first.step();
  first.checkpoint(path, {{"seed", "7"}}).save();

  const BareRun same, faster({.rate = 0.1, .average = true});
  CHECK_FAILS(faster.checkpoint(path, {{"seed", "7"}}).restore(), FileError,
              "another run's: adam.group.0.rate was '0.002' but is now '0.1'");
  CHECK_FAILS(same.checkpoint(path, {{"seed", "8"}}).restore(), FileError,
              "seed was '7' but is now '8'");
  CHECK_FAILS(same.checkpoint(path, {{"width", "3"}}).restore(), FileError,
              "width was not set but is now '3'; seed was '7' but is now not set");
  CHECK(faster.adam.steps() == 0);
  CHECK(faster.checkpoint(path).restore({.allow_new_settings = true}));
  CHECK(faster.adam.steps() == 1);
}

TEST_CASE("a file that does not fit is refused, and the run stays as it was") {
  const Scratch scratch;
  const std::string path = scratch / "run";
  SmallRun first;
  first.train_until(5);
  first.checkpoint(path).save();
  const auto refused = [&](const SmallRun::Options& options, const std::string& cause) {
    SmallRun run(options);
    run.train_until(2);
    const std::string before = state_of(run);
    CHECK_FAILS(run.checkpoint(path).restore({.allow_new_settings = true}), FileError, cause);
    CHECK((state_of(run) == before));
  };
  const auto rewrite = [&](const std::string& key, const std::string& value) {
    first.checkpoint(path).save();
    TensorFile contents = read_safetensors(path);
    std::erase_if(contents.metadata,
                  [](auto& entry) { return entry.first.starts_with("autodiff."); });
    contents.metadata[key] = value;
    write_safetensors(contents, path);
  };
  refused({.method = "RAdam"}, "optimizer.method was 'Adam' but is now 'RAdam'");
  refused({.width = 5}, "was float32 [12, 4] but is now float32 [12, 5]");
  refused({.batch_size = 7}, "batches.batches was '4' but is now '2'");
  refused({.dtype = DType::f64}, "but is now float64");

  Index extra = 0;
  Checkpoint more = first.checkpoint(path), less(path);
  more.track("extra", extra);
  less.track("model", first.model);
  CHECK_FAILS(more.restore(), FileError, "the file lacks 'extra'");
  CHECK_FAILS(less.restore({.allow_new_settings = true}), FileError, "this run does not track");

  std::string bytes = bytes_of(path);
  bytes.back() ^= 1;
  std::ofstream(path, std::ios::binary) << bytes;
  refused({}, "checksum does not match");
  std::ofstream(path, std::ios::binary) << bytes.substr(0, bytes.size() / 2);
  refused({}, "truncated");
  save(first.model, path);
  refused({}, "not a checkpoint");
  rewrite("checkpoint.format", "2");
  refused({}, "needs a newer autodiff");
  for (const char* key : {"optimizer.steps", "optimizer.0.updates", "batches.batch", "rng"}) {
    rewrite(std::string("state.") + key, "-1");
    refused({}, std::string(key) + "' has an impossible value");
  }
  rewrite("state.optimizer.0.log_decay", "nan");
  refused({}, "impossible value");
}

TEST_CASE("a state that would not come back whole is not saved") {
  const Scratch scratch;
  BareRun run;
  Checkpoint checkpoint = run.checkpoint(scratch / "run");
  run.step();
  {
    const auto averaged = run.adam.use_averages();
    CHECK_FAILS(checkpoint.save(), StateError, "averages of 'adam' are in use");
  }
  run.weight.add_grad(run.weight.value());
  CHECK_FAILS(checkpoint.save(), StateError, "awaits a step");
  const BareRun forgetful({.rate = schedule::plateau(1, 0.5, 0.1)});
  CHECK_FAILS(forgetful.checkpoint(scratch / "run").save(), StateError, "must be tracked too");
  CHECK_FAILS(checkpoint.track("adam", run.adam), ValueError, "is taken");
  CHECK_FAILS(checkpoint.track("a.b", run.adam), ValueError, "has a dot");
  CHECK(scratch.file_count() == 0);
}

TEST_CASE("a full disk leaves the previous checkpoint") {
  const Scratch scratch;
  SmallRun run;
  const Checkpoint checkpoint = run.checkpoint(scratch / "run");
  run.train_until(2);
  checkpoint.save();
  run.train_until(4);
  const auto save_on_full_disk = [&] {
    const FileSizeLimit limit(bytes_of(scratch / "run").size() / 2);
    checkpoint.save();
  };
  CHECK_FAILS(save_on_full_disk(), FileError, "run: cannot write");
  CHECK(scratch.file_count() == 1);
  checkpoint.restore();
  CHECK(run.optimizer.steps() == 2);
}

}  // namespace autodiff::test
