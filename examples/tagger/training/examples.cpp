#include "tagger/training/examples.hpp"

#include "autodiff/ops/rearrange.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

// Only a table with a vocabulary meets ids that it lacks, so only there is that worth rehearsing.
std::vector<float> hiding_chances(const ad::Tensor& encoded, const Corpus& corpus,
                                  const Blueprint& blueprint, const Recipe& recipe) {
  if (recipe.word_dropout == 0 && recipe.rare_dropout == 0) return {};
  const auto ids = encoded.values<Index>();
  const Index width = encoded.shape(1);
  std::vector<float> chances(ids.size());
  Index first = 0;
  for (std::size_t t = 0; t < blueprint.architecture.tables.size(); ++t) {
    const Table& table = blueprint.architecture.tables[t];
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
      std::vector<Index> counts(blueprint.lexicon.vocabularies[t].size());
      for_each_row([&](Index at, const Feature&) { counts[ids[at]] += corpus.counts[at / width]; });
      for_each_row([&](Index at, const Feature& feature) {
        const double any = feature.is_whole_word() ? recipe.word_dropout : 0;
        const double rare =
            recipe.rare_dropout / (recipe.rare_dropout + static_cast<double>(counts[ids[at]]));
        chances[at] = static_cast<float>(any + (1 - any) * rare);
      });
    }
    first += table.columns();
  }
  return chances;
}

}  // namespace

Examples::Examples(const Corpus& corpus, const TaggerModel& model, const Recipe& recipe)
    : ids_(model.encode(corpus.distinct_words())),
      hiding_chances_(hiding_chances(ids_, corpus, model.blueprint(), recipe)) {}

ad::Ragged Examples::ids(const ad::Ragged& words) const {
  return {ad::RearrangeOps::take(ids_, words.data()), words.layout()};
}

// One draw serves all of a word's ids, so its rare pieces go when it does, as an unseen word's do.
ad::Ragged Examples::ids_with_dropout(const ad::Ragged& words, ad::Rng rng) const {
  ad::Ragged batch = ids(words);
  if (hiding_chances_.empty()) return batch;
  ad::Tensor rows = batch.data();
  const Index width = rows.shape(1);
  const auto writer = rows.write<Index>();
  Index* row = writer.data();
  for (const Index word : words.data().values<Index>()) {
    const double draw = rng.uniform();
    for (Index column = 0; column < width; ++column) {
      if (draw < hiding_chances_[word * width + column]) row[column] = -1;
    }
    row += width;
  }
  return batch;
}

}  // namespace tagger
