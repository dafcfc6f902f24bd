#pragma once

// A tiny spaCy pipeline with random weights, in the files that spaCy would save it as.

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "tagger/model/spacy_features.hpp"
#include "tagger/spacy/folder.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {

/// Values in MessagePack.
namespace pack {

inline std::string head(char code, std::uint64_t number, int bytes) {
  std::string encoded(1, code);
  while (bytes-- > 0) encoded += static_cast<char>(number >> (8 * bytes));
  return encoded;
}

inline const std::string nil = "\xC0";

inline std::string number(std::uint64_t value) {
  return value < 128 ? std::string(1, static_cast<char>(value)) : head('\xCF', value, 8);
}

inline std::string text(const std::string& bytes) { return head('\xD9', bytes.size(), 1) + bytes; }
inline std::string binary(const std::string& bytes) {
  return head('\xC5', bytes.size(), 2) + bytes;
}

inline std::string array(const std::vector<std::string>& items) {
  return head('\xDC', items.size(), 2) + fmt::to_string(fmt::join(items, ""));
}

inline std::string map(const std::vector<std::string>& keys_and_values) {
  return head('\xDE', keys_and_values.size() / 2, 2) + array(keys_and_values).substr(3);
}

}  // namespace pack

struct ThincArray {
  [[nodiscard]] std::string packed() const {
    using namespace pack;
    if (shape.empty()) return nil;
    std::vector<std::string> sizes;
    sizes.reserve(shape.size());
    for (const std::uint64_t size : shape) sizes.push_back(number(size));
    const std::string bytes(reinterpret_cast<const char*>(values.data()), 4 * values.size());
    return map({binary("nd"), "\xC3", binary("type"), text(type), binary("kind"), binary(""),
                binary("shape"), array(sizes), binary("data"), binary(bytes)});
  }

  std::vector<std::uint64_t> shape;  // empty if the array is not set
  std::vector<float> values;
  std::string type = "<f4";
};

struct ThincNode {
  std::string name;
  std::map<std::string, std::string> attributes;  // packed
  std::map<std::string, ThincArray> parameters;
  std::vector<std::string> shims;
};

inline std::string thinc_file(const std::vector<ThincNode>& all) {
  using namespace pack;
  std::vector<std::string> nodes, attributes, parameters, shims;
  for (const ThincNode& node : all) {
    nodes.push_back(map({text("index"), number(nodes.size()), text("name"), text(node.name)}));
    std::vector<std::string> settings, arrays;
    for (const auto& [name, value] : node.attributes)
      settings.insert(settings.end(), {text(name), binary(value)});
    for (const auto& [name, value] : node.parameters)
      arrays.insert(arrays.end(), {text(name), value.packed()});
    attributes.push_back(map(settings));
    parameters.push_back(map(arrays));
    shims.push_back(array(node.shims));
  }
  return map({text("nodes"), array(nodes), text("attrs"), array(attributes), text("params"),
              array(parameters), text("shims"), array(shims)});
}

struct PipelineKind {
  std::vector<std::string> columns{"NORM", "SHAPE", "SPACY"};
  std::uint64_t width = 4;
  std::uint64_t depth = 2;
  std::uint64_t window = 1;
  std::uint64_t pieces = 3;
  bool listens = true;       // or else the tok2vec is inside the tagger
  bool in_one_part = false;  // HashEmbedCNN
};

using PipelineFiles = std::map<std::string, std::string>;

/// The files as a folder called "in". They must outlive it.
inline spacy::Folder folder_of(const PipelineFiles& files) {
  return {"in", [&files](const std::string& name) -> std::unique_ptr<ByteSource> {
            if (!files.contains(name)) return nullptr;
            return std::make_unique<StringSource>(files.at(name), Delivery{});
          }};
}

struct TinyPipeline {
  static constexpr std::uint64_t mix_pieces = 3;
  static constexpr std::uint64_t first_seed = 8;

