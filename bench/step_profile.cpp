// Where the time of a training step goes, op by op, and how much of it many cores could share.
// Prints one JSON object.
//
//   bench-step_profile PRESET FILE.conllu [CORES]

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

#include "autodiff/autodiff.hpp"
#include "core/parallel.hpp"
#include "tagger/training/examples.hpp"
#include "tagger/training/presets.hpp"
#include "tagger/training/read_corpus.hpp"
#include "timing.hpp"

namespace {

namespace ad = autodiff;
using ad::Index;

/// Runs each parallel loop on this thread, timing the run of tasks that each core would get.
struct Cores {
  void run(Index count, ad::FunctionRef<void(Index)> task) {
    const auto run_range = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) task(i);
    };
    if (inside || cores == 1 || count <= 1) return run_range(0, count);
    inside = true;
    double longest = 0;
    const Index team = std::min<Index>(cores, count);
    shared_seconds += bench::seconds_of([&] {
      for (Index core = 0; core < team; ++core) {
        const auto share = [&] { run_range(core * count / team, (core + 1) * count / team); };
        longest = std::max(longest, bench::seconds_of(share));
      }
    });
    longest_seconds += longest;
    ++loops;
    inside = false;
  }

  int cores = 1;
  bool inside = false;
  Index loops = 0;
  double shared_seconds = 0;   // of all tasks
  double longest_seconds = 0;  // of the slowest core in each loop
};

Cores cores;

class Training {
 public:
  static constexpr Index max_steps = 40;

  Training(const tagger::Preset& preset, const tagger::Corpus& corpus)
      : preset_(preset),
        corpus_(corpus),
        model_({preset.architecture, {{"upos", corpus.columns[0].tags}}}),
        examples_(corpus, model_),
        adam_(preset.recipe.optimizer(model_.parameters(), model_, max_steps)) {}

  /// Takes the same batches each time, and returns the mean time of a step.
  double run(ad::Profile* profile = nullptr) {
    ad::Rng rng;
    double seconds = 0;
    steps_ = 0;
    for (const auto& batch : ad::multibatch(preset_.recipe.batch_sentences, {.shuffle = &rng},
                                            corpus_.words, corpus_.labels())) {
      seconds += bench::seconds_of([&] {
        const auto& [words, labels] = batch;
        ad::Tape tape(ad::Mode::train, rng.split(), {.profile = profile});
        tape.backward(ad::cross_entropy(model_.main()(tape.input(examples_.ids(words))), labels));
        const double update = bench::seconds_of([&] { adam_.step(); });
        if (profile != nullptr) profile->add({"Adam", 1, 0, update});
      });
      if (++steps_ == max_steps) break;
    }
    return per_step(seconds);
  }

  [[nodiscard]] double per_step(double total) const { return total / static_cast<double>(steps_); }

 private:
  const tagger::Preset& preset_;
  const tagger::Corpus& corpus_;
  tagger::Network model_;
  tagger::Examples examples_;
  ad::Optimizer adam_;
  Index steps_ = 0;
};

}  // namespace

// The linker takes this in place of the static library's, which has its source file to itself.
void autodiff::run_tasks(Index count, FunctionRef<void(Index)> task) { cores.run(count, task); }

int main(int argc, char** argv) try {
  if (argc != 3 && argc != 4) {
    throw ad::ValueError("usage: bench-step_profile PRESET FILE.conllu [CORES]");
  }
  const auto corpus = tagger::read_corpus(argv[2]);
  Training training(tagger::preset_named(argv[1]), corpus);

  ad::set_threads(1);
  training.run();
  ad::Profile profile;
  const double step = training.run(&profile);

  cores.cores = argc == 4 ? std::max(2, std::stoi(argv[3])) : 16;
  ad::set_threads(cores.cores);
  const double serial = training.run() - training.per_step(cores.shared_seconds);

  fmt::print(R"({{"step_seconds": {:.6f}, "cores": {}, "serial_seconds": {:.6f}, )"
             R"("slowest_core_seconds": {:.6f}, "loops": {:.0f}, "ops": {{)",
             step, cores.cores, serial, training.per_step(cores.longest_seconds),
             training.per_step(static_cast<double>(cores.loops)));
  const char* separator = "";
  for (const ad::Profile::Row& row : profile.rows()) {
    fmt::print("{}\n  \"{}\": [{:.6f}, {:.6f}]", std::exchange(separator, ","), row.op,
               training.per_step(row.forward_seconds), training.per_step(row.backward_seconds));
  }
  fmt::print("}}}}\n");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
