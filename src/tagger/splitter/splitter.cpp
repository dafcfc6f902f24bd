#include "tagger/splitter/splitter.hpp"

#include <algorithm>
#include <cmath>

#include "autodiff/ops/reduce.hpp"
#include "tagger/splitter/expansion.hpp"

namespace tagger {
namespace {

// A long passage is run in stretches, so that memory stays flat. Each also sees a margin of pieces
// on either side.
constexpr std::size_t longest_stretch = 256;
constexpr std::size_t stretch_margin = 12;

// An expansion that does not fit its token makes way for the next best, so many times.
constexpr int expansions_tried = 4;

}  // namespace

/// Gathers the pieces of passages, and adds their tokens to them whenever it has enough.
class Splitter::Batch {
 public:
  explicit Batch(const Splitter& splitter) : splitter_(splitter) {}

  void add(Passage& passage) {
    const Orthography& orthography = splitter_.orthography_;
    const std::vector<Span> pieces = find_pieces(passage.text, orthography.unspaced);
    const std::vector<std::uint64_t> pairs = PairCounts::ids(passage.text, pieces);
    for (std::size_t begin = 0; begin < pieces.size(); begin += longest_stretch) {
      const std::size_t end = std::min(begin + longest_stretch, pieces.size());
      const std::size_t first = begin - std::min(begin, stretch_margin);
      const std::size_t last = std::min(end + stretch_margin, pieces.size());
      for (std::size_t i = first; i < last; ++i) {
        const bool is_last = i == pairs.size();
        words_.words.push_back(
            {pieces[i].in(passage.text),
             is_last || has_space_between(passage.text, pieces[i], pieces[i + 1]),
             PairCounts::pairing(is_last ? PairCounts::Counts{}
                                         : orthography.pairs.find(pairs[i]))});
        rows_.push_back({i >= begin && i < end ? &passage : nullptr, pieces[i], is_last});
      }
      words_.lengths.push_back(static_cast<Index>(last - first));
      if (words_.is_full()) run();
    }
  }

  void run() {
    if (rows_.empty()) return;
    const std::vector<ad::Ragged> scores = splitter_.network_.scores(words_);
    const auto cuts = scores[0].data().to_vector<float>();
    const auto expansions = ad::argmax(scores[1].data(), -1).value().to_vector<Index>();
    const ad::Tensor expansion_scores = scores[1].data().to(ad::Device::cpu());
    const std::size_t scripts = splitter_.expansions_.size();
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const auto [passage, piece, is_last] = rows_[i];
      if (passage == nullptr) continue;
      if (!std::exchange(is_in_token_, true)) token_begin_ = piece.begin;
      const bool must_cut =
          is_last || (words_.words[i].space_after && !splitter_.orthography_.has_spaces_in_tokens);
      const Cut cut = cut_for(std::span(cuts).subspan(i * cut_names.size()), must_cut);
      if (cut == Cut::nothing) continue;
      is_in_token_ = false;
      const Token token{{token_begin_, piece.end}, cut == Cut::sentence};
      const auto all = expansion_scores.values<float>().subspan(i * scripts, scripts);
      if (expansions[i] == 0 || !add_expanded(*passage, token, {all.begin(), all.end()})) {
        passage->tokens.push_back(token);
      }
    }
    words_ = {};
    rows_.clear();
  }

 private:
  struct Row {
    Passage* passage;  // null in a margin
    Span piece;
    bool is_last;
  };

  // A token ends if that is likelier than not, with a sentence or without.
  static Cut cut_for(std::span<const float> scores, bool must_cut) {
    const float nothing = scores[0], token = scores[1], sentence = scores[2];
    if (!must_cut && std::exp(token - nothing) + std::exp(sentence - nothing) < 1)
      return Cut::nothing;
    return sentence > token ? Cut::sentence : Cut::token;
  }

  bool add_expanded(Passage& passage, const Token& token, std::vector<float> scores) const {
    for (int tried = 0; tried < expansions_tried; ++tried) {
      const auto best = std::ranges::max_element(scores);
      if (best == scores.begin()) break;
      const EditScript& script = splitter_.expansions_[best - scores.begin()];
      if (expand(passage.text, token, script, passage.tokens)) return true;
      *best = -HUGE_VALF;
    }
    return false;
  }

  const Splitter& splitter_;
  WordBatch words_;
  std::vector<Row> rows_;
  bool is_in_token_ = false;
  std::size_t token_begin_ = 0;
};

Splitter::Splitter(SplitterSpec spec, const ad::InitOptions& options)
    : network_(std::move(spec.network), options, SplitterSpec::prefix),
      orthography_(std::move(spec.orthography)) {
  for (const std::string& name : network_.spec().outputs.at(1).tags) {
    EditScript& script = expansions_.emplace_back(EditScript::named(name));
    if (script.stem != EditScript::Stem::none) script.stem = EditScript::Stem::as_written;
  }
}

void Splitter::split(std::span<Passage> passages) const {
  Batch batch(*this);
  for (Passage& passage : passages) batch.add(passage);
  batch.run();
}

}  // namespace tagger
