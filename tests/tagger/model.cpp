// Training, saving, loading and scoring, through the classes that the command line calls.

#include "autodiff/autodiff.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "tagger/workspace.hpp"
#include "text/fixtures.hpp"

namespace tagger::test {
namespace {

namespace ad = autodiff;
using Tags = std::vector<std::string_view>;

}  // namespace

TEST_CASE("each encoder learns, and the saved model scores what training reported") {
  const Workspace space;
  TrainOptions options = space.small(
      sample_train, 8,
      GENERATE(Encoder::cnn, Encoder::lstm, Encoder::gru, Encoder::rnn, Encoder::transformer));
  options.dev_paths = {sample_dev};
  const auto reports = run(options);
  REQUIRE(reports.size() == 8);
  CHECK(reports.back().loss < reports.front().loss / 2);
  const Score score = score_of(options.model_path, sample_dev);
  CHECK(score.correct == reports.back().dev->correct);
  CHECK(score.accuracy() > 0.6);
  CHECK(TaggerModel::load(options.model_path).provenance().at("weights") == "averaged");
}

TEST_CASE("a seed fixes the file, whatever the threads, the dev data or earlier runs") {
  const ad::test::RuntimeGuard guard;
  const Workspace space;
  TrainOptions options = space.small(sample_dev, 2);
  options.preset.architecture =
      preset_named(GENERATE("default", "reference-bilstm", "reference-transformer")).architecture;
  const auto model = [&](std::uint64_t seed, int threads) {
    options.seed = seed;
    ad::set_threads(threads);
    run(options);
    return bytes_of(options.model_path);
  };
  const std::string first = model(7, 1);
  const bool another_seed_differs = model(8, 1) != first;
  options.dev_paths = {sample_dev};
  const bool same_seed_repeats = model(7, 2) == first;
  CHECK(another_seed_differs);
  CHECK(same_seed_repeats);
}

TEST_CASE("words without a tag are neither learnt nor scored, and unseen tags are wrong") {
  const Workspace space;
  const std::string data =
      space.write("train", sentence({{"12 500", "NUM"}, {"_", "SYM"}, {"gap", "_"}}) +
                               sentence({{"gap", "_"}}) + sentence({{"caf\xc3\xa9", "NOUN"}}));
  TrainOptions options = space.small(data, 40);
  options.columns = {Column::xpos};
  run(options);
  const TaggerModel tagger = TaggerModel::load(options.model_path);
  CHECK(tagger.tags() == std::vector<std::string>{"NOUN", "NUM", "SYM"});
  CHECK(tagger.columns() == std::vector{Column::xpos});

  const std::string dev =
      space.write("dev", sentence({{"12 500", "NUM"}, {"_", "NEW"}, {"gap", "_"}}) +
                             sentence({{"cafe\xcc\x81", "NOUN"}}));
  const Score score = score_of(options.model_path, dev);
  CHECK(score.words == 3);
  CHECK(score.correct == 2);
}

TEST_CASE("a sentence gets the same tags alone and in any batch") {
  const Workspace space;
  run(space.small(sample_train, 1, GENERATE(Encoder::cnn, Encoder::lstm)));
  const TaggerModel tagger = TaggerModel::load(space.path("model"));
  const std::vector<Sentence> sentences = read_all(open_conllu(LineReader(sample_dev)));
  const auto tags_of = [&](std::span<const Sentence> some) {
    WordBatch batch;
    for (const Sentence& one : some) batch.add(one);
    Tags tags;
    const Prediction prediction = tagger.predict(batch);
    for (std::size_t i = 0; i < batch.words.size(); ++i)
      tags.push_back(prediction.tagging()[0].tag(i));
    return tags;
  };
  Tags one_by_one;
  for (const Sentence& one : sentences)
    std::ranges::copy(tags_of({&one, 1}), std::back_inserter(one_by_one));
  CHECK(one_by_one == tags_of(sentences));
  CHECK(tags_of({}).empty());
}

TEST_CASE("training refuses data without tags, and leaves no model") {
  const Workspace space;
  CHECK_FAILS(run(space.small(space.write("empty", ""), 1)), ad::FileError, "has no sentences");
  CHECK_FAILS(run(space.small(space.write("bare", sentence({{"a", "_"}})), 1)), ad::FileError,
              "no word has a tag in the upos column");
  CHECK_FALSE(fs::exists(space.path("model")));
  CHECK_FAILS(run(space.small(space.write("model", sentence({{"a", "X"}})), 1)), ad::FileError,
              "would overwrite its own data");
}

TEST_CASE("a model file that does not describe a tagger is refused") {
  const Workspace space;
  const std::string path = space.path("model");
  const TaggerModel tagger(
      ModelSpec{{space.small("", 1).preset.architecture, {{"upos", {"A", "B"}}}}});
  const auto load_with = [&](const std::string& key, const std::string& value) {
    ad::SaveOptions contents = tagger.spec().for_saving();
    contents.metadata[key] = value;
    ad::save(tagger.parameters(), path, contents);
    return TaggerModel::load(path);
  };
  CHECK_FAILS(load_with("tagger.format", "3"), ad::FileError, "has format '3'");
  CHECK_FAILS(load_with("tagger.tags", "[1]"), ad::FileError, "list of tags");
  for (const std::string& tags : {std::string(1'000'000, '['), std::string(R"(["A", "B\tC"])")}) {
    CHECK_FAILS(load_with("tagger.tags", tags), ad::FileError, "list of tags");
  }
  CHECK_FAILS(load_with("tagger.tags", R"(["A"])"), ad::FileError, "output.weight");
  CHECK_FAILS(load_with("tagger.column", "head"), ad::FileError, "column: 'head'");
  CHECK_FAILS(load_with("tagger.architecture", "{"), ad::FileError, "architecture is unreadable");
  CHECK_FAILS(
      load_with("tagger.architecture",
                to_json({.tables = parse_tables("lower@16777216,form,form,form"), .width = 4096})),
      ad::FileError, "more weights than the file holds");
  CHECK_FAILS(
      load_with("tagger.architecture", to_json({.encoder = Encoder::transformer, .heads = 5})),
      ad::FileError, "heads do not divide");
  CHECK_FAILS(load_with("tagger.architecture", R"({"new": 1,)" + to_json({}).substr(1)),
              ad::FileError, "a setting from a newer version");
  const auto load_edited = [&](const std::string& from, const std::string& to) {
    std::string text = to_json({});
    return load_with("tagger.architecture", text.replace(text.find(from), from.size(), to));
  };
  CHECK_FAILS(load_edited("cnn", "mamba"), ad::FileError, R"('/encoder' is '"mamba"')");
  CHECK_FAILS(load_edited("hashed", "tree"), ad::FileError, "'/tables/0/lookup'");
  CHECK_FAILS(load_edited("96", "96.5"), ad::FileError, "'/width' is '96.5'");
  CHECK_FAILS(load_edited("96", "-96"), ad::FileError, "unlikely size -96");
  CHECK_FAILS(load_edited("96", "1e300"), ad::FileError, "unlikely size");
  CHECK_FAILS(load_edited("96", std::string(60'000, '[')), ad::FileError, "nested too deeply");
  ad::save(tagger.parameters(), path);
  CHECK_FAILS(TaggerModel::load(path), ad::FileError, "not a tagger's model");
}

TEST_CASE("every encoder and normalization comes back from a model's JSON") {
  for (std::size_t encoder = 0; encoder < encoder_names.size(); ++encoder) {
    for (std::size_t form = 0; form < normalization_names.size(); ++form) {
      const Architecture given{.normalization = static_cast<Normalization>(form),
                               .encoder = static_cast<Encoder>(encoder)};
      CHECK(architecture_from_json(to_json(given)) == given);
    }
  }
}

}  // namespace tagger::test
