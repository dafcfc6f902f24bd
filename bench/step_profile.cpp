// Where the time of a training step goes, op by op, on one thread.
//
//   bench-step_profile PRESET FILE.conllu

#include <fmt/core.h>

#include <chrono>

#include "autodiff/autodiff.hpp"
#include "tagger/corpus.hpp"
#include "tagger/presets.hpp"

namespace ad = autodiff;

int main(int argc, char** argv) try {
  if (argc != 3) throw ad::ValueError("usage: bench-step_profile PRESET FILE.conllu");
  const tagger::Preset& preset = tagger::preset_named(argv[1]);
  const auto corpus = tagger::Corpus::read(argv[2], tagger::Column::upos);
  ad::set_threads(1);
  const ad::Model model = build_network(preset.architecture, std::ssize(corpus.tags));
  model.initialize();
  ad::Adam adam(model.parameters(), preset.optimizer());

  ad::Rng rng;
  ad::Profile profile;
  const auto batches =
      ad::multibatch(preset.batch_sentences, {.shuffle = &rng}, corpus.words, corpus.labels);
  for (const auto& [words, labels] : batches) {
    ad::Tape tape(ad::Mode::train, rng.split(), {.profile = &profile});
    tape.backward(ad::cross_entropy(model(tape.input(words)), labels));
    const auto start = std::chrono::steady_clock::now();
    adam.step();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    profile.add({"(Adam step)", 1, 0, time.count()});
  }
  fmt::print("{} steps, {} words\n{}", batches.size(), corpus.words.layout().rows(),
             to_string(profile));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