  explicit TinyPipeline(PipelineKind chosen = {}) : kind(std::move(chosen)) {
    const std::uint64_t width = kind.width;
    std::vector<std::string> columns;
    columns.reserve(kind.columns.size());
    for (const std::string& column : kind.columns) columns.push_back(pack::text(column));
    nodes = {{"with_array(residual)", {{"pad", pack::number(kind.window * kind.depth)}}},
             {"extract_features", {{"columns", pack::array(columns)}}},
             {"with_array(hashembed|hashembed)", {{"pad", pack::number(0)}}}};
    for (std::uint64_t i = 0; i < columns.size(); ++i) {
      nodes.push_back({"hashembed",
                       {{"column", pack::number(i)}, {"seed", pack::number(first_seed + i)}},
                       {{"E", draw({11 + i, width})}}});
    }
    add_block(mix_pieces, width * columns.size());
    nodes.insert(nodes.end(), kind.depth,
                 {"expand_window", {{"window_size", pack::number(kind.window)}}});
    for (std::uint64_t i = 0; i < kind.depth; ++i)
      add_block(kind.pieces, width * (2 * kind.window + 1));
    nodes.push_back({"softmax", {}, {{"W", draw({3, width})}, {"b", draw({3})}}});
  }

  /// The node of that name which has `index` others of the name before it.
  ThincNode& node(const std::string& name, std::uint64_t index = 0) {
    return *std::ranges::find_if(
        nodes, [&](const ThincNode& each) { return each.name == name && index-- == 0; });
  }

  [[nodiscard]] PipelineFiles files() const {
    using namespace pack;
    const std::string norms = map({number(spacy_string_id("Colour")), text("color"),
                                   number(spacy_string_id("€")), text("euro")});
    PipelineFiles all{
        {"config.cfg", config()},
        {"meta.json", R"({"name": "tiny", "version": "1.0", "author": "", "labels": {}})"},
        {"vocab/lookups.bin", map({text("lexeme_prob"), map({}), text("lexeme_norm"), norms})},
        {"tagger/cfg", "{\n  \"labels\":[\"NN\", \"''\", \"\\u00e9\"],\n  \"overwrite\":false\n}"},
        {"tagger/model", thinc_file(nodes)}};
    if (kind.listens) {
      all["tok2vec/model"] = thinc_file({nodes.begin(), nodes.end() - 1});
      all["tagger/model"] = thinc_file({{"tok2vec-listener"}, nodes.back()});
    }
    return all;
  }

  PipelineKind kind;
  std::vector<ThincNode> nodes;

 private:
  ThincArray draw(const std::vector<std::uint64_t>& shape) {
    std::uint64_t size = 1;
    for (const std::uint64_t each : shape) size *= each;
    ThincArray array{shape, std::vector<float>(size)};
    for (float& value : array.values) value = std::uniform_real_distribution<float>(-1, 1)(random_);
    return array;
  }

  void add_block(std::uint64_t pieces, std::uint64_t in) {
    const std::uint64_t width = kind.width;
    nodes.push_back(
        {"maxout", {}, {{"W", draw({width, pieces, in})}, {"b", draw({width, pieces})}}});
    nodes.push_back({"layernorm", {}, {{"G", draw({width})}, {"b", draw({width})}}});
  }

  [[nodiscard]] std::string config() const {
    std::string text = fmt::format(R"([nlp]
lang = "en"
pipeline = [{}"tagger"]
after_creation = null

[components.tagger]
factory = "tagger"

[components.tagger.model]
@architectures = "spacy.Tagger.v2"
)",
                                   kind.listens ? R"("tok2vec",)" : "");
    if (kind.listens) {
      text += R"(
[components.tagger.model.tok2vec]
@architectures = "spacy.Tok2VecListener.v1"
upstream = "tok2vec"

[components.tok2vec]
factory = "tok2vec"
)";
    }
    constexpr std::string_view one_part = R"(
[{0}]
@architectures = "spacy.HashEmbedCNN.v2"
pretrained_vectors = null
)";
    constexpr std::string_view two_parts = R"(
[{0}]
@architectures = "spacy.Tok2Vec.v2"

[{0}.embed]
@architectures = "spacy.MultiHashEmbed.v2"
width = ${{{0}.encode:width}}
attrs = ["{1}"]
include_static_vectors = false

[{0}.encode]
@architectures = "spacy.MaxoutWindowEncoder.v2"
)";
    text +=
        fmt::format(fmt::runtime(kind.in_one_part ? one_part : two_parts),
                    kind.listens ? "components.tok2vec.model" : "components.tagger.model.tok2vec",
                    fmt::join(kind.columns, R"(",")"));
    return text + fmt::format("width = {}\ndepth = {}\nwindow_size = {}\nmaxout_pieces = {}",
                              kind.width, kind.depth, kind.window, kind.pieces);
  }

  std::mt19937 random_{1};
};

}  // namespace tagger::test
