#include "io/batch_progress.hpp"

#include <algorithm>

#include "optim/state.hpp"

namespace autodiff::detail {

void BatchProgress::kept_by(const std::shared_ptr<const TrackedRun>& run) {
  if (run_.expired()) run_ = run;
}

bool BatchProgress::has_stepped() const { return loop_->steps_before != step_calls(); }

// In a loop that steps on each batch, one without its step is still to do.
bool BatchProgress::batch_is_done(bool failed) const {
  if (!loop_->steps_before) return false;
  const auto run = run_.lock();
  const bool awaits_step = failed || last_batch_stepped_.value_or(run && run->has_optimizer);
  return has_stepped() || !awaits_step;
}

BatchProgress::Position BatchProgress::resume_point() const {
  if (!loop_) return next_;
  // A program that has counted an epoch since it left the loop is through with that pass.
  if (const auto run = run_.lock()) {
    for (std::size_t i = 0; i < std::min(loop_->counts.size(), run->counts.size()); ++i) {
      if (loop_->counts[i] != *run->counts[i]) return next_;
    }
  }
  const bool done = loop_->left ? loop_->batch_is_done : batch_is_done(false);
  return {loop_->at.pass, loop_->at.batch + (done ? 1 : 0)};
}

void BatchProgress::seek(Position position) {
  next_ = position;
  loop_.reset();
  retried_.reset();
}

BatchProgress::Position BatchProgress::start_loop() {
  Position start = next_;
  if (loop_ && loop_->left && !run_.expired()) {
    start = resume_point();
    // A batch that fails every time must not hold the loops for ever.
    if (start == loop_->at && std::exchange(retried_, start) == start) ++start.batch;
  }
  next_ = {start.pass + 1, 0};
  loop_.reset();
  return start;
}

void BatchProgress::arrive(Position position) {
  if (loop_ && loop_->steps_before) last_batch_stepped_ = has_stepped();
  loop_ = Loop{.at = position};
}

void BatchProgress::take(Position position) {
  if (loop_ && loop_->at == position && !loop_->steps_before) loop_->steps_before = step_calls();
}

void BatchProgress::leave(Index pass, bool by_exception) {
  if (!loop_ || loop_->at.pass != pass || loop_->left) return;
  loop_->batch_is_done = batch_is_done(by_exception);
  loop_->left = true;
  if (const auto run = run_.lock(); run && !by_exception) {
    for (const Index* count : run->counts) loop_->counts.push_back(*count);
  }
}

}  // namespace autodiff::detail
