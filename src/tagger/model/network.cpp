#include "tagger/model/network.hpp"

#include <algorithm>

#include "autodiff/autodiff.hpp"
#include "pretrained/layers.hpp"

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
    case Encoder::cnn:
    case Encoder::pretrained: break;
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

Network::Network(NetworkSpec spec, const ad::InitOptions& options, const std::string& prefix)
    : spec_(std::move(spec)), device_(options.device) {
  const Architecture& a = spec_.architecture;
  a.check();
  spec_.lexicon.vocabularies.resize(a.tables.size());
  const std::vector<ad::Model> embeddings = build_tables(a, spec_.lexicon.rows(a));
  std::vector<ad::Model> layers = a.is_pretrained() ? build_pretrained_body(embeddings, options)
                                                    : build_body(embeddings, prefix);

  for (std::size_t i = 0; i < spec_.outputs.size(); ++i) {
    const Index tags = std::ssize(spec_.outputs[i].tags);
    // Only a pretrained body's width is known before the first output is initialized with it.
    const ad::Linear linear({.out = tags, .in = width_, .init = ad::init::zeros()});
    Output& output = outputs_.emplace_back();
    layers.push_back(output.linear = linear.named(prefix + "output" + spec_.suffix(i)));
    if (spec_.has_crf(i)) {
      output.crf = build_crf(spec_.outputs[i].transitions, tags);
      layers.push_back(output.crf->named(prefix + "crf" + spec_.suffix(i)));
    }
    parts_.push_back(ad::chain(std::exchange(layers, {})));
    parts_.back().initialize(options);
    if (!body_.initialized()) body_.initialize(options);
    width_ = body_.output_width().value_or(width_);
  }
  for (std::size_t table = 0; table < embeddings.size(); ++table) {
    tables_.push_back(embeddings[table].parameters().front());
    if (a.tables[table].lookup == Table::Lookup::pretrained) tables_[table].freeze();
  }
}

std::vector<ad::Model> Network::build_body(const std::vector<ad::Model>& tables,
                                           const std::string& prefix) {
  const Architecture& a = spec_.architecture;
  std::vector<ad::Model> layers{ad::concatenate(tables).named(prefix + "embed"),
                                maxout_block(a, a.mix_pieces).named(prefix + "mix")};
  if (a.convolutions > 0) {
    layers.push_back(build_cnn(a, a.convolutions).named(prefix + "convolutions"));
  }
  layers.push_back(build_encoder(a).named(prefix + "encoder"));
  body_ = ad::chain(layers);
  return layers;
}

std::vector<ad::Model> Network::build_pretrained_body(const std::vector<ad::Model>& tables,
                                                      ad::InitOptions options) {
  ad::pretrained::Config config = spec_.pretrained->config;
  config.set_dropout(spec_.architecture.dropout);
  width_ = config.width;
  word_pieces_.emplace(spec_);
  pretrained_encoder_ = ad::pretrained::build_encoder(config).named("encoder");
  options.draw_weights = false;
  // On its own, so that no weights are drawn for it, but under the paths that it will have.
  ad::chain(ad::chain(pretrained_encoder_).named("body")).initialize(options);
  std::vector<ad::Model> parts{pretrained_encoder_};
  if (!tables.empty()) {  // they add nothing at first
    features_ = ad::chain(ad::concatenate(tables).named("embed"),
                          ad::Linear({.out = width_, .init = ad::init::zeros()}).named("mix"));
    parts.push_back(features_.named("features"));
  }
  body_ = ad::bundle(parts).named("body");
  return {body_};
}

std::optional<ad::Ragged> Network::pieces(std::span<const Word> words) const {
  return word_pieces_ ? std::optional(word_pieces_->cut(words)) : std::nullopt;
}

ad::Var Network::vectors(ad::Tape& tape, const ad::Ragged& ids,
                         const std::optional<ad::Ragged>& pieces) const {
  const ad::Var words = tape.input(ids.to(device_));
  if (!word_pieces_ || !pieces) return body_(words);
  const auto [sequences, word_at_piece, piece_of_word] =
      word_pieces_->windows(*pieces, ids.layout());
  const auto rows_of = [&](const ad::Var& x, const ad::Tensor& rows, const ad::Layout& layout) {
    return ad::take(x.with_layout({}), rows.to(device_)).with_layout(layout);
  };
  const ad::Var input = tape.input(sequences.to(device_));
  const ad::Var hidden =
      features_.defined()
          ? pretrained_encoder_(input, rows_of(features_(words), word_at_piece, sequences.layout()))
          : pretrained_encoder_(input);
  return ad::dropout(rows_of(hidden, piece_of_word, ids.layout()), spec_.architecture.dropout);
}

std::vector<ad::Ragged> Network::scores(const WordBatch& batch) const {
  ad::Tape tape(ad::Mode::infer);
  const ad::Ragged ids(encode(batch.words), ad::Layout(batch.lengths));
  const ad::Ragged in_context = vectors(tape, ids, pieces(batch.words)).ragged();
  std::vector<ad::Ragged> all;
  all.reserve(outputs_.size());
  for (const Output& output : outputs_) all.push_back(output.linear.predict(in_context));
  return all;
}

std::vector<ad::Parameter> Network::parameters() const {
  std::vector<ad::Parameter> all;
  for (const ad::Model& part : parts_)
    std::ranges::copy(part.parameters(), std::back_inserter(all));
  return all;
}

void Network::quantize() const { std::ranges::for_each(parts_, ad::quantize); }

std::string Network::summary() const {
  std::string text;
  for (const ad::Model& part : parts_) text += (text.empty() ? "" : "\n") + ad::summary(part);
  return text;
}

}  // namespace tagger
