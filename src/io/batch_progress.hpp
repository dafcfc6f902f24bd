#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "autodiff/core/dtype.hpp"

namespace autodiff::detail {

/// What a checkpoint tracks, as far as it tells its batches what a loop has done.
struct TrackedRun {
  bool has_optimizer = false;
  std::vector<const Index*> counts;
};

/// How far the loops over some batches have come. A run that is restored and the run that saved it
/// must take the same batch next, so both ask `resume_point`.
class BatchProgress {
 public:
  struct Position {
    Index pass = 0;
    Index batch = 0;
    friend bool operator==(Position, Position) = default;
  };

  /// While `run` lives, a pass that was interrupted is continued by the next loop.
  void kept_by(const std::shared_ptr<const TrackedRun>& run);

  /// The first batch that is not done.
  [[nodiscard]] Position resume_point() const;
  void seek(Position position);

  /// Returns where a new loop starts.
  Position start_loop();

  /// A loop has come to a batch; has handed it out; has run to its end; has been left.
  void arrive(Position position);
  void take(Position position);
  void finish() { loop_.reset(); }
  void leave(Index pass, bool by_exception);

 private:
  struct Loop {
    Position at;
    std::optional<Index> steps_before;  // `step_calls` when the batch was handed out

    // Once it has been left before its end:
    bool left = false;
    bool batch_is_done = false;
    std::vector<Index> counts;
  };

  [[nodiscard]] bool has_stepped() const;
  [[nodiscard]] bool batch_is_done(bool failed) const;

  std::weak_ptr<const TrackedRun> run_;
  Position next_;  // where the next loop starts, unless it continues `loop_`
  std::optional<Loop> loop_;
  std::optional<bool> last_batch_stepped_;
  std::optional<Position> retried_;
};

}  // namespace autodiff::detail
