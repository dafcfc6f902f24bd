// The bundled tagger's networks, trained as the tagger trains them.

#include "cuda/like_host.hpp"
#include "io/scratch.hpp"
#include "tagger/training/examples.hpp"
#include "tagger/training/presets.hpp"
#include "tagger/workspace.hpp"

namespace autodiff::test {

TEST_CASE("a few steps of each reference tagger match the CPU's, with one wait in each") {
  const Device device = tested_device();
  const auto corpus = tagger::read_corpus("examples/tagger/sample/dev.conllu");
  const std::string name = GENERATE("reference-cnn", "reference-bilstm", "reference-transformer");
  CAPTURE(name);
  const tagger::Preset& preset = tagger::preset_named(name);

  const auto run = [&](Device on, DType dtype, Index steps) {
    const tagger::Network tagger({preset.architecture, {{"upos", corpus.columns[0].tags}}},
                                 {.device = on, .dtype = dtype});
    const tagger::Examples examples(corpus, tagger);
    Optimizer adam = preset.recipe.optimizer(tagger.parameters(), tagger, steps);
    Values trace;
    for (const auto& [words, labels] : multibatch(4, {}, corpus.words, corpus.labels())) {
      const auto before = simulator::counters();
      Tape tape(Mode::train, Rng(adam.steps()));
      const Var scores = tagger.main()(tape.input(examples.ids(words).to(on)));
      const Var loss = cross_entropy(scores, labels.data().to(on));
      tape.backward(loss);
      trace.push_back(adam.step());
      const auto after = simulator::counters();
      if (after.launches > before.launches) CHECK(after.waits - before.waits == 1);
      trace.push_back(loss.item());
      if (adam.steps() < steps) continue;
      const auto averaged = adam.use_averages();
      const Ragged predicted = tagger.main().predict(examples.ids(words).to(on));
      for (const double score : values(predicted.data())) trace.push_back(score);
      break;
    }
    return tensor(trace);
  };
  const Tensor expected = run(Device::cpu(), DType::f64, 4);
  REQUIRE(expected.size() > 100);
  CHECK(distance(run(device, DType::f64, 4), expected) < 1e-8);
  // In float32, rounding soon gives some maxout another winner, and Adam magnifies the difference.
  CHECK(distance(run(device, DType::f32, 2).rows(0, 4), expected.rows(0, 4)) < 1e-4);
}

TEST_CASE(
    "the accurate tagger, with its CRF, lemmas and splitter, trains and predicts as on the CPU") {
  const tagger::test::Workspace space;
  const std::string data =
      space.write("train",
                  "# text = Ducks duck ducks\n1\tDucks\tduck\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n"
                  "2\tduck\t_\tVERB\tVBP\t_\t0\troot\t_\t_\n"
                  "3\tducks\t_\t_\t_\t_\t_\t_\t_\t_\n");
  tagger::TrainOptions options{
      {data}, {data}, space.path("model"), tagger::preset_named("accurate")};
  options.preset.architecture.width = options.preset.architecture.hidden = 4;
  options.columns = {tagger::Column::upos, tagger::Column::lemma};
  options.preset.recipe.epochs = 3;
  options.preset.recipe.min_steps = 0;
  const auto run = [&](Device on) {
    options.device = on;
    Values trace;
    for (const auto& epoch : tagger::test::run(options)) trace.push_back(epoch.loss);
    const auto model = tagger::TaggerModel::load(options.model_path, on);
    const tagger::WordBatch batch{{{"Ducks"}, {"quack"}}, {2}};
    const tagger::Prediction prediction = model.predict(batch, {.runners_up = 1});
    for (const tagger::Guesses& guesses : prediction.tagging()) {
      for (const std::size_t word : {0, 1}) trace.push_back(guesses[word][0].probability);
    }
    tagger::Passage passage{"Ducks duck, ducks"};
    model.tokenizer().split({&passage, 1});
    for (const tagger::Token& token : passage.tokens)
      trace.push_back(static_cast<double>(token.span.end));
    return tensor(trace);
  };
  CHECK(distance(run(tested_device()), run(Device::cpu())) < 1e-4);
}

TEST_CASE("a pretrained encoder is fine-tuned as on the CPU, and stays quantized on a device") {
  const tagger::test::Workspace space;
  const std::string data = space.write("train", "Ducks\tNOUN\nduck\tVERB\n\nquack\tVERB\n");
  tagger::TrainOptions options{{data}, {}, space.path("model"), tagger::pretrained_preset()};
  options.pretrained = "tests/pretrained/tiny/bert";
  options.preset.recipe.min_steps = 0;
  const auto run = [&](Device on) {
    options.device = on;
    Values losses;
    for (const auto& epoch : tagger::test::run(options)) losses.push_back(epoch.loss);
    return tensor(losses);
  };
  CHECK(distance(run(tested_device()), run(Device::cpu())) < 1e-4);
  const auto quantized_on = [&](Device on) {
    const auto model = tagger::TaggerModel::load(options.model_path, on);
    model.quantize();
    model.save(space.path("small"));
    return bytes_of(space.path("small"));
  };
  CHECK(quantized_on(tested_device()) == quantized_on(Device::cpu()));
}

}  // namespace autodiff::test
