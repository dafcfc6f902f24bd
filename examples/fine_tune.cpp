// Fine-tunes a pretrained encoder as a text classifier, and labels some new texts.
//
//   example-fine_tune MODEL [FOLDER]
//
// MODEL is a folder, or a name in the Hugging Face cache such as
// sentence-transformers/all-MiniLM-L6-v2. The result is saved in FOLDER. The exit status is 1
// unless the loss falls.

#include <autodiff/autodiff.hpp>
#include <autodiff/pretrained.hpp>
#include <iostream>

namespace ad = autodiff;

int main(int argc, char** argv) try {
  if (argc < 2) throw ad::ValueError("usage: example-fine_tune MODEL [FOLDER]");
  const std::vector<std::string> texts{
      "Heavy rain is expected tonight", "Fry the onions in butter",
      "The team won in extra time",     "A cold wind will bring snow",
      "Add salt and stir the sauce",    "She scored in the final",
      "Fog and frost by the morning",   "Bake the bread in a hot oven",
      "The referee stopped the game",   "The storm is moving north",
      "Mix the eggs with sugar",        "Our coach lost his temper"};
  const ad::Tensor answers = ad::tensor(std::vector<ad::Index>{0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2});

  const ad::pretrained::Encoder encoder(
      argv[1], {.head = ad::pretrained::Head::texts, .labels = {"weather", "cooking", "sport"}});
  const ad::Model& model = encoder.model();
  const ad::Ragged pieces = encoder.encode(texts);
  const auto loss = [&] {
    return ad::cross_entropy(model.predict(pieces).data(), answers).value().item();
  };
  const double before = loss();

  constexpr ad::Index epochs = 10, batch_size = 4;
  const ad::Index steps = epochs * std::ssize(texts) / batch_size;
  ad::Adam adam(model.parameters(),
                {.rate = ad::schedule::warmup_linear(1e-4, steps / 10, steps), .clip = 1.0});
  ad::Rng rng(0);
  for (ad::Index epoch = 0; epoch < epochs; ++epoch) {
    for (const auto& [x, y] : ad::multibatch(batch_size, {.shuffle = &rng}, pieces, answers)) {
      ad::Tape tape(ad::Mode::train, rng.split());
      tape.backward(ad::cross_entropy(model(tape.input(x)), y));
      adam.step();
    }
  }
  if (argc > 2) encoder.save(argv[2]);

  for (const std::string text :
       {"Sunny spells, then drizzle", "Simmer the lentils", "A penalty for the visitors"}) {
    const auto best =
        ad::argmax(model.predict(encoder.encode({text})).data(), -1).value().to_vector<ad::Index>();
    std::cout << encoder.labels()[best[0]] << '\t' << text << '\n';
  }
  return loss() < before ? 0 : 1;
} catch (const ad::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
