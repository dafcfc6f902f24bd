// A text classifier: hashed words, a window encoder and pooling.
//
//   example-text_classifier [FILE]
//
// FILE has one `label<TAB>text` per line; without it, the sentences below are used. Every fifth
// example is held out. The exit status is 1 unless the model beats guessing the commonest label.

#include <algorithm>
#include <autodiff/autodiff.hpp>
#include <fstream>
#include <iostream>
#include <locale>
#include <sstream>
#include <stdexcept>

namespace ad = autodiff;

namespace {

constexpr const char* sentences = R"(weather	Heavy rain is expected tonight
cooking	Fry the onions in butter
sport	The team won the match in extra time
weather	A cold wind will bring snow to the hills
cooking	Add salt and stir the sauce
sport	She scored a goal in the final
weather	Clouds and light rain by the evening
cooking	Bake the bread in a hot oven
sport	The coach praised the team after the game
weather	Tomorrow will bring wind and rain
cooking	Stir the flour into the butter
sport	Fans cheered as the striker scored
weather	The storm will move north with strong wind
cooking	Season the soup with salt and pepper
sport	The striker missed the final match
weather	Fog and frost are expected in the morning
cooking	Chop the garlic and fry it gently
sport	A late goal won the game
weather	Snow is falling and the night will be cold
cooking	Add the onions and garlic to the soup
sport	The league leaders lost the match
weather	Sunshine will follow the morning fog
cooking	Mix the eggs with sugar and flour
sport	Our team plays in the league final
weather	A storm with heavy snow is expected
cooking	Pour the sauce over the pasta and add pepper
sport	The referee stopped the game twice
weather	Dark clouds and a cold morning ahead
cooking	Take the cake from the oven and add sugar
sport	The coach lost the league game
)";

struct Example {
  ad::Index label;
  std::string text;
};

/// Reads the examples, and numbers their labels in order of appearance.
std::vector<Example> read_examples(std::istream& in, std::vector<std::string>& labels) {
  std::vector<Example> examples;
  std::string line;
  for (int number = 1; std::getline(in, line); ++number) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty()) continue;
    const std::size_t tab = line.find('\t');
    if (tab == std::string::npos || line.find_first_not_of(" \t\r\v\f", tab) == std::string::npos) {
      throw std::runtime_error("line " + std::to_string(number) + " is not label<TAB>text");
    }
    const std::string name = line.substr(0, tab);
    const ad::Index label = std::find(labels.begin(), labels.end(), name) - labels.begin();
    if (label == std::ssize(labels)) labels.push_back(name);
    examples.push_back({label, line.substr(tab + 1)});
  }
  return examples;
}

/// One id per word: the hash of its lower-cased bytes. HashEmbed needs no vocabulary.
ad::Ragged word_ids(const std::vector<Example>& examples) {
  std::vector<std::vector<std::uint64_t>> ids;
  for (const Example& example : examples) {
    std::istringstream words(example.text);
    ids.emplace_back();
    for (std::string word; words >> word;) {
      for (char& byte : word) byte = std::tolower(byte, std::locale::classic());
      ids.back().push_back(ad::hash_string(word));
    }
  }
  return ad::ragged(ids);
}

ad::Model train(const std::vector<Example>& examples, ad::Index classes) {
  const auto encoder = ad::chain(ad::Seq2Col(), ad::Maxout({.out = 64, .dropout = 0.3}));
  auto model = ad::chain(ad::HashEmbed({.rows = 5000, .out = 64}), ad::Dropout(0.3),
                         ad::residual(encoder), ad::MeanPooling(), ad::Linear({.out = classes}));
  model.initialize();
  ad::Adam adam(model.parameters(), {.rate = 5e-3, .clip = 1});

  std::vector<ad::Index> labels(examples.size());
  std::ranges::transform(examples, labels.begin(), &Example::label);
  ad::Rng rng(0);
  const auto batches =
      ad::multibatch(16, {.shuffle = &rng}, word_ids(examples), ad::tensor(labels));
  while (batches.pass() < 3 || adam.steps() < 200) {
    for (const auto& [x, y] : batches) {
      ad::Tape tape(ad::Mode::train, rng.split());
      tape.backward(ad::cross_entropy(model(tape.input(x)), y));
      adam.step();
    }
  }
  return model;
}

bool learns(std::istream& in) {
  std::vector<std::string> labels;
  const std::vector<Example> examples = read_examples(in, labels);
  if (examples.size() < 5) throw std::runtime_error("there must be at least 5 examples");
  std::vector<Example> training;
  std::vector<Example> held_out;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    (i % 5 == 4 ? held_out : training).push_back(examples[i]);
  }
  const ad::Model model = train(training, std::ssize(labels));

  const auto guesses = ad::argmax(model.predict(word_ids(held_out))).to_vector<ad::Index>();
  std::vector<int> counts(labels.size());
  int right = 0;
  for (std::size_t i = 0; i < held_out.size(); ++i) {
    std::cout << labels[guesses[i]] << '\t' << held_out[i].text << '\n';
    right += guesses[i] == held_out[i].label ? 1 : 0;
    ++counts[held_out[i].label];
  }
  const int baseline = *std::max_element(counts.begin(), counts.end());
  std::cerr << right << " of " << held_out.size() << " held-out examples are right; the commonest "
            << "label would get " << baseline << '\n';
  return right > baseline;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 2) throw std::runtime_error("usage: example-text_classifier [FILE]");
  if (argc < 2) {
    std::istringstream built_in(sentences);
    return learns(built_in) ? 0 : 1;
  }
  std::ifstream file(argv[1]);
  if (!file) throw std::runtime_error(std::string("cannot open ") + argv[1]);
  return learns(file) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
