#include "tagger/model/lemmatizer.hpp"

#include <algorithm>
#include <cmath>

#include "autodiff/ops/embedding.hpp"
#include "text/addresses.hpp"
#include "text/spaces.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

// The factor on the probability of a lemma that training had.
constexpr float known_lemma_favour = 8;

// Most scripts that fit a word have less, and spelling them all out would be most of its cost.
constexpr float slight_probability = 1e-6F;

}  // namespace

std::uint64_t Lemmatizer::key(const Letters& word, std::string_view tag) {
  return ad::hash_string(to_plain(to_utf8(word.written)).append("\t").append(tag));
}

std::uint64_t Lemmatizer::lemma_key(std::string_view lemma, std::string_view tag) {
  return ad::hash_string(to_lower(lemma).append("\n").append(tag));
}

Lemmatizer::Lemmatizer(const OutputSpec& output, IdMap known) : known_(std::move(known)) {
  for (const std::string& name : output.tags) scripts_.push_back(EditScript::named(name));
}

std::vector<Lemmatizer::Lemma> Lemmatizer::ranked(const Letters& word, std::string_view tag,
                                                  std::span<const float> probabilities,
                                                  bool needs_all) const {
  std::vector<Lemma> lemmas;
  float total = 0;
  const auto add = [&](std::string text, float probability) {
    if (text.empty()) return;
    auto same = std::ranges::find(lemmas, text, &Lemma::text);
    if (same == lemmas.end()) same = lemmas.insert(same, {std::move(text)});
    probability *= favour(same->text, tag);
    same->probability += probability;
    total += probability;
  };
  add(remembered(word, tag), known_lemma_favour);  // at least what all the scripts can have
  const auto add_scripts = [&](float least, float beyond) {
    for (std::size_t i = 0; i < scripts_.size(); ++i) {
      const float probability = probabilities[i];
      if (probability >= least && probability < beyond) add(by_script(word, i), probability);
    }
  };
  const float slight = needs_all ? 0 : slight_probability;
  add_scripts(slight, HUGE_VALF);
  if (total < 1) add_scripts(0, slight);
  for (Lemma& lemma : lemmas) {
    lemma.probability = total > 0 ? std::min(lemma.probability / total, 1.0F) : 0;
  }
  std::ranges::stable_sort(lemmas, std::greater(), &Lemma::probability);
  if (lemmas.empty()) {
    const std::string form = to_utf8(word.written);
    lemmas.push_back({fits_in_field(form) ? form : std::string(no_tag)});
  }
  return lemmas;
}

std::string Lemmatizer::best(const Letters& word, std::string_view tag,
                             std::span<const float> probabilities, Index likeliest) const {
  std::string lemma = remembered(word, tag);
  if (!lemma.empty()) return lemma;
  lemma = by_script(word, likeliest);
  const float own = probabilities[likeliest], most_for_others = known_lemma_favour * (1 - own);
  const bool wins =
      !lemma.empty() && (own > most_for_others || own * favour(lemma, tag) > most_for_others);
  return wins ? lemma : ranked(word, tag, probabilities).front().text;
}

std::string Lemmatizer::by_script(const Letters& word, std::uint64_t script) const {
  if (script >= scripts_.size() || !scripts_[script].fits(word)) return {};
  std::string lemma = to_nfc(to_utf8(scripts_[script].apply(word)));
  const bool is_trimmed = !is_space(first_code(lemma)) && !is_space(last_code(lemma));
  return is_trimmed && fits_in_field(lemma) ? lemma : std::string();
}

std::string Lemmatizer::remembered(const Letters& word, std::string_view tag) const {
  const auto found = known_.find(key(word, tag));
  if (found != known_.end()) return by_script(word, found->second);
  const std::string form = to_plain(to_utf8(word.written));
  return !form.empty() && address_size(form) == form.size() ? form : std::string();
}

float Lemmatizer::favour(std::string_view lemma, std::string_view tag) const {
  return known_.contains(lemma_key(lemma, tag)) ? known_lemma_favour : 1;
}

}  // namespace tagger
