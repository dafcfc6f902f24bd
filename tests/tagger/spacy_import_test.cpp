#include <cmath>
#include <fstream>
#include <limits>
#include <numeric>

#include "autodiff/core/create.hpp"
#include "autodiff/ops/embedding.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "tagger/spacy/import.hpp"
#include "tagger/spacy/msgpack.hpp"
#include "tagger/spacy/plan.hpp"
#include "tagger/spacy/settings.hpp"
#include "tagger/spacy_pipeline.hpp"

namespace tagger::test {
namespace {

namespace ad = autodiff;
namespace fs = std::filesystem;
using ad::FileError;
using spacy::MsgpackValue;
using spacy::Settings;
using Row = std::vector<double>;

// ---- spaCy's forward pass on one sentence, in plain loops

Row affine(const ThincNode& node, const Row& x) {
  const std::vector<float>& bias = node.parameters.at("b").values;
  const std::vector<float>& weight = node.parameters.at("W").values;
  Row y(bias.begin(), bias.end());
  for (std::size_t i = 0; i < weight.size(); ++i) y[i / x.size()] += weight[i] * x[i % x.size()];
  return y;
}

Row maxout_and_norm(TinyPipeline& pipeline, std::uint64_t block, const Row& x) {
  const Row pieces = affine(pipeline.node("maxout", block), x);
  Row y(pipeline.kind.width, -std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    double& best = y[i * y.size() / pieces.size()];
    best = std::max(best, pieces[i]);
  }
  const auto width = static_cast<double>(y.size());
  const double mean = std::accumulate(y.begin(), y.end(), 0.0) / width;
  double variance = 0;
  for (const double value : y) variance += (value - mean) * (value - mean) / width;
  const auto& norm = pipeline.node("layernorm", block).parameters;
  for (std::size_t i = 0; i < y.size(); ++i) {
    y[i] = (y[i] - mean) / std::sqrt(variance + 1e-8) * norm.at("G").values[i] +
           norm.at("b").values[i];
  }
  return y;
}

Row embed(TinyPipeline& pipeline, const Word& word) {
  // From the pipeline's table, from the base norms, and from the first in spite of the second.
  const IdMap norms{{spacy_string_id("Colour"), spacy_string_id("color")},
                    {spacy_string_id("£"), spacy_string_id("$")},
                    {spacy_string_id("€"), spacy_string_id("euro")}};
  const std::size_t width = pipeline.kind.width;
  Row x(width * pipeline.kind.columns.size());
  for (std::uint32_t column = 0; column < pipeline.kind.columns.size(); ++column) {
    const SpacyAttribute attribute = *spacy::attribute_for_column(pipeline.kind.columns[column]);
    const ad::Tensor id = ad::tensor({spacy_id(attribute, word.form, word.space_after, norms)});
    const ThincArray& table = pipeline.node("hashembed", column).parameters.at("E");
    const ad::Tensor hashes = ad::EmbeddingOps::hash(id, TinyPipeline::first_seed + column);
    for (const std::uint32_t hash : hashes.values<std::uint32_t>()) {
      for (std::size_t i = 0; i < width; ++i) {
        x[column * width + i] += table.values[hash % table.shape[0] * width + i];
      }
    }
  }
  return maxout_and_norm(pipeline, 0, x);
}

void append_plain_scores(TinyPipeline& pipeline, std::span<const Word> words, Row& scores) {
  const std::size_t window = pipeline.kind.window;
  const std::size_t pad = window * pipeline.kind.depth;
  const Row zeros(pipeline.kind.width);
  std::vector<Row> rows(pad, zeros);
  for (const Word& word : words) rows.push_back(embed(pipeline, word));
  rows.insert(rows.end(), pad, zeros);
  for (std::uint64_t layer = 1; layer <= pipeline.kind.depth; ++layer) {
    std::vector<Row> before(rows.size() + 2 * window, zeros);
    std::copy(rows.begin(), rows.end(), before.begin() + static_cast<Index>(window));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Row x;
      for (const Row& near : std::span(before).subspan(row, 2 * window + 1)) {
        x.insert(x.end(), near.begin(), near.end());
      }
      const Row y = maxout_and_norm(pipeline, layer, x);
      for (std::size_t i = 0; i < y.size(); ++i) rows[row][i] += y[i];
    }
  }
  for (const Row& row : std::span(rows).subspan(pad, words.size())) {
    for (const double score : affine(pipeline.node("softmax"), row)) scores.push_back(score);
  }
}

// ---- Helpers

const WordBatch batch{{{"The"},
                       {"Colour", false},
                       {"£", false},
                       {"€"},
                       {"number"},
                       {"X"},
                       {"\n"},
                       {"cafe\u0301"},
                       {"caf\u00E9"},
                       {"ΟΔΟΣ"},
                       {"Ⅻ", false},
                       {"."}},
                      {0, 6, 1, 0, 0, 2, 3}};

std::vector<float> scores_of(const TaggerModel& model) {
  return model.network().scores(batch).front().data().to_vector<float>();
}

TaggerModel imported(const PipelineFiles& files, const std::string& component = {}) {
  return spacy::import_pipeline(folder_of(files), component);
}

PipelineFiles edited(PipelineFiles files, const std::string& name, const std::string& from,
                     const std::string& to) {
  const std::size_t place = files.at(name).find(from);
  REQUIRE(place != std::string::npos);
  files[name].replace(place, from.size(), to);
  return files;
}

Settings config_of(const std::string& text) { return Settings::read_config(lines_of(text)); }

// ---- Tests

TEST_CASE("an imported pipeline has the scores of spaCy's forward pass") {
  const std::vector<std::string> all(spacy_attribute_names.begin(), spacy_attribute_names.end());
  TinyPipeline pipeline(GENERATE_COPY(
      PipelineKind{}, PipelineKind{.columns = all, .width = 16, .depth = 4},
      PipelineKind{.columns = {"ORTH"}, .width = 7, .depth = 1, .pieces = 2, .listens = false},
      PipelineKind{.width = 8, .depth = 3, .window = 2, .pieces = 4, .in_one_part = true},
      PipelineKind{.width = 5, .window = 0, .pieces = 1, .listens = false, .in_one_part = true}));
  Row expected;
  std::span<const Word> words = batch.words;
  for (const Index length : batch.lengths) {
    append_plain_scores(pipeline, words.first(length), expected);
    words = words.subspan(length);
  }

  const ad::test::Scratch scratch;
  imported(pipeline.files()).save(scratch / "model");
  const TaggerModel model = TaggerModel::load(scratch / "model");
  const std::vector<float> scores = scores_of(model);
  REQUIRE(scores.size() == expected.size());
  for (std::size_t i = 0; i < scores.size(); ++i) CHECK(std::abs(scores[i] - expected[i]) < 2e-4);
  CHECK(model.tags() == std::vector<std::string>{"NN", "''", "é"});
  CHECK(model.columns() == std::vector{Column::xpos});
  CHECK(model.provenance().at("pipeline name") == "tiny");
}

TEST_CASE("the same pipeline may be written in other ways") {
  const PipelineFiles files = TinyPipeline().files();
  const std::vector<float> scores = scores_of(imported(files));
  const auto [from, to] = GENERATE(table<std::string, std::string>({
      {R"(upstream = "tok2vec")", R"(upstream = "*")"},
      {R"(upstream = "tok2vec")", ""},
      {"[nlp]\n", "\xEF\xBB\xBF# A comment\r\n[nlp]\r\n"},
      {R"(["NORM","SHAPE")", "[67,\n  \"shape\""},
      {"[components.tok2vec.model.encode]",
       "[components.tok2vec.model]\nencode = ${shared}\n[shared]"},
  }));
  CHECK(scores_of(imported(edited(files, "config.cfg", from, to))) == scores);
}

TEST_CASE("a model's columns may be numbers") {
  TinyPipeline pipeline;
  const std::vector<float> scores = scores_of(imported(pipeline.files()));
  pipeline.node("extract_features").attributes["columns"] =
      pack::array({pack::number(67), pack::number(68), pack::text("spacy")});
  CHECK(scores_of(imported(pipeline.files())) == scores);
}

TEST_CASE("a pipeline needs no norms of its own, and no meta.json") {
  PipelineFiles files = TinyPipeline().files();
  files.erase("meta.json");
  files["vocab/lookups.bin"] = pack::map({});
  CHECK(imported(files).spec().tagger.lexicon.norms.size() == 45);
  files.erase("vocab/lookups.bin");
  CHECK(imported(files).spec().tagger.lexicon.norms.size() == 45);
}

TEST_CASE("one of several taggers may be chosen") {
  PipelineFiles files =
      edited(TinyPipeline().files(), "config.cfg", R"("tagger"])",
             "\"fine\",\"tagger\"]\n[components]\nfine = ${components.tagger}\n[nlp]");
  files["fine/model"] = files["tagger/model"];
  files["fine/cfg"] = R"({"labels": ["A", "B", "C"]})";
  CHECK(imported(files).tags()[0] == "NN");
  CHECK(imported(files, "fine").tags()[0] == "A");
  CHECK_FAILS(imported(files, "tok2vec"), FileError, "one of: fine, tagger");
}

TEST_CASE("an unsupported setting is refused by name") {
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {R"("en")", R"("hi")", R"(in/config.cfg:2: nlp.lang is "hi"; spaCy computes)"},
      {"after_creation = null", R"(after_creation = {"@callbacks": "x"})",
       "nlp.after_creation is {"},
      {"after_creation = null", "[nlp.before_creation]\n@callbacks = \"x\"",
       "nlp.before_creation is"},
      {R"(,"tagger"])", "]", "none of them is a tagger"},
      {R"(["tok2vec","tagger"])", R"(["tagger","tok2vec"])", "no such tok2vec comes before"},
      {R"(["tok2vec")", R"(["../tok2vec")", "cannot be a component's name"},
      {"Tagger.v2", "Tagger.v1", R"(tagger.model.@architectures is "spacy.Tagger.v1"; only)"},
      {"spacy.Tok2VecListener", "spacy-transformers.TransformerListener", "TransformerListener"},
      {R"(upstream = "tok2vec")", R"(upstream = "other")", R"(tok2vec.upstream is "other")"},
      {"Tok2Vec.v2", "Tok2Vec.v1", R"(tok2vec.model.@architectures is "spacy.Tok2Vec.v1")"},
      {"MultiHashEmbed", "CharacterEmbed", R"(embed.@architectures is "spacy.CharacterEmbed)"},
      {"MaxoutWindow", "MishWindow", R"(encode.@architectures is "spacy.MishWindow)"},
      {"vectors = false", "vectors = true", "embed.include_static_vectors is true"},
      {"vectors = false", "vectors = True", R"(embed.include_static_vectors is "True")"},
      {R"("SHAPE")", R"("POS")", R"(embed.attrs[1] is "POS"; only ORTH, LOWER)"},
      {"width = 4", "width = 5", "encode.width is 5; in/tok2vec/model has 4"},
      {"depth = 2", "depth = 3", "encode.depth is 3; in/tok2vec/model has 2"},
      {"depth = 2", "depth = -2", "encode.depth is -2; it should be a whole number"},
      {"depth = 2", "", "in/config.cfg: components.tok2vec.model.encode.depth is missing"},
      {"size = 1", "size = 2", "encode.window_size is 2; in/tok2vec/model has 1"},
      {"pieces = 3", "pieces = 2", "encode.maxout_pieces is 2; in/tok2vec/model has 3"},
  }));
  CHECK_FAILS(imported(edited(TinyPipeline().files(), "config.cfg", from, to)), FileError, message);
}

