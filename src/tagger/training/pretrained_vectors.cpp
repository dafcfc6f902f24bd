#include "tagger/training/pretrained_vectors.hpp"

#include <cmath>

#include "autodiff/core/create.hpp"
#include "text/word_vectors.hpp"

namespace tagger {

autodiff::Tensor add_pretrained_table(NetworkSpec& spec, const std::string& path, Index most) {
  WordVectorReader reader{LineReader(path)};
  const auto width = static_cast<Index>(reader.width());
  static_assert(WordVectorReader::max_width <= Table::max_width);
  const Feature form{Feature::Kind::form};
  Vocabulary vocabulary;
  std::vector<float> all, vector(width);
  double lengths = 0;
  for (std::string_view word; vocabulary.size() < most && reader.read(word, vector);) {
    const Spelling spelling({word}, spec.architecture.normalization, spec.lexicon.norms,
                            spec.architecture.plain_quotes);
    const Index rows = vocabulary.size();
    if (vocabulary.add(spelling.id(form)) < rows) continue;
    all.insert(all.end(), vector.begin(), vector.end());
    double square = 0;
    for (const double value : vector) square += value * value;
    lengths += std::sqrt(square);
  }
  if (lengths == 0) throw autodiff::FileError(reader.name() + ": every vector is zero");
  const Index rows = vocabulary.size();
  for (float& value : all) value = static_cast<float>(value * static_cast<double>(rows) / lengths);

  spec.architecture.tables.push_back(
      {{form, {Feature::Kind::lower}}, Table::Lookup::pretrained, width});
  spec.lexicon.vocabularies.push_back(std::move(vocabulary));
  return autodiff::tensor(all, {rows, width});
}

}  // namespace tagger
