#include <fstream>

#include "distributed/ranks.hpp"
#include "io/scratch.hpp"
#include "tagger/training/train.hpp"

namespace autodiff::test {
namespace {

/// The first sentences of the bundled sample. Some words lose their tags, so that counts differ.
std::string sample(int sentences) {
  std::ifstream file("examples/tagger/sample/train.conllu");
  std::string text;
  for (std::string line; sentences > 0 && std::getline(file, line); text += line + "\n") {
    if (line.empty()) --sentences;
    const std::size_t tag = line.find("\tDET\t");
    if (tag != std::string::npos) line.replace(tag, 5, "\t_\t");
  }
  return text;
}

tagger::TrainOptions without_dropout(const std::string& data, bool crf) {
  tagger::TrainOptions options{.train_paths = {data}, .dev_paths = {data}, .crf = crf};
  tagger::Architecture& network = options.preset.architecture;
  network.width = 8;
  network.depth = 1;
  network.dropout = 0;
  options.preset.recipe = {
      .epochs = 2, .method = tagger::OptimizerKind::sgd, .rate = 0.1, .joint = 0.5};
  return options;
}

}  // namespace

TEST_CASE("the tagger's ranks make the model and the losses of one process") {
  const World world = several_ranks();
  const Scratch folder;
  write_file(sample(25), folder / "data.conllu");
  for (const auto& [has_crf, is_pretrained] :
       {std::pair(false, false), {true, false}, {false, true}}) {
    const bool crf = has_crf;
    const std::string encoder = is_pretrained ? "tests/pretrained/tiny/roberta" : "";
    const auto train = [&](const World& ranks, const std::string& name) {
      tagger::TrainOptions options = without_dropout(folder / "data.conllu", crf);
      options.model_path = folder / name;
      options.preset.recipe.batch_sentences = 12 / ranks.size();
      options.world = ranks;
      options.pretrained = encoder;
      if (!encoder.empty()) options.preset.recipe.rate = 0.01;
      Values losses;
      CHECK(tagger::train(options, {.on_epoch = [&](const tagger::EpochMetrics& epoch) {
                            losses.push_back(epoch.loss);
                          }}));
      return tensor(losses);
    };
    const Tensor losses = train(world, "together");
    if (!world.is_root()) {
      CHECK_FALSE(std::filesystem::exists(folder / "together"));
      CHECK_FALSE(std::filesystem::exists(folder / "together.checkpoint"));
      continue;
    }
    CHECK(losses.size() == 2);
    CHECK(distance(losses, train({}, "alone")) < 1e-6);
    const ModelFile together(folder / "together"), alone(folder / "alone");
    CHECK(together.metadata() == alone.metadata());
    for (const TensorInfo& each : alone.tensors()) {
      INFO(each.name);
      CHECK(distance(together.read(each.name), alone.read(each.name)) < 1e-5);
    }
  }
}

}  // namespace autodiff::test
