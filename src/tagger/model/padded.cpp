#include "tagger/model/padded.hpp"

#include <vector>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "tagger/common.hpp"

namespace tagger {
namespace {

class PaddedLayer final : public ad::Layer {
 public:
  PaddedLayer(ad::Model encoder, Index rows) : encoder_(std::move(encoder)), rows_(rows) {}

  [[nodiscard]] std::string kind() const override { return "padded"; }

  ad::Width setup(ad::Setup& setup, ad::Width input) override {
    return setup.child(encoder_, "", input);
  }

  [[nodiscard]] ad::Var forward(const ad::Var& x) const override {
    std::vector<Index> word_at(rows_, -1), place_of_word;
    for (const Index length : x.ragged().layout().lengths()) {
      for (Index i = 0; i < length; ++i) {
        word_at.push_back(std::ssize(place_of_word));
        place_of_word.push_back(std::ssize(word_at) - 1);
      }
      if (length > 0) word_at.insert(word_at.end(), rows_, -1);
    }
    const ad::Var stack = ad::take(x, ad::tensor(word_at).to(x.device())).with_layout({});
    return ad::take(encoder_(stack), ad::tensor(place_of_word).to(x.device()))
        .with_layout(x.layout());
  }

 private:
  ad::Model encoder_;
  Index rows_;
};

}  // namespace

ad::Model padded(ad::Model encoder, Index rows) { return PaddedLayer(std::move(encoder), rows); }

}  // namespace tagger
