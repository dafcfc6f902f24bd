#include "cli/ranks.hpp"

#include <cstdlib>

#include "autodiff/mpi.hpp"
#include "cli/commands.hpp"
#include "cli/stop_signals.hpp"

namespace tagger {

autodiff::World join_ranks([[maybe_unused]] bool share_cores) {
#ifdef AUTODIFF_WITH_MPI
  return autodiff::join_mpi({.give_up = stop_requested, .share_cores = share_cores});
#else
  throw UsageError("--distributed needs MPI, which this program was built without");
#endif
}

bool was_launched_with_others() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const char* size = std::getenv(name);
    if (size != nullptr && std::strtol(size, nullptr, 10) > 1) return true;
  }
  return false;
}

}  // namespace tagger