TEST_CASE("HashEmbedCNN with vectors is refused, and so is a size that our models cannot have") {
  const PipelineFiles files = TinyPipeline({.in_one_part = true}).files();
  CHECK_FAILS(imported(edited(files, "config.cfg", "vectors = null", "vectors = true")), FileError,
              "model.pretrained_vectors is true");
  CHECK_FAILS(imported(TinyPipeline({.window = 17}).files()), FileError,
              "in/config.cfg: the window");
}

TEST_CASE("Python's False means false, and a label's accents are composed") {
  const std::string spelling = GENERATE("vectors = False", R"(vectors = "False")");
  const PipelineFiles files =
      edited(edited(TinyPipeline().files(), "config.cfg", "vectors = false", spelling),
             "tagger/cfg", R"(\u00e9)", R"(e\u0301)");
  CHECK(imported(files).tags().back() == "\u00e9");
}

TEST_CASE("unsound labels are refused") {
  const auto [to, message] = GENERATE(table<std::string, std::string>({
      {"", "those are 2 labels, but in/tagger/model has 3 outputs"},
      {R"("é",)", "in/tagger/cfg: the label 'é' comes twice"},
      {R"("a\tb",)", "and no tab or line break"},
      {"7,", "labels[0] is 7; it should be a string"},
      {"NN,", "in/tagger/cfg:2: not valid JSON"},
      {std::string(9999, '[') + std::string(9999, ']') + ",", "nested more than 32 deep"},
  }));
  CHECK_FAILS(imported(edited(TinyPipeline().files(), "tagger/cfg", R"("NN",)", to)), FileError,
              message);
}

