#include "pretrained/layers.hpp"

#include <algorithm>

#include "autodiff/autodiff.hpp"
#include "pretrained/json.hpp"

namespace autodiff::pretrained {
namespace {

class EncoderLayer final : public Layer {
 public:
  explicit EncoderLayer(const Config& config)
      : hidden_(config.hidden),
        padding_(config.padding),
        max_pieces_(config.max_pieces()),
        pieces_(Embed({.rows = config.vocabulary, .out = config.width})),
        positions_(PositionEmbed({.rows = config.positions})),
        finish_(
            chain(LayerNorm({.epsilon = config.epsilon}).named("norm"), Dropout(config.dropout))),
        blocks_(repeat(config.layers, [&] {
          return TransformerBlock({.heads = config.heads,
                                   .hidden = config.hidden,
                                   .dropout = config.dropout,
                                   .epsilon = config.epsilon,
                                   .attention_dropout = config.attention_dropout,
                                   .post_norm = true,
                                   .activation = config.activation});
        })) {
    if (config.types > 0) types_ = Embed({.rows = config.types, .out = config.width, .column = 1});
  }

  [[nodiscard]] std::string kind() const override { return "Encoder"; }

  Width setup(Setup& setup, Width /*input*/) override {
    const Width width = setup.child(pieces_, "embeddings.pieces", {});
    if (types_.defined()) setup.child(types_, "embeddings.types", {});
    setup.child(positions_, "embeddings.positions", width);
    return setup.child(blocks_, "blocks", setup.child(finish_, "embeddings", width));
  }

  [[nodiscard]] Var forward(const Var& ids) const override {
    return run_blocks(finish_(add_positions(embed(ids), ids)));
  }

  [[nodiscard]] Var forward_pair(const Var& ids, const Var& added) const override {
    return run_blocks(finish_(add_positions(embed(ids) + added, ids)));
  }

 private:
  [[nodiscard]] Var embed(const Var& ids) const {
    if (ids.rank() != 1 && (ids.rank() != 2 || ids.shape(1) > 2)) {
      fail<ShapeError>(
          "the input is {}, but must be ids (N), or ids and types (N, 2); sequences go in a "
          "Ragged, unpadded",
          to_string(ids.shape()));
    }
    if (!types_.defined()) return pieces_(ids);
    if (ids.rank() == 2 && ids.shape(1) == 2) return pieces_(ids) + types_(ids);
    const Var all_first = ids.tape().input(zeros({ids.shape(0), 2}, DType::i64, ids.device()));
    return pieces_(ids) + types_(all_first.with_layout(ids.layout()));
  }

  // RoBERTa counts on from the position of `<pad>`, which keeps that position wherever it comes.
  [[nodiscard]] Var add_positions(const Var& x, const Var& ids) const {
    const Layout layout = x.layout().defined() ? x.layout() : Layout({x.shape(0)});
    if (layout.max_length() > max_pieces_) {
      fail<ShapeError>("a sequence has {} pieces, but there are only {} positions",
                       layout.max_length(), max_pieces_);
    }
    if (padding_ < 0) return positions_(x);
    std::vector<Index> starts;
    for (Index i = 0; i < layout.count(); ++i) {
      starts.insert(starts.end(), layout.length(i), layout.offsets()[i]);
    }
    Var own = ids.with_layout({});
    if (own.rank() == 2) own = squeeze(slice(own, {.axis = 1, .stop = 1}), 1);
    const Var counts = cast(not_equal(own, padding_), DType::i64);
    const Var total = cumsum(counts);
    const Var earlier = take(total - counts, tensor(starts).to(x.device()));
    return positions_(x, (total - earlier) * counts + padding_);
  }

  // In inference a few sequences at a time go through all the blocks, so that their arrays stay in
  // cache, and memory does not grow with the batch.
  [[nodiscard]] Var run_blocks(const Var& x) const {
    const Index enough =
        x.device().is_cpu() ? threads() * std::max<Index>(192, (1 << 19) / hidden_) : 1 << 15;
    if (x.tape().mode() != Mode::infer || !x.layout().defined() || x.shape(0) <= enough)
      return blocks_(x);
    const Layout& layout = x.layout();
    std::vector<Var> results;
    for (Index next = 0; next < layout.count();) {
      const Index start = layout.offsets()[next];
      std::vector<Index> lengths;
      while (next < layout.count() && layout.offsets()[next] - start < enough)
        lengths.push_back(layout.length(next++));
      const Var some = slice(x.with_layout({}), {.start = start, .stop = layout.offsets()[next]});
      results.push_back(blocks_(some.with_layout(Layout(lengths))).with_layout({}));
    }
    return concat(results, 0).with_layout(layout);
  }

  Index hidden_;
  Index padding_;
  Index max_pieces_;
  Model pieces_;
  Model types_;
  Model positions_;
  Model finish_;
  Model blocks_;
};

}  // namespace

Model build_encoder(const Config& config) { return EncoderLayer(config); }

Model build_head(const Config& config, Head head, Index labels) {
  const Initializer small = init::normal(0, 0.02);
  const Model output = Linear({.out = labels, .init = small}).named("output");
  const bool is_distilled = config.family == Family::distilbert;
  if (head == Head::pieces)
    return chain(Dropout(is_distilled ? config.dropout : config.head_dropout), output);
  return chain(
      FirstPooling(), Dropout(config.family == Family::roberta ? config.head_dropout : 0),
      Linear({.init = small}).named("dense"),
      [is_distilled](const Var& x) { return is_distilled ? relu(x) : tanh(x); },
      Dropout(config.head_dropout), output);
}

}  // namespace autodiff::pretrained
