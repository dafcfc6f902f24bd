// Models and optimizers on a device, and on their way between devices.

#include "autodiff/io/checkpoint.hpp"
#include "autodiff/optim/lbfgs.hpp"
#include "cuda/like_host.hpp"
#include "io/scratch.hpp"

namespace autodiff::test {
namespace {

Model small_tagger(Device device, DType dtype = DType::f64) {
  Model model = chain(Embed({.rows = 700, .out = 8}), Seq2Col(), Maxout({.out = 6}), LayerNorm(),
                      Dropout({.rate = 0.1}), Linear({.out = 3}));
  model.initialize({.device = device, .dtype = dtype});
  return model;
}

void backward(const Model& model, Index step, const BackwardOptions& options = {}) {
  const Device device = model.parameters().front().value().device();
  Draw draw(step);
  Tape tape(Mode::train, Rng(step));
  const Ragged words(draw.indices({9}, step % 2 == 0 ? 700 : 12), Layout{4, 0, 5});
  const Var scores = model(tape.input(words.to(device)));
  tape.backward(cross_entropy(scores, draw.indices({9}, 3).to(device)), options);
}

void train(const Model& model, Optimizer optimizer, Index first_step, Index steps) {
  for (Index step = first_step; step < first_step + steps; ++step) {
    backward(model, step);
    optimizer.step();
  }
}

std::vector<Tensor> weights_and_averages(const Model& model, const Optimizer& optimizer) {
  std::vector<Tensor> all;
  for (const Parameter& parameter : model.parameters()) {
    all.insert(all.end(), {parameter.value(), optimizer.average(parameter)});
  }
  return all;
}

const OptimizerOptions lazy{.rate = 0.05, .decay = 0.1, .average = true, .lazy_rows = true};

}  // namespace

TEST_CASE("optimizers take the host's steps") {
  const OptimizerOptions clipped{.rate = 0.05, .decay = 0.1, .clip = 0.2, .average = true};
  const OptimizerOptions noisy{.decay = 0.1,
                               .decay_mode = DecayMode::l2,
                               .clip = 0.2,
                               .clip_mode = ClipMode::global,
                               .noise = 0.01};
  using Make = std::function<Optimizer(const std::vector<Parameter>&)>;
  for (const Make& make :
       std::vector<Make>{[](const auto& all) { return SGD(all, {.rate = 0.1, .momentum = 0.9}); },
                         [&](const auto& all) { return Adam(all, clipped); },
                         [&](const auto& all) { return RAdam(all, noisy); },
                         [](const auto& all) { return Adam(all, lazy); }}) {
    check_like_host(
        [&](Device device) {
          const Model model = small_tagger(device);
          const Optimizer optimizer = make(model.parameters());
          train(model, optimizer, 0, 7);
          return weights_and_averages(model, optimizer);
        },
        1e-9);
  }
}

TEST_CASE("L-BFGS takes the host's steps, and follows its parameters to a device") {
  check_like_host(
      [](Device device) {
        const Parameter w(Draw(1)({3, 2}));
        const Parameter b(Draw(2)({3}));
        LBFGS lbfgs({w, b}, {.max_iterations = 4});
        const auto loss = [&](Tape& tape) {
          const Tensor x = Draw(3)({5, 2}).to(w.value().device());
          return sum(pow(tanh(affine(x, tape.parameter(w), tape.parameter(b))) - 0.5, 2));
        };
        lbfgs.minimize(loss);
        for (const Parameter& parameter : {w, b}) parameter.to(device);
        CHECK(lbfgs.minimize(loss).iterations == 4);
        return std::vector{w.value(), b.value()};
      },
      1e-9);
}

TEST_CASE("a slight decay and a slow average act as on the host") {
  const auto train_on = [](Device device) {
    const Parameter w(full({3}, 1.5, DType::f32, device));
    SGD sgd({w}, {.rate = 1e-4, .decay = 2e-4});
    Tensor average = full({3}, 1.4998, DType::f32, device);
    for (Index step = 0; step < 100; ++step) {
      w.add_grad(zeros_like(average));
      sgd.step();
      Ops::update_averages(average, w.value(), 1'000'000 + step);
    }
    return std::pair(w.value(), average);
  };
  const auto [w, average] = train_on(tested_device());
  CHECK(distance(w, full({3}, 1.5 - 3e-6, DType::f64)) < 2e-7);
  CHECK(distance(average, train_on(Device::cpu()).second) < 1e-7);
}

TEST_CASE("one optimizer steps both types, and gradients that were gathered apart stay lazy") {
  check_like_host(
      [](Device device) {
        const std::array models{small_tagger(device), small_tagger(device, DType::f32)};
        SGD sgd(models[0].parameters(), lazy);
        sgd.add_group(models[1].parameters(), lazy);
        for (Index step = 0; step < 4; ++step) {
          Gradients apart;
          for (const Model& model : models) backward(model, step, {.into = &apart});
          apart.flush();
          if (step % 2 == 1) sgd.step();
        }
        std::vector<Tensor> all = weights_and_averages(models[0], sgd);
        for (const Tensor& each : weights_and_averages(models[1], sgd)) all.push_back(each);
        return all;
      },
      1e-5);
}

TEST_CASE("a table inside recompute keeps its lazy rows") {
  check_like_host(
      [](Device device) {
        const Model model = recompute(chain(Embed({.rows = 700, .out = 4}), Linear({.out = 3})));
        model.initialize({.device = device, .dtype = DType::f64});
        const Adam adam(model.parameters(), lazy);
        train(model, adam, 0, 3);
        return weights_and_averages(model, adam);
      },
      1e-9);
}

TEST_CASE("a run moves between devices, with a gradient pending, and goes on as before") {
  check_like_host(
      [](Device device) {
        const Model model = small_tagger(Device::cpu());
        Adam adam(model.parameters(), lazy);
        Index step = 0;
        for (const Device next : {device, Device::cpu(), device}) {
          train(model, adam, step, 2);
          backward(model, step + 2);
          adam.to(next);
          adam.step();
          step += 3;
        }
        return weights_and_averages(model, adam);
      },
      1e-9);
}

TEST_CASE("an optimizer whose model has moved without it says what to do") {
  const Model model = small_tagger(Device::cpu());
  Adam adam(model.parameters());
  train(model, adam, 0, 1);
  model.to(tested_device());
  CHECK_FAILS(train(model, adam, 1, 1), DeviceError, "its state is on cpu");
  adam.to(tested_device());
  CHECK(adam.step() > 0);
}

TEST_CASE("models and checkpoints saved on one device load on the other") {
  const Scratch folder;
  for (const auto& [from, to] :
       {std::pair(tested_device(), Device::cpu()), std::pair(Device::cpu(), tested_device())}) {
    const std::array models{small_tagger(from), small_tagger(to), small_tagger(to)};
    const std::array optimizers{Adam(models[0].parameters(), lazy),
                                Adam(models[1].parameters(), lazy)};
    train(models[0], optimizers[0], 0, 3);
    save(models[0], folder / "model");
    load(models[2], folder / "model");
    for (const auto& [name, saved] : models[0].named_parameters()) {
      CHECK(same_bits(models[2].parameter(name).value(), saved.value()));
      CHECK(models[2].parameter(name).value().device() == to);
    }
    for (const int run : {0, 1}) {
      Checkpoint checkpoint(folder / "checkpoint");
      checkpoint.track("model", models[run]);
      checkpoint.track("adam", optimizers[run]);
      run == 0 ? checkpoint.save() : static_cast<void>(checkpoint.restore());
      train(models[run], optimizers[run], 3, 2);
    }
    const auto expected = weights_and_averages(models[0], optimizers[0]);
    const auto resumed = weights_and_averages(models[1], optimizers[1]);
    for (std::size_t i = 0; i < expected.size(); ++i)
      CHECK(distance(resumed[i], expected[i]) < 1e-9);
  }
}

TEST_CASE("a step that met a bad label or a NaN is refused, and changes nothing") {
  const Device device = tested_device();
  const Parameter scores(Draw()({2, 3}).to(device));
  const Tensor before = scores.value().clone();
  Adam adam({scores});
  {
    Tape tape(Mode::train);
    tape.backward(cross_entropy(tape.parameter(scores), tensor({1, 3}).to(device)));
  }
  CHECK_FAILS(adam.step(), ValueError, "label 3 in row 1 is neither one of 3 classes");
  scores.add_grad(full_like(before, nan));
  CHECK_FAILS(adam.step(), NonFiniteError, "nothing was updated");
  CHECK(same_bits(scores.value(), before));
  CHECK(adam.steps() == 0);

  adam.zero_grad();
  scores.add_grad(full_like(before, 1e200));  // whose squares overflow
  CHECK(adam.step() == Catch::Approx(1e200 * std::sqrt(6)));
}

TEST_CASE("layers that have moved give the host's values and gradients") {
  const auto embed = [] { return HashEmbed({.rows = 20, .out = 4, .dropout = 0.2}); };
  const auto random = init::uniform(-1, 1);
  const std::vector<std::function<Model()>> makers{
      [&] {
        return chain(embed(), PositionEncoding(), TransformerBlock({.heads = 2, .dropout = 0.1}));
      },
      [&] {
        return chain(embed(), ParametricAttention(), SumPooling(),
                     Softmax({.out = 3, .init = random}));
      },
      [&] { return chain(embed(), recompute(residual(Mish({.out = 4}))), MaxPooling()); },
      [&] { return chain(embed(), bidirectional(Seq2Col(), Gelu({.out = 2})), LastPooling()); },
      [&] {
        return chain(embed(), MultiSoftmax({.outs = {2, 3}, .init = random}));
      },
      [&] { return uniqued(chain(Embed({.rows = 5, .out = 3}), Relu({.out = 4}))); },
      [&] { return uniqued(chain(Embed({.rows = 5, .out = 3}), Dropout({.rate = 0.5}))); },
  };
  const Ragged words(tensor({1, 4, 1, 0, 2, 4}), Layout{4, 2});
  for (const auto& make : makers) {
    check_like_host(
        [&](Device device) {
          const Model model = make();
          model.initialize({.dtype = DType::f64});
          model.to(device);
          Tape tape(Mode::train, Rng(1));
          const Var y = model(tape.input(words.to(device)));
          tape.backward(sum(y * Draw()(y.shape()).to(device)));
          std::vector<Tensor> results{y.value()};
          for (const Parameter& parameter : model.parameters()) results.push_back(parameter.grad());
          return results;
        },
        1e-11);
  }
}

TEST_CASE("a CRF keeps its forbidden moves when it moves") {
  check_like_host(
      [](Device device) {
        const CRF crf({.in = 3, .allow = [](Index from, Index to) { return from != to; }});
        crf.initialize({.dtype = DType::f64});
        crf.to(device);
        Tape tape(Mode::train);
        const Var scores = tape.variable(Ragged(Draw()({5, 3}), Layout{2, 3}).to(device));
        const Var loss = crf.loss(scores, tensor({0, 1, 2, -1, 2}).to(device));
        tape.backward(loss);
        return std::vector{loss.value(), tape.grad(scores), crf.decode(scores).data()};
      },
      1e-11);
}

}  // namespace autodiff::test
