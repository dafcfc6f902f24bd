#include "tagger/model/lexicon.hpp"

#include <algorithm>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/embedding.hpp"
#include "tagger/model/commonest_first.hpp"
#include "text/unicode.hpp"

namespace tagger {
namespace {

/// The ids that the features of a table with a vocabulary give a word, each with its feature's
/// index and its own column. The index is added to the feature's ids, to tell the prefix "in" from
/// the suffix.
void for_each_id(const Table& table, const Spelling& word, const auto& visit) {
  std::array<std::uint64_t, Feature::max_ngrams> ids{};
  Index column = 0;
  for (std::size_t place = 0; place < table.features.size(); ++place) {
    const Feature& feature = table.features[place];
    const std::size_t count = word.write_ids(feature, ids);
    for (std::size_t i = 0; i < count; ++i) visit(ids[i] + place, feature, column + i);
    column += feature.columns();
  }
}

void write_columns(const Table& table, const Vocabulary& vocabulary, const Spelling& word,
                   Index* columns) {
  switch (table.lookup) {
    case Table::Lookup::hashed: *columns = static_cast<Index>(word.id(table.features[0])); break;
    case Table::Lookup::pretrained:
      for (const Feature& feature : table.features) {
        if (*columns < 0) *columns = vocabulary.find(word.id(feature));
      }
      break;
    case Table::Lookup::vocabulary:
      for_each_id(table, word, [&](std::uint64_t id, const Feature&, Index column) {
        columns[column] = vocabulary.find(id);
      });
  }
}

std::uint64_t seen_id(const Architecture& architecture, std::string_view form) {
  return autodiff::hash_string(architecture.plain_quotes ? to_plain(to_nfc(form)) : to_nfc(form));
}

/// Counts a table's ids over the distinct words of a corpus.
class Candidates {
 public:
  // An affix that occurs only once in the data adds nothing to the row of its word.
  void add(std::uint64_t id, Index count, bool is_whole_word) {
    const Index number = ids_.add(id);
    counts_.resize(ids_.size());
    counts_[number] += is_whole_word ? least_count * count : count;
  }

  void add_commonest_to(Vocabulary& vocabulary) const {
    for (const Index number : commonest_first(counts_)) {
      if (counts_[number] < least_count || vocabulary.size() >= Lexicon::max_learnt_rows) break;
      vocabulary.add(ids_.ids()[number]);
    }
  }

 private:
  static constexpr Index least_count = 2;

  Vocabulary ids_;
  std::vector<Index> counts_;
};

}  // namespace

void Lexicon::learn(const Architecture& architecture, std::span<const Word> words,
                    std::span<const Index> counts) {
  const std::vector<Table>& tables = architecture.tables;
  std::vector<Candidates> candidates(tables.size());
  for (std::size_t word = 0; word < words.size(); ++word) {
    const Spelling spelling(words[word], architecture.normalization, norms,
                            architecture.plain_quotes);
    seen.add(seen_id(architecture, words[word].form));
    for (std::size_t table = 0; table < tables.size(); ++table) {
      if (tables[table].lookup != Table::Lookup::vocabulary) continue;
      for_each_id(tables[table], spelling, [&](std::uint64_t id, const Feature& feature, Index) {
        candidates[table].add(id, counts[word], feature.is_whole_word());
      });
    }
  }
  vocabularies.resize(tables.size());
  for (std::size_t table = 0; table < tables.size(); ++table) {
    candidates[table].add_commonest_to(vocabularies[table]);
  }
}

autodiff::Tensor Lexicon::encode(const Architecture& architecture,
                                 std::span<const Word> words) const {
  const std::vector<Table>& tables = architecture.tables;
  Index width = 0;
  for (const Table& table : tables) width += table.columns();
  autodiff::Tensor ids = autodiff::full({std::ssize(words), width}, -1, autodiff::DType::i64);
  const auto writer = ids.write<Index>();
  Index* columns = writer.data();
  for (const Word& word : words) {
    const Spelling spelling(word, architecture.normalization, norms, architecture.plain_quotes);
    for (std::size_t table = 0; table < tables.size(); ++table) {
      write_columns(tables[table], vocabularies[table], spelling, columns);
      columns += tables[table].columns();
    }
  }
  return ids;
}

std::vector<Index> Lexicon::rows(const Architecture& architecture) const {
  std::vector<Index> all;
  for (const Table& table : architecture.tables) {
    const Index known = std::max<Index>(vocabularies[all.size()].size(), 1);
    all.push_back(table.lookup == Table::Lookup::hashed ? table.rows : known);
  }
  return all;
}

bool Lexicon::has_seen(const Architecture& architecture, std::string_view form) const {
  return seen.find(seen_id(architecture, form)) >= 0;
}

}  // namespace tagger
