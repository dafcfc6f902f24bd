#include "autodiff/layers/attention.hpp"

#include "autodiff/core/create.hpp"
#include "autodiff/layers/combinators.hpp"
#include "autodiff/layers/dropout.hpp"
#include "autodiff/layers/linear.hpp"
#include "autodiff/layers/norm.hpp"
#include "autodiff/ops/activation.hpp"
#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/attention.hpp"
#include "autodiff/ops/embedding.hpp"
#include "layers/chain.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

class PositionEncodingLayer final : public Layer {
 public:
  explicit PositionEncodingLayer(const PositionOptions& options) : options_(options) {}

  [[nodiscard]] std::string kind() const override { return "PositionEncoding"; }
  [[nodiscard]] Var forward(const Var& x) const override { return add_positions(x, options_); }

 private:
  PositionOptions options_;
};

class PositionEmbedLayer final : public Layer {
 public:
  explicit PositionEmbedLayer(PositionEmbedOptions options) : options_(std::move(options)) {
    Check("PositionEmbed").at_least("rows", options_.rows, 1);
  }

  [[nodiscard]] std::string kind() const override { return "PositionEmbed"; }

  Width setup(Setup& setup, Width input) override {
    const Index width = setup.input_width(input, options_.in);
    table_ = setup.parameter("weight", {options_.rows, width}, options_.init, {width, width});
    return width;
  }

  [[nodiscard]] Var forward(const Var& x) const override {
    const Check check("PositionEmbed");
    check.rank("x", x.value(), 2);
    const Layout layout = check.sequences(x.layout(), x.shape(0));
    if (layout.max_length() > options_.rows) {
      fail<ShapeError>("a sequence has {} rows, but there are only {} positions",
                       layout.max_length(), options_.rows);
    }
    std::vector<Index> rows;
    rows.reserve(layout.rows());
    for (const Index length : layout.lengths()) {
      for (Index i = 0; i < length; ++i) rows.push_back(i);
    }
    return forward_pair(x, tensor(rows).to(x.device()));
  }

  [[nodiscard]] Var forward_pair(const Var& x, const Var& positions) const override {
    const Check check("PositionEmbed");
    check.rank("x", x.value(), 2);
    check.shape("x", x.value(), {x.shape(0), table_.value().shape(1)});
    check.shape("positions", positions.value(), {x.shape(0)});
    return x + gather_add(x.tape().parameter(table_), positions.with_layout(x.layout()));
  }

 private:
  PositionEmbedOptions options_;
  Parameter table_;
};

class SelfAttentionLayer final : public Layer {
 public:
  explicit SelfAttentionLayer(SelfAttentionOptions options) : options_(std::move(options)) {
    const Check check("SelfAttention");
    check.at_least("out", options_.out, 0);
    check.probability("dropout", options_.dropout);
    check.at_least("heads", options_.heads, 1);
  }

  [[nodiscard]] std::string kind() const override { return "SelfAttention"; }

  Width setup(Setup& setup, Width input) override {
    const Index in = setup.input_width(input, options_.in);
    const Index out = options_.out > 0 ? options_.out : in;
    if (out % options_.heads != 0) {
      fail<ShapeError>("{} heads do not divide the width {}", options_.heads, out);
    }
    const auto linear = [&](std::string_view label, Index width) {
      Model layer = Linear({.out = out, .init = options_.init});
      setup.child(layer, label, width);
      return layer;
    };
    query_ = linear("query", in);
    key_ = linear("key", in);
    value_ = linear("value", in);
    output_ = linear("output", out);
    return out;
  }

  [[nodiscard]] Var forward(const Var& x) const override { return forward_pair(x, x); }

  [[nodiscard]] Var forward_pair(const Var& x, const Var& source) const override {
    // In this order on every compiler, for it decides how x's gradient is summed.
    const Var queries = query_(x);
    const Var keys = key_(source);
    const Var values = value_(source);
    return output_(
        attention(queries, keys, values, {options_.heads, options_.causal, options_.dropout}));
  }

 private:
  SelfAttentionOptions options_;
  Model query_;
  Model key_;
  Model value_;
  Model output_;
};

class TransformerBlockLayer final : public Layer {
 public:
  explicit TransformerBlockLayer(TransformerBlockOptions options) : options_(std::move(options)) {
    const Check check("TransformerBlock");
    check.at_least("heads", options_.heads, 1);
    check.at_least("hidden", options_.hidden, 0);
    if (!options_.activation) options_.activation = [](const Var& x) { return gelu(x); };
  }

  [[nodiscard]] std::string kind() const override { return "TransformerBlock"; }

  Width setup(Setup& setup, Width input) override {
    const Index width = setup.input_width(input, options_.in);
    const Index hidden = options_.hidden > 0 ? options_.hidden : 4 * width;
    const Initializer& init = options_.init;
    attention_ = branch({SelfAttention({.heads = options_.heads,
                                        .causal = options_.causal,
                                        .init = init,
                                        .dropout = options_.attention_dropout})
                             .named("self")});
    feed_forward_ =
        branch({Linear({.out = hidden, .init = init}).named("hidden"), options_.activation,
                Linear({.out = width, .init = init}).named("output")});
    setup.child(attention_, "attention", width);
    return setup.child(feed_forward_, "feed_forward", width);
  }

  [[nodiscard]] Var forward(const Var& x) const override { return feed_forward_(attention_(x)); }

 private:
  [[nodiscard]] Model branch(std::vector<Model> steps) const {
    const Model norm = LayerNorm({.epsilon = options_.epsilon}).named("norm");
    if (!options_.post_norm) steps.insert(steps.begin(), norm);
    if (options_.dropout != 0) steps.push_back(Dropout(options_.dropout));
    Model sum = residual(chain(std::move(steps)));
    if (!options_.post_norm) return sum;
    // Without labels, so that paths are the same either way.
    std::vector<ChainLayer::Link> links(2);
    links[0].model = sum;
    links[1].model = norm;
    return ChainLayer(std::move(links));
  }

  TransformerBlockOptions options_;
  Model attention_;
  Model feed_forward_;
};

}  // namespace

PositionEncoding::PositionEncoding(const PositionOptions& options)
    : Model(PositionEncodingLayer(options)) {}

PositionEmbed::PositionEmbed(const PositionEmbedOptions& options)
    : Model(PositionEmbedLayer(options)) {}

SelfAttention::SelfAttention(const SelfAttentionOptions& options)
    : Model(SelfAttentionLayer(options)) {}

TransformerBlock::TransformerBlock(const TransformerBlockOptions& options)
    : Model(TransformerBlockLayer(options)) {}

}  // namespace autodiff
