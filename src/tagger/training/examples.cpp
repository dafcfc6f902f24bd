#include "tagger/training/examples.hpp"

#include "autodiff/core/create.hpp"
#include "autodiff/ops/ops.hpp"
#include "text/unicode.hpp"

namespace tagger {
namespace {

// Dropout imitates unknown ids, and only a table with a vocabulary can meet those.
std::vector<DropoutChances> hiding_chances(const ad::Tensor& encoded, const Corpus& corpus,
                                           const NetworkSpec& spec, const Recipe& recipe) {
  if (recipe.word_dropout + recipe.rare_dropout + recipe.feature_dropout + recipe.case_dropout == 0)
    return {};
  const auto ids = encoded.values<Index>();
  const Index width = encoded.shape(1);
  std::vector<DropoutChances> chances(ids.size());
  Index first = 0;
  for (std::size_t t = 0; t < spec.architecture.tables.size(); ++t) {
    const Table& table = spec.architecture.tables[t];
    const auto for_each_row = [&](const auto& visit) {
      Index column = first;
      for (const Feature& feature : table.features) {
        for (const Index end = column + feature.columns(); column < end; ++column) {
          for (Index at = column; at < std::ssize(ids); at += width) {
            if (ids[at] >= 0) visit(at, feature);
          }
        }
      }
    };
    if (table.lookup == Table::Lookup::vocabulary) {
      std::vector<Index> counts(spec.lexicon.vocabularies[t].size());
      for_each_row([&](Index at, const Feature&) { counts[ids[at]] += corpus.counts[at / width]; });
      for_each_row([&](Index at, const Feature& feature) {
        const double any = feature.is_whole_word() ? recipe.word_dropout : 0;
        const double rare =
            recipe.rare_dropout / (recipe.rare_dropout + static_cast<double>(counts[ids[at]]));
        chances[at] = {static_cast<float>(any + (1 - any) * rare),
                       static_cast<float>(recipe.feature_dropout)};
      });
    }
    first += table.columns();
  }
  return chances;
}

ad::Tensor encode_in_lower_case(const Corpus& corpus, const Network& network) {
  std::vector<Word> words = corpus.distinct_words();
  std::vector<std::string> forms(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) words[i].form = forms[i] = to_lower(words[i].form);
  return network.encode(words);
}

}  // namespace

Examples::Examples(const Corpus& corpus, const Network& network, const Recipe& recipe)
    : pieces_(network.pieces(corpus.distinct_words())),
      ids_(network.encode(corpus.distinct_words())),
      lower_ids_(recipe.case_dropout > 0 ? encode_in_lower_case(corpus, network) : ad::Tensor()),
      chances_(hiding_chances(ids_, corpus, network.spec(), recipe)),
      case_dropout_(recipe.case_dropout) {}

ad::Ragged Examples::ids(const ad::Ragged& words) const {
  return {ad::Ops::take(ids_, words.data()), words.layout()};
}

std::optional<ad::Ragged> Examples::pieces(const ad::Ragged& words) const {
  if (!pieces_) return std::nullopt;
  std::vector<ad::Tensor> of_words;
  for (const Index word : words.data().values<Index>()) of_words.push_back((*pieces_)[word]);
  // A rank's share of the last batch may be empty.
  return of_words.empty()
             ? ad::Ragged(ad::empty({0}, ad::DType::i64), ad::Layout(std::vector<Index>()))
             : ad::Ragged(of_words);
}

ad::Ragged Examples::ids_with_dropout(const ad::Ragged& words, ad::Rng rng) const {
  if (chances_.empty()) return ids(words);
  const Index width = ids_.shape(1);
  ad::Tensor batch = ad::empty({words.layout().rows(), width}, ad::DType::i64);
  const auto writer = batch.write<Index>();
  Index* next = writer.data();
  auto rest = words.data().values<Index>();
  for (const Index length : words.layout().lengths()) {
    const auto source = (rng.uniform() < case_dropout_ ? lower_ids_ : ids_).values<Index>();
    for (const Index word : rest.first(length)) {
      // One random number per word drops its rare features together with its form, as for an unseen
      // word.
      const double draw = rng.uniform();
      for (Index at = word * width; at < (word + 1) * width; ++at) {
        const bool hidden = draw < chances_[at].with_word || rng.uniform() < chances_[at].alone;
        *next++ = hidden ? -1 : source[at];
      }
    }
    rest = rest.subspan(length);
  }
  return {batch, words.layout()};
}

}  // namespace tagger
