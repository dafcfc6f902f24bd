#pragma once

// Joining an MPI job. Needs the library autodiff::mpi.

#include "autodiff/distributed.hpp"

namespace autodiff {

/// The processes that `mpirun` or a scheduler started together; without either, this one alone. All
/// of them must call it, on their main thread. It starts MPI, and ends it at exit, unless the
/// program has started MPI itself. Its messages never mix with the program's own.
World join_mpi(const WorldOptions& options = {});

}  // namespace autodiff
