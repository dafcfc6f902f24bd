// What a Hessian-vector product of a tagger's loss, or a tall Jacobian, costs on one thread. Prints
// one JSON object, with the best time and the memory that the first call adds to the process.
//
//   bench-derivatives SECONDS PRESET FILE.conllu   on one batch, with the time of its gradient
//   bench-derivatives SECONDS jacobian OUTPUTS

#include <sys/resource.h>

#include "calls.hpp"
#include "tagger/training/examples.hpp"
#include "tagger/training/presets.hpp"
#include "tagger/training/read_corpus.hpp"

namespace {

namespace ad = autodiff;
using ad::Tensor, ad::Var;

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

std::string cost(const std::function<void()>& work, double seconds) {
  const double before = peak_megabytes();
  work();
  const double added = peak_megabytes() - before;
  return fmt::format(R"("seconds": {}, "mb": {})", bench::best_seconds(work, seconds), added);
}

std::string tall_jacobian(ad::Index outputs, double seconds) {
  const Tensor t = ad::linspace(0, 4, outputs, ad::DType::f64);
  const auto wave = [&](const Var& q) {
    return q[0] * ad::exp(-q[1] * t) * ad::sin(q[2] * t + q[3]);
  };
  return cost([&] { ad::jacobian(wave)(ad::tensor({1.0, 0.5, 3.0, 0.2})); }, seconds);
}

std::string tagger_hvp(const tagger::Preset& preset, const std::string& file, double seconds) {
  const auto corpus = tagger::read_corpus(file);
  const tagger::Network model({preset.architecture, {{"upos", corpus.columns[0].tags}}});
  ad::Rng rng;
  const auto batches = ad::multibatch(preset.recipe.batch_sentences, {.shuffle = &rng},
                                      corpus.words, corpus.labels());
  const auto batch = *batches.begin();
  const ad::Ragged ids = tagger::Examples(corpus, model).ids(std::get<0>(batch));
  const auto loss = [&](ad::Tape& tape) {
    return ad::cross_entropy(model.main()(tape.input(ids)), std::get<1>(batch));
  };

  const std::vector<ad::Parameter> parameters = model.parameters();
  std::vector<Tensor> direction(parameters.size());
  std::ranges::transform(parameters, direction.begin(), [&](const ad::Parameter& each) {
    return ad::normal(each.value().shape(), rng);
  });
  const std::string hvp = cost([&] { ad::hvp(loss, parameters, direction); }, seconds);
  const auto gradient = [&] {
    ad::Tape tape(ad::Mode::evaluate);
    tape.backward(loss(tape));
    for (const ad::Parameter& parameter : parameters) parameter.zero_grad();
  };
  return fmt::format(R"({}, "gradient_seconds": {})", hvp, bench::best_seconds(gradient, seconds));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) {
    throw ad::ValueError(
        "usage: bench-derivatives SECONDS (PRESET FILE.conllu | jacobian OUTPUTS)");
  }
  bench::use_one_thread();
  const double seconds = std::stod(argv[1]);
  const std::string job = argv[2];
  fmt::print("{{{}}}\n", job == "jacobian"
                             ? tall_jacobian(std::stol(argv[3]), seconds)
                             : tagger_hvp(tagger::preset_named(job), argv[3], seconds));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