TEST_CASE("an unsound model file is refused, naming the node") {
  TinyPipeline p;
  ThincArray& weight = p.node("maxout", 1).parameters["W"];
  const auto check = [&](const std::string& message) {
    CHECK_FAILS(imported(p.files()), FileError, message);
  };
  switch (GENERATE(range(0, 12))) {
    case 0:
      weight.shape.clear();
      return check("in/tok2vec/model: node 10 'maxout': parameter W: it is not set");
    case 1: weight.type = "<f2"; return check("its type is '<f2'");
    case 2: weight.values.pop_back(); return check("its 572 bytes do not fit its shape");
    case 3: weight.shape = {4, 3, 12 + (1ULL << 62)}; return check("do not fit its shape");
    case 4:
      weight.shape = {4, 6, 6};
      return check("[4, 6, 6], but the layers around it need [4, any, 12]");
    case 5: weight.values[7] = std::nanf(""); return check("NaN or infinity");
    case 6:
      p.node("softmax").shims = {pack::binary("x")};
      return check("in/tagger/model: node 1 'softmax' has shims");
    case 7:
      p.node("layernorm", 2).name = "other";
      return check("2 nodes named 'layernorm', but should have 3");
    case 8:
      p.nodes[0].attributes["pad"] = pack::number(1);
      return check("pad is 1; it should be 2");
    case 9:
      p.nodes[1].attributes["columns"] = pack::array({pack::text("TAG")});
      return check("columns has 'TAG'");
    case 10:
      p.node("hashembed", 1).attributes["column"] = pack::number(0);
      return check("column should be 1");
    default:
      p.node("hashembed").attributes["seed"] = pack::nil;
      return check("seed: there is nil where");
  }
}

