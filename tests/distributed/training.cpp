#include "distributed/ranks.hpp"

namespace autodiff::test {

std::vector<Tensor> Training::run(const World& world, Index batch_size) const {
  Draw draw(5);
  const Layout layout(draw.indices({25}, 9));
  const Ragged words(draw.indices({layout.rows()}, 200), layout);
  const Ragged tags(draw.indices({layout.rows()}, 3), layout);
  const Model model =
      chain(concatenate(Embed({.rows = 200, .out = 4}), HashEmbed({.rows = 64, .out = 3})),
            Seq2Col(), Mish({.out = 6}), LayerNorm(), Linear({.out = 3}));
  model.initialize(
      {.device = device, .dtype = dtype, .seed = static_cast<std::uint64_t>(world.rank())});

  DataParallel ranks(world, model.parameters(), parallel);
  Adam adam(model.parameters(),
            {.rate = 0.01, .epsilon = 1e-4, .decay = 0.1, .clip = 0.1, .lazy_rows = lazy_rows});
  Rng rng(1);
  const auto batches =
      multibatch(batch_size, {.shuffle = &rng, .shard = world.shard()}, words, tags);
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (const auto& [x, y] : batches) {
      Tape tape;
      tape.backward(cross_entropy(model(tape.input(x.to(device))), y.to(device)));
      ranks.average_gradients(x.layout().rows());
      adam.step();
    }
  }
  std::vector<Tensor> weights;
  for (const Parameter& parameter : model.parameters()) weights.push_back(parameter.value());
  return weights;
}

TEST_CASE("ranks train as one process does on their joint batch") {
  const World world = several_ranks();
  for (const Training& training :
       {Training{}, Training{.dtype = DType::f32}, Training{.lazy_rows = true},
        Training{.parallel = {.bucket_bytes = 1}}, Training{.parallel = {.bucket_bytes = 1200}}}) {
    const std::vector<Tensor> alone = training.run({}, 4 * Index{world.size()});
    const std::vector<Tensor> together = training.run(world, 4);
    const std::vector<Tensor> small_batches = training.run({}, 4);
    for (std::size_t i = 0; i < alone.size(); ++i) {
      CHECK(distance(together[i], alone[i]) < (training.dtype == DType::f64 ? 1e-12 : 1e-5));
      CHECK(distance(together[i], small_batches[i]) > 1e-3);
      CHECK(is_same_on_all_ranks(world, together[i]));
    }
  }
}

}  // namespace autodiff::test
