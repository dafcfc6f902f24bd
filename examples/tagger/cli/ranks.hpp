#pragma once

#include "autodiff/distributed/world.hpp"

namespace tagger {

/// The ranks of a run with --distributed. Throws UsageError in a build without MPI.
autodiff::World join_ranks(bool share_cores);

/// Whether an MPI launcher started this process as one of several.
bool was_launched_with_others();

}  // namespace tagger
