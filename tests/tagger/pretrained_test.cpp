#include "tagger/pretrained.hpp"

#include "autodiff/autodiff.hpp"
#include "io/scratch.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "tagger/training/train.hpp"

namespace tagger {
namespace {

constexpr const char* classifier = "tests/pretrained/tiny/bert";

WordBatch one_sentence(const std::vector<std::string>& words) {
  WordBatch batch{.lengths = {std::ssize(words)}};
  for (const std::string& word : words) batch.words.push_back({word});
  return batch;
}

}  // namespace

TEST_CASE("an imported classifier scores a word as it does the word's first piece") {
  const ad::test::Scratch folder;
  import_transformer(classifier).save(folder / "model");
  const TaggerModel model = TaggerModel::load(folder / "model");
  CHECK(model.columns() == std::vector{Column::ner});
  CHECK(model.tags() == std::vector<std::string>{"O", "B-PER", "I-PER"});

  const std::vector<std::string> words{"Zoë", "does", "n’t", "know", "New York", "."};
  const ad::pretrained::Encoder encoder(classifier, {.head = ad::pretrained::Head::pieces});
  const ad::pretrained::Encoding pieces = encoder.tokenizer().encode_words(words);
  std::vector<Index> firsts;
  firsts.reserve(words.size());
  for (Index word = 0; word < std::ssize(words); ++word)
    firsts.push_back(std::ranges::find(pieces.words, word) - pieces.words.begin());
  const ad::Tensor expected =
      ad::take(encoder.model().predict(ad::tensor(pieces.ids)), ad::tensor(firsts)).value();
  CHECK(ad::test::distance(model.network().scores(one_sentence(words))[0].data(), expected) < 1e-6);
  const auto scores = [&](const std::vector<std::string>& sentence) {
    return model.network().scores(one_sentence(sentence))[0].data();
  };
  const ad::Tensor with_gaps =
      scores({"\u00AD", "Zoë", "does", "", "n’t", "know", "New York", ".", ""});
  CHECK(ad::test::distance(with_gaps[ad::tensor(std::vector<Index>{1, 2, 4, 5, 6, 7})], expected) <
        1e-6);
  for (const Index gap : {0, 3, 8})
    CHECK(ad::test::distance(with_gaps[gap], scores({"_"})[0]) < 1e-6);
  CHECK(scores({"\u00AD", std::string(500, '-'), "a"}).shape(0) == 3);
  CHECK(ad::test::same_bits(scores({"Zoe\u0308"}), scores({"Zoë"})));
  CHECK(scores({}).shape(0) == 0);
  CHECK_FAILS(import_transformer("tests/pretrained/tiny/roberta"), FileError,
              "no RobertaForTokenClassification");
}

TEST_CASE("windows cover a long sentence, and give each word context on both sides") {
  const TaggerModel model = import_transformer(classifier);
  const WordPieces cutter(model.network().spec());
  constexpr Index room = 102;
  ad::Rng rng(0);
  for (const Index longest_word : {Index{1}, Index{5}, room}) {
    const ad::Layout sentences({400, 0, 3, 102, 103});
    const ad::Layout words(
        ad::randint({sentences.rows()}, rng, 1, longest_word + 1).to_vector<Index>());
    // Each piece's id is its place, beyond the special ones.
    const ad::Tensor places =
        ad::arange(1000, 1000 + static_cast<double>(words.rows()), 1, ad::DType::i64);
    const auto [pieces, word_at_piece, piece_of_word] = cutter.windows({places, words}, sentences);
    CHECK(pieces.layout().max_length() == room + 2);
    CHECK(pieces.layout().rows() < 3 * words.rows());
    const auto ids = pieces.data().values<Index>();
    for (Index word = 0; word < sentences.rows(); ++word) {
      const Index piece = piece_of_word.values<Index>()[word], place = words.offsets()[word];
      const auto after = std::ranges::upper_bound(sentences.offsets(), word);
      const Index back = std::min(room / 4, place - words.offsets()[after[-1]]);
      const Index ahead = std::min(room / 4, words.offsets()[*after] - 1 - place);
      REQUIRE(word_at_piece.values<Index>()[piece] == word);
      REQUIRE(ids[piece - back] == 1000 + place - back);
      REQUIRE(ids[piece + ahead] == 1000 + place + ahead);
    }
  }
}

TEST_CASE("fine-tuning that is stopped again and again ends with the bytes of an unbroken run") {
  const ad::test::Scratch folder;
  TrainOptions options{.train_paths = {"examples/tagger/sample/dev.conllu"},
                       .model_path = folder / "unbroken",
                       .preset = pretrained_preset(),
                       .pretrained = "tests/pretrained/tiny/xlm-roberta",
                       .resume = true};
  options.preset.recipe.min_steps = 0;
  options.preset.recipe.epochs = 2;
  REQUIRE(train(options, {}));
  options.model_path = folder / "stopped";
  int steps = 0, runs = 1;
  while (!train(options, {.should_stop = [&] { return ++steps % 6 == 0; }})) ++runs;
  CHECK(runs > 2);
  CHECK(ad::test::bytes_of(folder / "stopped") == ad::test::bytes_of(folder / "unbroken"));
  options.pretrained = classifier;
  CHECK_FAILS(train(options, {}), FileError, "--pretrained was");
}

}  // namespace tagger
