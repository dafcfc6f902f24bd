#include "tagger/model/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "autodiff/autodiff.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

constexpr std::array<std::string_view, 5> encoder_names{"cnn", "lstm", "gru", "rnn", "transformer"};

ad::Model maxout_block(const Architecture& a) {
  return ad::Maxout({.out = a.width, .pieces = a.pieces, .normalize = true, .dropout = a.dropout});
}

ad::Model build_transformer(const Architecture& a) {
  const ad::TransformerBlockOptions block{
      .heads = a.heads, .hidden = a.hidden, .dropout = a.dropout};
  return ad::chain(ad::PositionEncoding(),
                   ad::repeat(a.depth, [&] { return ad::TransformerBlock(block); }).named("blocks"),
                   ad::LayerNorm().named("norm"));
}

ad::Model build_encoder(const Architecture& a) {
  const ad::RecurrentLayerOptions both_ways{
      .hidden = a.hidden, .depth = a.depth, .bidirectional = true};
  switch (a.encoder) {
    case Encoder::lstm: return ad::LSTM(both_ways);
    case Encoder::gru: return ad::GRU(both_ways);
    case Encoder::rnn: return ad::RNN(both_ways);
    case Encoder::transformer: return build_transformer(a);
    case Encoder::cnn: break;
  }
  return ad::repeat(a.depth, [&] {
    return ad::residual(ad::chain(ad::Seq2Col({.window = a.window}), maxout_block(a)));
  });
}

Index size_within(const nlohmann::json& value, std::string_view name, Index least, Index most) {
  if (!value.is_number_integer() || value < least || value > most) {
    throw ad::ValueError(
        fmt::format("its {} must be a whole number from {} to {}", name, least, most));
  }
  return value;
}

Encoder encoder_named(const std::string& name) {
  const auto* found = std::find(encoder_names.begin(), encoder_names.end(), name);
  if (found == encoder_names.end()) {
    throw ad::ValueError(fmt::format("its encoder '{}' is not one that this version knows", name));
  }
  return static_cast<Encoder>(found - encoder_names.begin());
}

}  // namespace

ad::Model build_network(const Architecture& architecture, Index tag_count) {
  std::vector<ad::Model> tables;
  tables.reserve(feature_count);
  for (std::uint32_t column = 0; column < feature_count; ++column) {
    tables.push_back(ad::HashEmbed({.rows = architecture.rows[column],
                                    .out = architecture.width,
                                    .column = column,
                                    .salt = column}));
  }
  return ad::chain(ad::concatenate(tables).named("embed"), maxout_block(architecture).named("mix"),
                   build_encoder(architecture).named("encoder"),
                   ad::Linear({.out = tag_count, .init = ad::init::zeros()}).named("output"));
}

Index least_weights(const Architecture& a) {
  const Index table_rows = std::accumulate(a.rows.begin(), a.rows.end(), Index{0});
  Index per_layer = 2 * a.hidden * a.hidden;
  if (a.encoder == Encoder::cnn) per_layer = a.width * a.pieces * (2 * a.window + 1) * a.width;
  if (a.encoder == Encoder::transformer) per_layer = (4 * a.width + 2 * a.hidden) * a.width;
  return (table_rows + a.pieces * feature_count * a.width) * a.width + a.depth * per_layer;
}

std::string to_json(const Architecture& a) {
  nlohmann::json json{{"rows", a.rows},     {"width", a.width},
                      {"pieces", a.pieces}, {"encoder", encoder_names[static_cast<int>(a.encoder)]},
                      {"depth", a.depth},   {"window", a.window},
                      {"hidden", a.hidden}, {"dropout", a.dropout}};
  if (a.encoder == Encoder::transformer) json["heads"] = a.heads;
  return json.dump();
}

Architecture architecture_from_json(const std::string& text) {
  try {
    const auto json = nlohmann::json::parse(text);
    const auto size = [&](const char* name, Index least, Index most) {
      return size_within(json.at(name), name, least, most);
    };
    Architecture a{.width = size("width", 1, 4096),
                   .pieces = size("pieces", 1, 16),
                   .encoder = encoder_named(json.at("encoder")),
                   .depth = size("depth", 0, 64),
                   .window = size("window", 0, 16),
                   .hidden = size("hidden", 1, 4096),
                   .dropout = json.at("dropout")};
    for (std::size_t i = 0; i < a.rows.size(); ++i) {
      a.rows[i] = size_within(json.at("rows").at(i), "rows", 1, Index{1} << 24);
    }
    if (a.encoder == Encoder::transformer) a.heads = size("heads", 1, a.width);
    if (a.width % a.heads != 0) throw ad::ValueError("its heads do not divide its width");
    return a;
  } catch (const nlohmann::json::exception& error) {
    throw ad::ValueError(fmt::format("its architecture is unreadable: {}", error.what()));
  }
}

}  // namespace tagger
