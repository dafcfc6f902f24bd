// Learns to reverse strings of digits, with a GRU encoder, a GRU decoder that attends to it, and
// greedy decoding of a whole batch at once.

#include <algorithm>
#include <autodiff/autodiff.hpp>
#include <cstdio>
#include <iostream>
#include <vector>

namespace ad = autodiff;

namespace {

using Tokens = std::vector<ad::Index>;

constexpr ad::Index start_token = 10;  // 0 to 9 are the digits
constexpr ad::Index end_token = 11;
constexpr ad::Index token_count = 12;
constexpr ad::Index longest = 7;
constexpr ad::Index width = 48;

std::vector<Tokens> make_strings(int count, ad::Rng& rng) {
  std::vector<Tokens> strings(count);
  for (Tokens& digits : strings) {
    digits.resize(1 + rng.below(longest));
    for (ad::Index& digit : digits) digit = rng.below(10);
  }
  return strings;
}

Tokens reversed(const Tokens& digits) { return {digits.rbegin(), digits.rend()}; }

class Translator {
 public:
  Translator() { parts_.initialize({.seed = 1}); }

  /// Everything that is trained and saved.
  [[nodiscard]] const ad::Model& parts() const { return parts_; }

  /// Teacher forcing: the decoder reads the true tokens, one step behind those that it must give.
  ad::Var loss(ad::Tape& tape, const std::vector<Tokens>& sources,
               std::vector<Tokens> targets) const {
    std::vector<Tokens> behind = targets;
    for (Tokens& tokens : behind) tokens.insert(tokens.begin(), start_token);
    for (Tokens& tokens : targets) tokens.push_back(end_token);

    const auto [memory, state] = encode(tape, sources);
    const ad::Var decoded = decoder_.run(embed_(tape.input(ad::ragged(behind))), state).y;
    return ad::cross_entropy(scores(decoded, memory), ad::ragged(targets));
  }

  /// Feeds each sequence its own best token, until all have ended.
  [[nodiscard]] std::vector<Tokens> translate(const std::vector<Tokens>& sources) const {
    ad::Tape tape(ad::Mode::infer);
    auto [memory, state] = encode(tape, sources);

    const ad::Index count = std::ssize(sources);
    const ad::Layout one_row_each = ad::Layout::uniform(count, 1);
    std::vector<Tokens> results(count);
    Tokens latest(count, start_token);
    for (ad::Index length = 0; length < 2 * longest; ++length) {
      const ad::Var tokens = tape.input(ad::Ragged(ad::tensor(latest), one_row_each));
      const ad::RecurrentOutput step = decoder_.step(embed_(tokens), state);
      state = step.state;
      const Tokens best = ad::argmax(scores(step.y, memory)).to_vector<ad::Index>();
      for (ad::Index i = 0; i < count; ++i) {
        if (latest[i] != end_token) latest[i] = best[i];
        if (latest[i] != end_token) results[i].push_back(latest[i]);
      }
      if (std::ranges::count(latest, end_token) == count) break;
    }
    return results;
  }

 private:
  /// A row for each source token, and the decoder's first state: both directions' last ones.
  ad::RecurrentOutput encode(ad::Tape& tape, const std::vector<Tokens>& sources) const {
    const auto [memory, state] = encoder_.run(embed_(tape.input(ad::ragged(sources))));
    return {.y = memory, .state = {.h = ad::concat(ad::split(state.h, 2), -1)}};
  }

  [[nodiscard]] ad::Var scores(const ad::Var& decoded, const ad::Var& memory) const {
    return output_(ad::concat({decoded, attend_(decoded, memory)}, -1));
  }

  ad::Embed embed_{{.rows = token_count, .out = width, .init = ad::init::normal(0, 1)}};
  ad::GRU encoder_{{.hidden = width / 2, .in = width, .bidirectional = true}};
  ad::GRU decoder_{{.hidden = width, .in = width}};
  ad::SelfAttention attend_{{.in = width, .heads = 2}};
  ad::Linear output_{{.out = token_count, .in = 2 * width}};
  ad::Model parts_ =
      ad::bundle(embed_.named("embed"), encoder_.named("encoder"), decoder_.named("decoder"),
                 attend_.named("attend"), output_.named("output"));
};

void train(const Translator& translator, ad::Rng& rng) {
  constexpr ad::Index steps = 500;
  ad::Adam adam(translator.parts().parameters(), {.rate = ad::schedule::cosine(0.01, 20, steps),
                                                  .clip = 1.0,
                                                  .clip_mode = ad::ClipMode::global});
  for (const auto& batch : ad::minibatch(32, make_strings(32 * steps, rng))) {
    const std::vector<Tokens> sources(batch.begin(), batch.end());
    std::vector<Tokens> targets(sources.size());
    std::ranges::transform(sources, targets.begin(), reversed);

    ad::Tape tape;
    tape.backward(translator.loss(tape, sources, targets));
    adam.step();
  }
}

}  // namespace

int main() {
  ad::Rng rng(1);
  const Translator trained;
  train(trained, rng);

  const char* path = "encoder_decoder.safetensors";
  ad::save(trained.parts(), path);
  const Translator loaded;
  ad::load(loaded.parts(), path);
  std::remove(path);

  const std::vector<Tokens> sources = make_strings(200, rng);
  const std::vector<Tokens> results = loaded.translate(sources);
  int right = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) right += results[i] == reversed(sources[i]);
  std::cout << right << " of " << sources.size() << " new strings reversed exactly\n";
  return right >= 190 ? 0 : 1;
}
