// Tells whether two sentences are on the same topic. One encoder reads both, and a classifier reads
// the features [u, v, |u - v|, u * v] of the two encodings.

#include <autodiff/autodiff.hpp>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace ad = autodiff;

namespace {

using Sentence = std::vector<std::uint64_t>;
using Words = std::vector<std::string_view>;

const Words fillers{"the", "a", "of", "some", "with", "and", "near", "every"};
const std::vector<Words> topics{{"oven", "flour", "soup", "knife", "garlic"},
                                {"sail", "harbour", "anchor", "tide", "mast"},
                                {"violin", "chord", "choir", "drum", "melody"},
                                {"comet", "orbit", "nebula", "moon", "telescope"}};

/// One word of the topic, lost among fillers.
Sentence make_sentence(ad::Index topic, ad::Rng& rng) {
  const auto pick = [&](const Words& words) {
    return ad::hash_string(words[rng.below(std::ssize(words))]);
  };
  Sentence sentence{pick(topics[topic])};
  for (ad::Index count = 1 + rng.below(6); count > 0; --count) sentence.push_back(pick(fillers));
  rng.shuffle(sentence);
  return sentence;
}

struct Pairs {
  ad::Ragged first;
  ad::Ragged second;
  ad::Tensor same_topic;
};

Pairs make_pairs(int count, ad::Rng& rng) {
  const ad::Index topic_count = std::ssize(topics);
  std::vector<Sentence> first;
  std::vector<Sentence> second;
  std::vector<ad::Index> same_topic;
  for (int i = 0; i < count; ++i) {
    const ad::Index topic = rng.below(topic_count);
    const bool same = rng.below(2) == 1;
    const ad::Index other = same ? topic : (topic + 1 + rng.below(topic_count - 1)) % topic_count;
    first.push_back(make_sentence(topic, rng));
    second.push_back(make_sentence(other, rng));
    same_topic.push_back(same ? 1 : 0);
  }
  return {ad::ragged(first), ad::ragged(second), ad::tensor(same_topic)};
}

ad::Model make_model(ad::Index width) {
  const ad::Model encoder = ad::chain(ad::HashEmbed({.rows = 500, .out = width}), ad::Seq2Col(),
                                      ad::Maxout({.out = width}), ad::MaxPooling());
  const auto features = [](const ad::Var& u, const ad::Var& v) {
    return ad::concat({u, v, ad::abs(u - v), u * v}, -1);
  };
  const ad::Model classifier =
      ad::chain(ad::Lambda(features, {.out = 4 * width}), ad::Relu({.out = width, .dropout = 0.1}),
                ad::Linear({.out = 2}));
  return ad::siamese(encoder, classifier.named("classifier"));
}

void train(const ad::Model& model, const Pairs& pairs, ad::Rng& rng) {
  ad::Adam adam(model.parameters(), {.rate = 5e-3, .clip = 1.0});
  const auto batches =
      ad::multibatch(32, {.shuffle = &rng}, pairs.first, pairs.second, pairs.same_topic);
  while (batches.pass() < 5) {
    for (const auto& [first, second, same_topic] : batches) {
      ad::Tape tape(ad::Mode::train, rng.split());
      tape.backward(ad::cross_entropy(model(tape.input(first), tape.input(second)), same_topic));
      adam.step();
    }
  }
}

double accuracy(const ad::Model& model, const Pairs& pairs) {
  const ad::Var guesses = ad::argmax(model.predict(pairs.first, pairs.second));
  return ad::mean(ad::cast(ad::equal(guesses, pairs.same_topic), ad::DType::f64)).item();
}

}  // namespace

int main() {
  ad::Rng rng(1);
  const Pairs training = make_pairs(2000, rng);
  const Pairs held_out = make_pairs(500, rng);

  constexpr ad::Index width = 24;
  const ad::Model model = make_model(width);
  model.initialize({.seed = 1});
  const double before = accuracy(model, held_out);
  train(model, training, rng);

  const char* path = "sentence_pairs.safetensors";
  ad::save(model, path, {.metadata = {{"width", std::to_string(width)}}});
  const ad::ModelFile file(path);
  const ad::Model loaded = make_model(std::stoi(file.metadata("width")));
  loaded.initialize({.draw_weights = false});
  ad::load(loaded, file);
  std::remove(path);

  const double after = accuracy(loaded, held_out);
  std::cout << ad::summary(loaded) << "held-out accuracy: " << before << " before training, "
            << after << " after\n";
  return before < 0.7 && after > 0.97 ? 0 : 1;
}
