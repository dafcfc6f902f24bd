#include "tagger/training/best_epoch.hpp"

namespace tagger {

BestEpoch::BestEpoch(const std::vector<autodiff::Parameter>& network, bool keeps_weights) {
  for (const autodiff::Parameter& parameter : network) {
    if (keeps_weights && !parameter.frozen()) parameters_.push_back(parameter);
  }
  weights_.resize(parameters_.size());
}

void BestEpoch::track_in(autodiff::Checkpoint& checkpoint) {
  checkpoint.track("best-epoch", epoch_);
  checkpoint.track("best-score", score_);
  checkpoint.track("last-gain", last_gain_);
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    checkpoint.track("best-weights-" + std::to_string(i), weights_[i]);
  }
}

bool BestEpoch::offer(Index epoch, double score) {
  if (score < score_) return false;
  if (score > score_ || score == 0) last_gain_ = epoch;
  epoch_ = epoch;
  score_ = score;
  for (std::size_t i = 0; i < weights_.size(); ++i) weights_[i] = parameters_[i].value().clone();
  return true;
}

bool BestEpoch::restore() const {
  if (weights_.empty() || epoch_ == 0) return false;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    parameters_[i].assign(weights_[i].to(parameters_[i].value().device()));
  }
  return true;
}

}  // namespace tagger
