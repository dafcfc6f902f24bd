#pragma once

// A function's program for one signature, and how a call of it meets the caller's tape.

#include <any>
#include <mutex>
#include <thread>

#include "autodiff/detail/compiled.hpp"
#include "compile/program.hpp"
#include "core/watch.hpp"

namespace autodiff::compiler {

struct Replay {
  struct Result {
    Layout layout;
    bool is_on_tape;
    bool tracked;
  };

  /// Runs the program, and records it on the arguments' tape as one op. Throws Diverged.
  static void run(const std::shared_ptr<const Replay>& replay, detail::FlatCall& call,
                  std::span<const Var> arguments, detail::TapeState& home);

  /// Phase 1 goes back from all tracked results. If there are several, each has a phase of its own
  /// as well, so that one that is not used cannot spoil the gradients with NaN.
  static constexpr int most_tracked = 8;

  Program program;
  Watch watch;
  std::any form;
  std::vector<Result> results;
  int tracked_results = 0;
  bool uses_parameters = false;

  /// The captured streams that it draws from. They may be `thread_local`, so with any, it serves
  /// only the thread that traced it.
  std::vector<Rng*> streams;
  std::thread::id thread = std::this_thread::get_id();

  /// A backward phase's outputs are the gradients of the arguments, and then of these.
  std::vector<Parameter> parameters;

  mutable std::mutex mutex;
  mutable std::vector<std::unique_ptr<Frame>> idle_frames;
};

struct Attempt {
  std::shared_ptr<const Replay> replay;  // null if the function cannot be replayed,
  std::string reason;                    // because it does this
  bool waits_to_be_alone = false;        // and only until `tracks_parameters_alone`
  bool delivered = false;                // the call's results
};

/// Traces a call. The arguments are on `home`, or on no tape.
Attempt trace_call(detail::FlatCall& call, std::span<const Var> arguments, detail::TapeState& home);

/// Runs the plain function.
void plain_call(detail::FlatCall& call, std::span<const Var> arguments);

/// The parameter that a recording tape tracks as this Var, or null.
const detail::ParameterState* parameter_of(const Var& x);

/// Whether a parameter's gradient can only go to this tape.
bool tracks_parameters_alone(const detail::TapeState& home);

/// This thread's tape for arguments that are on none.
detail::TapeState& stand_in_tape();

}  // namespace autodiff::compiler
