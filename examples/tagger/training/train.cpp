#include "tagger/training/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "autodiff/autodiff.hpp"
#include "tagger/training/data_audit.hpp"
#include "tagger/training/progress_bar.hpp"
#include "tagger/training/run_files.hpp"

namespace tagger {
namespace {

namespace ad = autodiff;

struct Data {
  Corpus train;
  std::optional<Corpus> dev;
};

Data read_data(const TrainOptions& options, const TrainHooks& hooks) {
  DataAudit audit, dev_audit;
  Data data{audit.read(options.train_path, options.column)};
  std::ranges::for_each(audit.warnings(data.train), hooks.on_warning);
  if (options.dev_path.empty()) return data;
  data.dev = dev_audit.read(options.dev_path, options.column);
  std::ranges::for_each(dev_audit.dev_warnings(*data.dev, data.train, audit), hooks.on_warning);
  return data;
}

class Trainer {
 public:
  Trainer(const Corpus& corpus, const TaggerModel& tagger, const TrainOptions& options)
      : corpus_(corpus),
        network_(tagger.network()),
        options_(options),
        adam_(network_.parameters(), options.preset.optimizer()) {}

  /// Everything that changes as the run goes on.
  void track_in(ad::Checkpoint& checkpoint) {
    checkpoint.track("model", network_);
    checkpoint.track("adam", adam_);
    checkpoint.track("epochs", done_.epochs);
    checkpoint.track("batches", done_.batches);
    checkpoint.track("loss", loss_);
    checkpoint.track("tagged", tagged_);
  }

  [[nodiscard]] Position done() const { return done_; }

  /// Runs the next epoch, or what is left of it. Returns nothing if it was stopped.
  std::optional<EpochReport> run_epoch(const std::function<bool()>& should_stop) {
    // An epoch's order and dropout masks follow from the seed and its number alone.
    const Index epoch = done_.epochs + 1;
    ad::Rng rng = ad::Rng(options_.seed).fork(epoch);
    auto batches = ad::multibatch(options_.preset.batch_sentences, {.shuffle = &rng}, corpus_.words,
                                  corpus_.labels);
    batches.seek(0, done_.batches);
    for (Index skipped = 0; skipped < done_.batches; ++skipped) rng.split();

    const Index all_words = corpus_.words.layout().rows();
    ProgressBar progress(fmt::format("epoch {}/{}", epoch, options_.preset.epochs), all_words);
    const Index words_before = all_words * done_.batches / batches.size();  // roughly, for the bar
    const auto start = std::chrono::steady_clock::now();
    Index words_done = 0;
    ad::Var loss = ad::scalar(loss_).to(options_.device);  // reading it would wait for the device
    for (const auto& [words, labels] : batches) {
      if (should_stop()) {
        loss_ = loss.item();
        return std::nullopt;
      }
      const auto gold = labels.data().values<Index>();
      const auto count = static_cast<double>(
          std::count_if(gold.begin(), gold.end(), [](Index label) { return label >= 0; }));
      loss = loss + count * step(words, labels.data(), rng.split());
      tagged_ += count;
      ++done_.batches;
      words_done += words.layout().rows();
      progress.update(std::min(all_words, words_before + words_done));
    }
    loss_ = loss.item();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    done_ = {epoch, 0};
    return EpochReport{epoch, std::exchange(loss_, 0) / std::exchange(tagged_, 0),
                       static_cast<double>(words_done) / time.count()};
  }

  ad::AveragesScope use_averages() { return adam_.use_averages(); }

 private:
  ad::Var step(const ad::Ragged& words, const ad::Tensor& labels, ad::Rng rng) {
    ad::Tape tape(ad::Mode::train, rng);
    const ad::Var scores = network_(tape.input(words.to(options_.device)));
    const ad::Var loss = ad::cross_entropy(scores, labels.to(options_.device));
    tape.backward(loss);
    adam_.step();
    return loss.value().to(ad::DType::f64);
  }

  const Corpus& corpus_;
  ad::Model network_;
  const TrainOptions& options_;
  ad::Adam adam_;
  Position done_;
  double loss_ = 0;  // summed over the epoch's tagged words so far
  double tagged_ = 0;
};

std::string kernels_of(ad::Device device) {
  if (device.is_cpu()) return ad::instruction_set();
  const ad::CudaOptions options = ad::cuda_options();
  return fmt::format("CUDA{}{}", options.tf32 ? ", TF32" : "", options.cudnn ? ", cuDNN" : "");
}

// A job may well be resumed on another machine, so this is no reason to refuse.
void warn_of_other_kernels(std::string& kernels, ad::Device device, const TrainHooks& hooks) {
  const std::string before = std::exchange(kernels, kernels_of(device));
  if (before == kernels) return;
  hooks.on_warning(
      fmt::format("the run began with {} kernels and goes on with {}, so its rounding will differ",
                  before, kernels));
}

// After the last epoch the model matters more, and is small enough that it may still fit.
void save_after_epoch(const ad::Checkpoint& checkpoint, bool is_last, const TrainHooks& hooks) {
  try {
    checkpoint.save();
  } catch (const ad::FileError& error) {
    if (!is_last) throw;
    hooks.on_warning(error.what());
  }
}

}  // namespace

bool train(const TrainOptions& options, const TrainHooks& hooks) {
  check_destinations(options);
  const Data data = read_data(options, hooks);
  const TaggerModel tagger(options.preset.architecture, data.train.tags, options.column,
                           {.device = options.device, .seed = options.seed});
  Trainer trainer(data.train, tagger, options);

  ad::Checkpoint checkpoint(options.checkpoint_path(),
                            {.settings = run_settings(options, tagger, data.train, data.dev)});
  std::string kernels = kernels_of(options.device);
  checkpoint.track("kernels", kernels);
  trainer.track_in(checkpoint);
  if (options.resume) {
    checkpoint.restore();
    warn_of_other_kernels(kernels, options.device, hooks);
  } else {
    keep_unfinished_checkpoint(options, hooks);
  }
  check_room(options, tagger, hooks);

  hooks.on_start(trainer.done());
  while (trainer.done().epochs < options.preset.epochs) {
    std::optional<EpochReport> report = trainer.run_epoch(hooks.should_stop);
    if (!report) {
      checkpoint.save();
      return false;
    }
    if (data.dev) {
      const auto averaged = trainer.use_averages();
      report->dev = evaluate(tagger, *data.dev);
    }
    save_after_epoch(checkpoint, report->epoch == options.preset.epochs, hooks);
    hooks.on_epoch(*report);
  }
  const auto averaged = trainer.use_averages();
  tagger.save(options.model_path, "averaged");
  return true;
}

}  // namespace tagger