TEST_CASE("a file that is missing or cut short anywhere is refused by name") {
  const std::string name = GENERATE("config.cfg", "meta.json", "vocab/lookups.bin", "tagger/cfg",
                                    "tagger/model", "tok2vec/model");
  PipelineFiles files = TinyPipeline({.columns = {"NORM"}, .width = 1, .depth = 1}).files();
  while (!files[name].empty()) {
    files[name].pop_back();
    CHECK_FAILS(imported(files), FileError, "in/" + name);
  }
  files.erase(name);
  if (name == "meta.json" || name == "vocab/lookups.bin") return;
  CHECK_FAILS(imported(files), FileError, "in/" + name + ": is missing");
}

TEST_CASE("a pipeline is found in its own folder or in the package above it") {
  const ad::test::Scratch scratch;
  const fs::path package = scratch / "package";
  const auto import_from = [](const fs::path& path) {
    return spacy::import_pipeline(spacy::Folder::find(path));
  };
  CHECK_FAILS(import_from(package), FileError, "package: cannot open: No such file");
  fs::create_directories(package / "__pycache__");
  CHECK_FAILS(import_from(package), FileError, "is not a spaCy pipeline");
  for (const auto& [name, bytes] : TinyPipeline().files()) {
    fs::create_directories((package / "tiny-1.0" / name).parent_path());
    std::ofstream(package / "tiny-1.0" / name, std::ios::binary) << bytes;
  }
  CHECK(scores_of(import_from(package)) == scores_of(import_from(package / "tiny-1.0")));
  CHECK_FAILS(import_from(package / "tiny-1.0/config.cfg"), FileError, "is a file");
  fs::resize_file(package / "tiny-1.0/tok2vec/model", spacy::Folder::max_file_bytes + 1);
  CHECK_FAILS(import_from(package), FileError, "tok2vec/model: is larger than the limit");
  fs::create_directory_symlink("tiny-1.0", package / "other");
  CHECK_FAILS(import_from(package), FileError, "name one of other, tiny-1.0");
}

