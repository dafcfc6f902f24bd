// A pretrained encoder's speed on one thread, as peers/encoder.py times it for the others.
//
//     bench-encoder MODEL WORDS TASK
//
// WORDS has a sentence on each line, with tabs between its words. TASK is batched, one, either with
// "-int8" after it, or train. Tokenizing and a first pass are not timed.

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "autodiff/autodiff.hpp"
#include "autodiff/pretrained.hpp"
#include "timing.hpp"

namespace {

namespace ad = autodiff;
namespace pretrained = ad::pretrained;

constexpr ad::Index batch_size = 32, tag_count = 17;

ad::Ragged read_pieces(const pretrained::Tokenizer& tokenizer, const std::string& path) {
  std::vector<pretrained::Encoding> encodings;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::vector<std::string> words;
    std::istringstream fields(line);
    for (std::string word; std::getline(fields, word, '\t');) words.push_back(word);
    encodings.push_back(tokenizer.encode_words(words));
  }
  return pretrained::batch(encodings);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw ad::ValueError("usage: bench-encoder MODEL WORDS TASK");
  const std::string task = argv[3];
  ad::set_threads(1);
  pretrained::EncoderOptions options;
  if (task == "train") {
    options.head = pretrained::Head::pieces;
    for (ad::Index tag = 0; tag < tag_count; ++tag) options.labels.push_back(std::to_string(tag));
  }
  const pretrained::Encoder encoder(argv[1], options);
  const ad::Model& model = encoder.model();
  if (task.ends_with("-int8")) ad::quantize(model);
  const ad::Ragged pieces = read_pieces(encoder.tokenizer(), argv[2]);

  ad::Adam adam(model.parameters(), {.rate = 3e-5, .decay = 0.01});
  ad::Rng rng(0);
  const auto pass = [&] {
    for (const ad::Ragged& x : ad::minibatch(task.starts_with("one") ? 1 : batch_size, pieces)) {
      if (task != "train") {
        static_cast<void>(model.predict(x));
        continue;
      }
      ad::Tape tape(ad::Mode::train, rng.split());
      tape.backward(ad::cross_entropy(model(tape.input(x)),
                                      ad::randint({x.layout().rows()}, rng, 0, tag_count)));
      adam.step();
    }
  };
  pass();
  fmt::print("{{\"seconds\": {}, \"words\": {}}}\n", bench::seconds_of(pass),
             pieces.layout().rows());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
