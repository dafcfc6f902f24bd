#include "tagger/model/features.hpp"

#include "autodiff/ops/embedding.hpp"
#include "tagger/model/spelling.hpp"
#include "text/printable.hpp"
#include "text/unicode.hpp"
#include "text/utf8.hpp"

namespace tagger {
namespace {

using Kind = Feature::Kind;

constexpr std::array<std::string_view, 12> kind_names{
    "form",   "lower",        "shape",        "first-part", "last-part", "prefix",
    "suffix", "lower-prefix", "lower-suffix", "ngrams",     "space",     "pairing"};

bool has_length(Kind kind) { return kind >= Kind::prefix && kind <= Kind::ngrams; }

const std::vector<Feature>& every_feature() {
  static const std::vector<Feature> all = [] {
    std::vector<Feature> features;
    for (std::size_t i = 0; i < kind_names.size(); ++i) {
      const auto kind = static_cast<Kind>(i);
      if (!has_length(kind)) features.push_back({kind});
      for (int length = 1; has_length(kind) && length <= Feature::max_length; ++length) {
        features.push_back({kind, length});
      }
    }
    for (std::size_t i = 0; i < spacy_attribute_names.size(); ++i) {
      features.push_back({Kind::spacy, 0, static_cast<SpacyAttribute>(i)});
    }
    return features;
  }();
  return all;
}

std::string normalized(std::string_view form, Normalization normalization, bool plain_quotes) {
  if (is_ascii(form)) return std::string(form);
  if (find_invalid_utf8(form) != std::string_view::npos) {
    fail<ValueError>("the word {} is not valid UTF-8", in_quotes(form));
  }
  std::string text = normalization == Normalization::nfc ? to_nfc(form) : std::string(form);
  return plain_quotes ? to_plain(std::move(text)) : text;
}

}  // namespace

Feature Feature::named(std::string_view name) {
  for (const Feature& feature : every_feature()) {
    if (feature.name() == name) return feature;
  }
  fail<ValueError>("the feature {} is not one that this version knows", in_quotes(name));
}

std::string Feature::name() const {
  if (kind == Kind::spacy) return fmt::format("spacy-{}", spacy_name(attribute));
  const std::string_view stem = kind_names[static_cast<int>(kind)];
  return has_length(kind) ? fmt::format("{}{}", stem, length) : std::string(stem);
}

Spelling::Spelling(Word word, Normalization normalization, const IdMap& norms, bool plain_quotes)
    : form_(normalized(word.form, normalization, plain_quotes)),
      lower_(to_lower(form_)),
      space_after_(word.space_after),
      pairing_(word.pairing),
      norms_(norms) {}

std::size_t Spelling::write_ids(const Feature& feature, std::span<std::uint64_t> ids) const {
  if (feature.kind != Kind::ngrams) {
    ids[0] = id(feature);
    return 1;
  }
  std::size_t count = 0;
  for (std::string_view rest = lower_; !rest.empty() && count < Feature::max_ngrams;) {
    const std::string_view run = last_code_points(rest, feature.length);
    ids[count++] = autodiff::hash_string(run);
    if (run.size() == rest.size()) break;
    rest.remove_suffix(last_code_points(rest, 1).size());
  }
  return count;
}

std::uint64_t Spelling::id(const Feature& feature) const {
  switch (feature.kind) {
    case Kind::form: return ad::hash_string(form_);
    case Kind::lower: return ad::hash_string(lower_);
    case Kind::shape: return ad::hash_string(shape_of(form_));
    case Kind::first_part: return ad::hash_string(first_part(lower_));
    case Kind::last_part: return ad::hash_string(last_part(lower_));
    case Kind::prefix: return ad::hash_string(first_code_points(form_, feature.length));
    case Kind::suffix: return ad::hash_string(last_code_points(form_, feature.length));
    case Kind::lower_prefix: return ad::hash_string(first_code_points(lower_, feature.length));
    case Kind::lower_suffix: return ad::hash_string(last_code_points(lower_, feature.length));
    case Kind::space: return ad::hash_string(space_after_ ? " " : "");
    case Kind::pairing:
      return ad::hash_string(std::to_string(pairing_) + (space_after_ ? " " : ""));
    case Kind::spacy: return spacy_id(feature.attribute, form_, space_after_, norms_);
    case Kind::ngrams: break;
  }
  fail<ValueError>("the feature {} has several ids", feature.name());
}

}  // namespace tagger
