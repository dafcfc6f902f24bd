// Training steps of a network of MiniLM's size, with random weights, on any device. The GPU check
// times it beside peers/encoder_step.py, which has the same network and batches.
//
//     bench-encoder_step DEVICE STEPS PASSES
//
// After a pass to warm up, it prints a line of JSON for each pass over STEPS batches.

#include <fmt/core.h>

#include "autodiff/autodiff.hpp"
#include "timing.hpp"

namespace {

namespace ad = autodiff;
using ad::Index;

constexpr Index batch_size = 32, vocabulary = 30522, tag_count = 17;

ad::Model make_encoder() {
  const auto block = [] {
    return ad::TransformerBlock(
        {.heads = 12, .hidden = 1536, .dropout = 0.1, .attention_dropout = 0.1, .post_norm = true});
  };
  return ad::chain(ad::Embed({.rows = vocabulary, .out = 384}), ad::PositionEmbed({.rows = 512}),
                   ad::LayerNorm(), ad::Dropout(0.1), ad::repeat(6, block), ad::Dropout(0.1),
                   ad::Linear({.out = tag_count}));
}

/// Sentences of 4 to 36 pieces.
ad::Ragged make_batch(Index step) {
  std::vector<std::vector<Index>> sentences;
  for (Index s = step * batch_size; s < (step + 1) * batch_size; ++s) {
    std::vector<Index>& ids = sentences.emplace_back();
    for (Index i = 0; i < 4 + s * 37 % 33; ++i) ids.push_back((s * 131 + i * 7919) % vocabulary);
  }
  return ad::ragged(sentences);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw ad::ValueError("usage: bench-encoder_step DEVICE STEPS PASSES");
  const ad::Device device = ad::Device::parse(argv[1]);
  const Index steps = std::stoi(argv[2]), passes = std::stoi(argv[3]);
  std::vector<std::pair<ad::Ragged, ad::Tensor>> batches;
  Index pieces = 0;
  for (Index step = 0; step < steps; ++step) {
    const ad::Ragged ids = make_batch(step);
    batches.emplace_back(ids.to(device), ad::remainder(ids.data(), tag_count).value().to(device));
    pieces += ids.layout().rows();
  }

  const ad::Model model = make_encoder();
  model.initialize({.device = device});
  ad::Adam adam(model.parameters(), {.rate = 3e-5, .decay = 0.01});
  ad::Rng rng(0);
  for (Index pass = 0; pass <= passes; ++pass) {
    ad::Tensor loss;
    const double seconds = bench::seconds_of([&] {
      for (const auto& [ids, tags] : batches) {
        ad::Tape tape(ad::Mode::train, rng.split());
        const ad::Var own = ad::cross_entropy(model(tape.input(ids)), tags);
        tape.backward(own);
        adam.step();
        loss = own.value();
      }
      ad::synchronize(device);
    });
    if (pass == 0) continue;
    fmt::print("{{\"seconds\": {}, \"words\": {}, \"loss\": {}}}\n", seconds, pieces, loss.item());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
