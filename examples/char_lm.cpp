// A character language model: an LSTM learns a text, and then writes some of its own.
//
//   example-char_lm [FILE [STEPS [PROMPT]]]
//
// It shows truncated backpropagation, with the state carried from batch to batch, and decoding one
// step at a time. Without a file it learns the few lines below.

#include <algorithm>
#include <autodiff/autodiff.hpp>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>

namespace ad = autodiff;
using ad::Index;

namespace {

constexpr const char* built_in_text =
    "The ferry leaves the north pier at seven, and the gulls follow it out past the light.\n"
    "By eight the fog has lifted, and the baker sets the first loaves in the window.\n"
    "At noon the boats come home, low in the water, and the whole town smells of salt.\n"
    "In the evening the ferry returns, the lamps are lit, and the gulls settle on the roofs.\n";

constexpr Index steps_back = 32;  // how far gradients flow

/// A text as numbers, one for each UTF-8 character, so that samples are UTF-8 too.
struct Alphabet {
  std::vector<Index> encode(const std::string& text) {
    std::vector<Index> ids;
    for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
      while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;
      const auto [entry, is_new] =
          numbers.try_emplace(text.substr(begin, end - begin), numbers.size());
      if (is_new) characters.push_back(entry->first);
      ids.push_back(entry->second);
    }
    return ids;
  }

  std::map<std::string, Index> numbers;
  std::vector<std::string> characters;
};

struct LanguageModel {
  explicit LanguageModel(Index characters)
      : embed({.rows = characters, .out = 32}), output({.out = characters}) {
    all.initialize();
  }

  ad::Embed embed;
  ad::LSTM lstm{{.hidden = 128}};
  ad::Linear output;
  ad::Model all = ad::chain(embed, lstm, output);
};

/// Reads the text as several streams side by side, each going round it from its own start.
ad::Ragged window(const std::vector<Index>& text, Index streams, Index position) {
  const Index size = std::ssize(text);
  std::vector<Index> ids(streams * steps_back);
  for (Index i = 0; i < std::ssize(ids); ++i) {
    ids[i] = text[(i / steps_back * size / streams + position + i % steps_back) % size];
  }
  return {ad::tensor(ids), ad::Layout::uniform(streams, steps_back)};
}

/// Returns the recent loss, in bits per character.
double train(const LanguageModel& model, const std::vector<Index>& text, Index steps) {
  const Index streams = std::clamp<Index>(std::ssize(text) / 100, 1, 32);
  ad::Adam adam(model.all.parameters(), {.rate = 1e-2, .clip = 1.0});
  ad::RecurrentState state;
  double bits = 0;
  for (Index step = 0; step < steps; ++step) {
    ad::Tape tape;
    const ad::Var x = model.embed(tape.input(window(text, streams, step * steps_back)));
    const auto [y, final_state] = model.lstm.run(x, state);
    const ad::Var loss =
        ad::cross_entropy(model.output(y), window(text, streams, step * steps_back + 1));
    tape.backward(loss);
    adam.step();
    state = ad::carry(final_state);

    bits += (loss.item() / std::log(2) - bits) * (step == 0 ? 1 : 0.1);
    if ((step + 1) % 50 == 0)
      std::cerr << "step " << step + 1 << ": " << bits << " bits per character\n";
  }
  return bits;
}

/// Continues the prompt, which must not be empty.
std::vector<Index> sample(const LanguageModel& model, std::vector<Index> text, std::size_t length) {
  ad::Rng rng(1);
  ad::Tape tape(ad::Mode::infer);
  ad::RecurrentState state;
  for (std::size_t read = 0; text.size() < length; ++read) {
    const auto [y, next] =
        model.lstm.step(model.embed(tape.input(ad::tensor({text[read]}))), state);
    state = next;
    if (read + 1 < text.size()) continue;
    const auto chances = ad::softmax(model.output(y), {.temperature = 0.7}).to_vector<double>();
    Index choice = 0;
    for (double left = rng.uniform(); choice + 1 < std::ssize(chances); ++choice) {
      if ((left -= chances[choice]) < 0) break;
    }
    text.push_back(choice);
  }
  return text;
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw ad::FileError(path + ": cannot open it");
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.empty()) throw ad::FileError(path + ": the file is empty");
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const Index steps = argc > 2 ? std::strtoll(argv[2], nullptr, 10) : argc > 1 ? 1000 : 150;
  if (steps < 1) throw ad::ValueError("STEPS must be a positive number");
  Alphabet alphabet;
  const std::vector<Index> text =
      alphabet.encode(argc > 1 ? read_file(arguments[0]) : built_in_text);
  std::vector<Index> prompt = alphabet.encode(argc > 3 ? arguments[2] : "");
  if (prompt.empty()) prompt = {text.front()};

  const LanguageModel model(std::ssize(alphabet.characters));
  const double bits = train(model, text, steps);
  for (const Index id : sample(model, prompt, prompt.size() + 300))
    std::cout << alphabet.characters[id];
  std::cout << '\n';
  return argc > 1 || bits < 1 ? 0 : 1;  // the built-in text is short enough to learn by heart
} catch (const std::exception& error) {
  std::cerr << "example-char_lm: " << error.what() << '\n';
  return 1;
}