TEST_CASE("a config's values are JSON, with references") {
  const Settings config = config_of(R"(
[a]
n = 5
word: plain text
; A comment.
same = ${n}
list = [${a.n},
    ${b.c:n}]
path = "${a.word}/x"
loop = ${a.loop}
lost = ${b.lost}
object = {"inner": {"n": 7}}
[b.c]
n = ${a.object.inner.n}
)");
  CHECK(config.at("a.same").number() == 5);
  CHECK(config.at("a.list").json == "[5,7]");
  CHECK(config.at("a.path").text() == "plain text/x");
  CHECK(!config.find("a.object.other"));
  CHECK(!config.find("a.n.inner"));
  CHECK_FAILS(config.at("a.loop"), FileError, "in:10: a.loop refers to itself");
  CHECK_FAILS(config.at("a.lost"), FileError, "in:11: a.lost refers to 'b.lost', which is not set");
  CHECK_FAILS(config_of("n = 1"), FileError, "in:1: 'n = 1' is neither");
  CHECK_FAILS(config_of("[a]\nn = 1\nn = 2"), FileError, "in:3: 'n' was set already, on line 2");
  CHECK_FAILS(config_of("[a]\nn = " + std::string(Settings::max_bytes, '1')), FileError, "limit");
}

TEST_CASE("every kind of MessagePack value is read or stepped over") {
  using pack::head;
  const std::vector<std::string> values{"\x7F",
                                        head('\xCC', 200, 1),
                                        head('\xCD', 300, 2),
                                        head('\xCE', 400, 4),
                                        head('\xD1', 500, 2),
                                        "\xA1x",
                                        head('\xC4', 1, 1) + "x",
                                        head('\xC6', 1, 4) + "x",
                                        head('\xDB', 1, 4) + "x",
                                        "\xFF",
                                        head('\xD0', 255, 1),
                                        "\xC2",
                                        head('\xCA', 0, 4),
                                        head('\xCB', 0, 8),
                                        "\xD5tab",
                                        "\xC7\x01tx",
                                        "\x91\x01",
                                        "\x81\x01\x02",
                                        head('\xDD', 0, 4),
                                        head('\xDF', 0, 4),
                                        pack::nil};
  const std::string bytes = pack::array(values);
  const std::vector<MsgpackValue> items = MsgpackValue::parse(bytes).items();
  REQUIRE(items.size() == values.size());
  for (std::size_t i = 0; i < 5; ++i) CHECK(items[i].number() == (i == 0 ? 127 : 100 + 100 * i));
  for (std::size_t i = 5; i < 9; ++i) CHECK(items[i].bytes() == "x");
  CHECK_FAILS(items[10].number(), FileError, "a negative number where a whole number belongs");
  CHECK(items.back().is_nil());
  CHECK_FAILS(items[0].items(), FileError, "a whole number where an array belongs");
  CHECK_FAILS(items[12].entries(), FileError, "a real number where a map belongs");
  const std::string many =
      head('\xDD', MsgpackValue::max_items + 1, 4) + std::string(MsgpackValue::max_items + 1, '\1');
  CHECK_FAILS(MsgpackValue::parse(many).items(), FileError,
              "an array has 2097153 items; the limit");
  CHECK_FAILS(MsgpackValue::parse("\xC1"), FileError, "not MessagePack");
  CHECK_FAILS(MsgpackValue::parse("\x01\x01"), FileError, "not one MessagePack value");
  CHECK_FAILS(MsgpackValue::parse(head('\xDF', 0xFFFFFFFF, 4)), FileError, "ends too soon");
  CHECK_FAILS(MsgpackValue::parse(std::string(99999, '\x91')), FileError,
              "nested more than 32 deep");
}

}  // namespace
}  // namespace tagger::test
