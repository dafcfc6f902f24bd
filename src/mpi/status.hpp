#pragma once

#include <mpi.h>

#include <array>
#include <string_view>

#include "autodiff/distributed/world.hpp"
#include "core/fail.hpp"

namespace autodiff::mpi {

/// Throws WorldError, naming the call, unless it succeeded.
inline void check(int status, std::string_view call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  fail<WorldError>("{} failed: {}", call, text.data());
}

}  // namespace autodiff::mpi
