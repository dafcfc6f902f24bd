// Higher derivatives of whole models. The op suite has those of each op.

#include "cuda/like_host.hpp"

namespace autodiff::test {
namespace {

const std::vector<std::function<Model()>> encoders{
    [] { return TransformerBlock({.heads = 2, .attention_dropout = 0.1, .post_norm = true}); },
    [] { return LSTM({.hidden = 3, .bidirectional = true}); },
    [] { return chain(Seq2Col(), Maxout({.out = 3}), LayerNorm()); },
};

Model critic(const Model& encoder, Device device) {
  Model model = chain(encoder, MeanPooling(), Linear({.out = 1}));
  model.initialize({.device = device, .dtype = DType::f64, .input_width = 4});
  return model;
}

Ragged sequences(Device device) { return Ragged(Draw()({6, 4}), Layout{4, 2}).to(device); }

}  // namespace

TEST_CASE("a gradient penalty has the host's gradients") {
  for (const auto& make : encoders) {
    check_like_host(
        [&](Device device) {
          const Model model = critic(make(), device);
          Tape tape(Mode::train, Rng(1));
          const Var x = tape.input(sequences(device));
          const Var slope = grad([&](const Var& at) { return sum(model(at)); })(x);
          tape.backward(mean(pow(norm(slope, 2, -1) - 1, 2)) + mean(model(x)));
          std::vector<Tensor> results{slope.value()};
          for (const Parameter& parameter : model.parameters()) results.push_back(parameter.grad());
          return results;
        },
        1e-9);
  }
}

TEST_CASE("a model's Hessian times a vector is the host's") {
  for (const auto& make : encoders) {
    check_like_host(
        [&](Device device) {
          const Model model = critic(make(), device);
          const auto loss = [&](Tape& tape) {
            return mean(pow(model(tape.input(sequences(device))) - 1, 2));
          };
          std::vector<Tensor> results;
          for (const Var& part : hvp(loss, model.parameters(), grad(loss)(model.parameters())))
            results.push_back(part.value());
          return results;
        },
        1e-9);
  }
}

}  // namespace autodiff::test
