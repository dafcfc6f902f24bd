#include "tagger/splitter/pair_counts.hpp"

#include "autodiff/ops/embedding.hpp"
#include "tagger/model/stored_lists.hpp"
#include "tagger/splitter/pieces.hpp"
#include "text/unicode.hpp"

namespace tagger {

std::vector<std::uint64_t> PairCounts::ids(std::string_view text, std::span<const Span> pieces) {
  std::vector<std::uint64_t> ids;
  ids.reserve(pieces.size());
  for (const Span piece : pieces) {
    ids.push_back(ad::hash_string(to_lower(to_plain(to_nfc(piece.in(text))))));
  }
  for (std::size_t i = 0; i + 1 < ids.size(); ++i) {
    ids[i] =
        31 * ids[i] + 2 * ids[i + 1] + (has_space_between(text, pieces[i], pieces[i + 1]) ? 1 : 0);
  }
  if (!ids.empty()) ids.pop_back();
  return ids;
}

std::uint8_t PairCounts::pairing(Counts counts) {
  const auto [joined, parted] = counts;
  if (joined == 0 && parted == 0) return 0;
  const int often = joined + parted == 1 ? 0 : joined + parted < 5 ? 1 : 2;
  int ratio = joined > 3 * parted ? 3 : parted > 3 * joined ? 1 : 2;
  if (joined == 0) ratio = 0;
  if (parted == 0) ratio = 4;
  return static_cast<std::uint8_t>(1 + 3 * ratio + often);
}

PairCounts PairCounts::read(const ad::ModelFile& file, const std::string& name) {
  PairCounts pairs;
  pairs.ids_ = read_vocabulary(file, name);
  pairs.counts_ = read_ids(file, name + ".counts").to_vector<std::uint64_t>();
  if (std::ssize(pairs.counts_) == 2 * pairs.ids_.size()) return pairs;
  fail<ValueError>("its {} do not have two counts each", name);
}

void PairCounts::write(ad::SaveOptions& file, const std::string& name) const {
  file.extras.push_back({name, as_tensor(ids_.ids())});
  file.extras.push_back({name + ".counts", as_tensor(counts_)});
}

void PairCounts::add(std::uint64_t id, bool is_joined) {
  const Index number = ids_.add(id);
  counts_.resize(2 * ids_.size());
  ++counts_[2 * number + (is_joined ? 0 : 1)];
}

PairCounts::Counts PairCounts::find(std::uint64_t id) const {
  const Index number = ids_.find(id);
  return number < 0 ? Counts{} : Counts{counts_[2 * number], counts_[2 * number + 1]};
}

}  // namespace tagger
