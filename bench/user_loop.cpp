// One epoch of a CNN tagger of any shape, written as a user would write it, on one thread.
//
//   bench-user_loop FILE.conllu WIDTH PIECES WINDOW [TIMES_THE_EMBEDDING_ROWS]

#include <fmt/core.h>

#include <string>

#include "autodiff/autodiff.hpp"
#include "tagger/model/lexicon.hpp"
#include "tagger/training/read_corpus.hpp"

namespace ad = autodiff;

int main(int argc, char** argv) try {
  if (argc != 5 && argc != 6) {
    throw ad::ValueError("usage: bench-user_loop FILE.conllu WIDTH PIECES WINDOW [TIMES_THE_ROWS]");
  }
  const auto corpus = tagger::read_corpus(argv[1]);
  const tagger::Architecture reference;
  const tagger::Lexicon lexicon{.vocabularies = {4, tagger::Vocabulary()}};
  const ad::Tensor features = lexicon.encode(reference, corpus.distinct_words());
  const ad::Index width = std::stol(argv[2]);
  const ad::Index pieces = std::stol(argv[3]);
  const ad::Index window = std::stol(argv[4]);
  const ad::Index times = argc == 6 ? std::stol(argv[5]) : 1;
  ad::set_threads(1);

  const auto embed = [&](std::uint32_t column, ad::Index rows) {
    return ad::HashEmbed({.rows = times * rows, .out = width, .column = column, .salt = column});
  };
  const auto block = [&] {
    return ad::residual(ad::chain(ad::Seq2Col({.window = window}),
                                  ad::Maxout({.out = width, .pieces = pieces}), ad::LayerNorm(),
                                  ad::Dropout(0.1)));
  };
  const ad::Model model =
      ad::chain(ad::concatenate(embed(0, 5000), embed(1, 1000), embed(2, 2500), embed(3, 2500)),
                ad::Maxout({.out = width, .pieces = pieces}), ad::LayerNorm(), ad::Dropout(0.1),
                ad::repeat(4, block), ad::Linear({.out = std::ssize(corpus.columns[0].tags)}));
  model.initialize();
  ad::Adam adam(model.parameters(), {.rate = 1e-3, .decay = 0.01, .clip = 1, .average = true});

  ad::Rng rng;
  double last_loss = 0;
  for (const auto& [words, labels] :
       ad::multibatch(64, {.shuffle = &rng}, corpus.words, corpus.labels())) {
    ad::Tape tape(ad::Mode::train, rng.split());
    const ad::Var loss = ad::cross_entropy(model(tape.input(ad::take(features, words))), labels);
    tape.backward(loss);
    adam.step();
    last_loss = loss.item();
  }
  fmt::print("last loss {:.4f}\n", last_loss);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
