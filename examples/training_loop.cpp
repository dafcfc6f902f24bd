// A whole training loop. The task: label each token by whether it is larger than the one before.

#include <autodiff/autodiff.hpp>
#include <cstdio>

namespace ad = autodiff;

std::pair<ad::Ragged, ad::Ragged> make_data(int count, ad::Rng& rng) {
  std::vector<std::vector<ad::Index>> tokens(count), labels(count);
  for (int s = 0; s < count; ++s) {
    const ad::Index length = 2 + rng.below(10);
    for (ad::Index i = 0; i < length; ++i) {
      tokens[s].push_back(rng.below(10));
      labels[s].push_back(i > 0 && tokens[s][i] > tokens[s][i - 1] ? 1 : 0);
    }
  }
  return {ad::ragged(tokens), ad::ragged(labels)};
}

int main() {
  ad::Rng rng(0);
  const auto [tokens, labels] = make_data(500, rng);
  const auto [test_tokens, test_labels] = make_data(200, rng);

  const auto model = ad::chain(ad::Embed({.rows = 10, .out = 16}), ad::Seq2Col({.window = 1}),
                               ad::Maxout({.out = 32, .dropout = 0.1}), ad::Linear({.out = 2}));
  model.initialize({.seed = 0});
  ad::Adam adam(model.parameters(), {.rate = 0.01, .clip = 1.0, .average = true});

  for (int epoch = 0; epoch < 10; ++epoch) {
    for (const auto& [x, y] : ad::multibatch(16, {.shuffle = &rng}, tokens, labels)) {
      ad::Tape tape(ad::Mode::train, rng.split());
      tape.backward(ad::cross_entropy(model(tape.input(x)), y));
      adam.step();
    }
  }

  const auto averaged = adam.use_averages();
  const double loss = ad::cross_entropy(model.predict(test_tokens), test_labels).item();
  std::printf("test loss %.4f, where guessing gives 0.65\n", loss);
  return loss < 0.05 ? 0 : 1;
}
