// What a data-parallel step sums across ranks, and how evenly its words are dealt, for 2 to 64
// ranks. The rows that any rank touches are those that one process touches in their joint batch, so
// this needs no MPI. Prints one JSON object.
//
//   bench-traffic PRESET FILE.conllu

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "autodiff/autodiff.hpp"
#include "distributed/gradient_slices.hpp"
#include "tagger/training/examples.hpp"
#include "tagger/training/presets.hpp"
#include "tagger/training/read_corpus.hpp"
#include "tape/gradient.hpp"

namespace {

namespace ad = autodiff;
using ad::Index;

/// The means are over the first few full batches of an epoch.
class Traffic {
 public:
  Traffic(const tagger::Preset& preset, const tagger::Corpus& corpus)
      : batch_size_(preset.recipe.batch_sentences),
        corpus_(corpus),
        model_({preset.architecture, {{"upos", corpus.columns[0].tags}}}),
        examples_(corpus, model_) {}

  [[nodiscard]] double mean_bytes(Index ranks) const {
    double bytes = 0;
    for (const ad::Ragged& words : batches(batch_size_ * ranks, {}, ranks)) {
      for (const ad::Ragged& some : ad::minibatch(batch_size_, words)) {
        ad::Tape tape(ad::Mode::evaluate);
        tape.backward(ad::sum(model_.main()(tape.input(examples_.ids(some)))));
      }
      for (const ad::Parameter& parameter : model_.parameters()) {
        const ad::Tensor rows = ad::detail::ParameterAccess::gradient(parameter).touched_rows();
        bytes += static_cast<double>(ad::detail::GradientSlice{parameter, rows}.shape().size()) * 4;
        parameter.zero_grad();
      }
    }
    return bytes / static_cast<double>(steps(ranks));
  }

  /// The words of each step's largest shard, over those of its mean shard.
  [[nodiscard]] double imbalance(Index ranks) const {
    std::vector<Index> largest(steps(ranks));
    Index all = 0;
    for (Index rank = 0; rank < ranks; ++rank) {
      for (std::size_t step = 0; const auto& words : batches(batch_size_, {rank, ranks}, ranks)) {
        largest[step] = std::max(largest[step], words.layout().rows());
        all += words.layout().rows();
        ++step;
      }
    }
    return ad::sum(ad::tensor(largest)).item() * static_cast<double>(ranks) /
           static_cast<double>(all);
  }

 private:
  [[nodiscard]] Index steps(Index ranks) const {
    const Index full = corpus_.words.size() / (batch_size_ * ranks);
    if (full == 0) throw ad::ValueError("the file has too few sentences for one batch");
    return std::min(full, std::max<Index>(2, 32 / ranks));
  }

  [[nodiscard]] std::vector<ad::Ragged> batches(Index size, ad::Shard shard, Index ranks) const {
    ad::Rng rng;
    const auto all = ad::minibatch(size, corpus_.words, {.shuffle = &rng, .shard = shard});
    std::vector<ad::Ragged> first(all.begin(), all.end());
    first.erase(first.begin() + steps(ranks), first.end());
    return first;
  }

  Index batch_size_;
  const tagger::Corpus& corpus_;
  tagger::Network model_;
  tagger::Examples examples_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw ad::ValueError("usage: bench-traffic PRESET FILE.conllu");
  const auto corpus = tagger::read_corpus(argv[2]);
  const tagger::Preset& preset = tagger::preset_named(argv[1]);
  const Traffic traffic(preset, corpus);
  fmt::print(R"({{"steps_per_epoch": {}, "ranks": {{)",
             preset.recipe.steps_per_epoch(corpus.words.size()));
  for (Index ranks = 2; ranks <= 64; ranks *= 2) {
    fmt::print(R"({}"{}": {{"bytes": {:.0f}, "imbalance": {:.4f}}})", ranks == 2 ? "" : ", ", ranks,
               traffic.mean_bytes(ranks), traffic.imbalance(ranks));
  }
  fmt::print("}}}}\n");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
