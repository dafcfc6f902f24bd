#include "io/batch_progress.hpp"

#include <algorithm>

#include "optim/state.hpp"

namespace autodiff::detail {

void BatchProgress::kept_by(const std::shared_ptr<const TrackedRun>& run) {
  if (run_.expired()) run_ = run;
}

std::vector<Index> BatchProgress::counts() const {
  std::vector<Index> values;
  if (const auto run = run_.lock()) {
    for (const Index* count : run->counts) values.push_back(*count);
  }
  return values;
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
  const std::vector<Index> now = counts();
  const auto [then, changed] = std::ranges::mismatch(loop_->counts, now);
  if (then != loop_->counts.end() && changed != now.end()) return next_;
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
  if (!by_exception) loop_->counts = counts();
}

}  // namespace autodiff::detail
