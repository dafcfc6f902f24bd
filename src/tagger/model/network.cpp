#include "tagger/model/network.hpp"

#include "autodiff/autodiff.hpp"

namespace tagger {
namespace {

std::vector<ad::Model> build_tables(const Architecture& a, std::span<const Index> rows) {
  std::vector<ad::Model> tables;
  Index column = 0;
  for (const Table& table : a.tables) {
    const Index count = rows[tables.size()], out = a.width_of(table);
    if (table.lookup == Table::Lookup::hashed) {
      tables.push_back(
          ad::HashEmbed({.rows = count, .out = out, .column = column, .salt = table.salt}));
    } else {
      const ad::EmbedOptions learnt{
          .rows = count, .out = out, .column = column, .columns = table.columns()};
      ad::EmbedOptions given = learnt;
      given.init = ad::init::zeros();
      tables.push_back(ad::Embed(table.lookup == Table::Lookup::pretrained ? given : learnt));
    }
    column += table.columns();
  }
  return tables;
}

/// Runs an encoder as spaCy does: on one sequence, with `rows` rows of zeros before, between and
/// after the sentences. Those rows pass through the layers like words, and are then dropped.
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

ad::Model maxout_block(const Architecture& a, Index pieces) {
  return ad::Maxout({.out = a.width, .pieces = pieces, .normalize = true, .dropout = a.dropout});
}

ad::Model build_cnn(const Architecture& a, Index depth) {
  const ad::Model blocks = ad::repeat(depth, [&] {
    return ad::residual(ad::chain(ad::Seq2Col({.window = a.window}), maxout_block(a, a.pieces)));
  });
  return a.padded ? ad::Model(PaddedLayer(blocks, a.window * depth)) : blocks;
}

ad::Model build_transformer(const Architecture& a) {
  const ad::TransformerBlockOptions block{
      .heads = a.heads, .hidden = a.hidden, .dropout = a.dropout};
  return ad::chain(ad::PositionEncoding(),
                   ad::repeat(a.depth, [&] { return ad::TransformerBlock(block); }).named("blocks"),
                   ad::LayerNorm({.epsilon = 1e-8}).named("norm"));
}

ad::Model build_recurrent(const Architecture& a, ad::Cell cell) {
  const auto stack = [&](Index depth) {
    const ad::Recurrent layers(cell, {.hidden = a.hidden,
                                      .depth = depth,
                                      .bidirectional = true,
                                      .dropout = a.recurrent_dropout});
    return a.recurrent_dropout > 0 ? ad::chain(layers, ad::Dropout(a.recurrent_dropout))
                                   : ad::Model(layers);
  };
  if (!a.residual) return stack(a.depth);
  std::vector<ad::Model> layers{stack(1)};
  while (std::ssize(layers) < a.depth) layers.push_back(ad::residual(stack(1)));
  return ad::chain(layers);
}

ad::Model build_encoder(const Architecture& a) {
  switch (a.encoder) {
    case Encoder::lstm: return build_recurrent(a, ad::Cell::lstm);
    case Encoder::gru: return build_recurrent(a, ad::Cell::gru);
    case Encoder::rnn: return build_recurrent(a, ad::Cell::rnn_tanh);
    case Encoder::transformer: return build_transformer(a);
    case Encoder::cnn: break;
  }
  return build_cnn(a, a.depth);
}

ad::CRF build_crf(const ad::Tensor& transitions, Index tag_count) {
  if (!transitions.defined()) return ad::CRF();
  return ad::CRF({.allow = [transitions, tag_count](Index from, Index to) {
    return transitions.values<bool>()[(from + 1) * (tag_count + 1) + to + 1];
  }});
}

}  // namespace

Network::Network(const Architecture& a, std::span<const Index> rows, Index tag_count,
                 const ad::Tensor& transitions, const ad::InitOptions& options)
    : output(ad::Linear({.out = tag_count, .init = ad::init::zeros()}).named("output")) {
  const std::vector<ad::Model> embeddings = build_tables(a, rows);
  std::vector<ad::Model> parts{ad::concatenate(embeddings).named("embed"),
                               maxout_block(a, a.mix_pieces).named("mix")};
  if (a.convolutions > 0) parts.push_back(build_cnn(a, a.convolutions).named("convolutions"));
  parts.push_back(build_encoder(a).named("encoder"));
  body = ad::chain(parts);
  parts.push_back(output);
  if (a.crf) parts.push_back(crf.emplace(build_crf(transitions, tag_count)).named("crf"));
  whole = ad::chain(parts);
  whole.initialize(options);
  body.initialize(options);
  for (std::size_t table = 0; table < embeddings.size(); ++table) {
    tables.push_back(embeddings[table].parameters().front());
    if (a.tables[table].lookup == Table::Lookup::pretrained) tables[table].freeze();
  }
}

Index least_weights(const Architecture& a, std::span<const Index> rows, Index tag_count) {
  Index count = tag_count * (a.is_recurrent() ? 2 * a.hidden : a.width);
  for (std::size_t table = 0; table < rows.size(); ++table) {
    count += (rows[table] + a.mix_pieces * a.width) * a.width_of(a.tables[table]);
  }
  const Index per_block = a.width * a.pieces * (2 * a.window + 1) * a.width;
  Index per_layer = a.is_recurrent() ? 2 * a.hidden * a.hidden : per_block;
  if (a.encoder == Encoder::transformer) per_layer = (4 * a.width + 2 * a.hidden) * a.width;
  if (a.is_recurrent()) count += 2 * a.hidden * a.width;
  if (a.crf) count += tag_count * tag_count;
  return count + a.convolutions * per_block + a.depth * per_layer;
}

}  // namespace tagger
