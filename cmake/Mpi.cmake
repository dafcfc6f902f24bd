# Looks for MPI, and sets autodiff_with_mpi.

set(autodiff_with_mpi FALSE)
if(NOT AUTODIFF_MPI)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)  # only the C interface is used
find_package(MPI 3 QUIET COMPONENTS CXX)  # the first with collectives that do not block

if(MPI_CXX_FOUND)
  set(autodiff_with_mpi TRUE)
  message(STATUS "autodiff: MPI ${MPI_CXX_VERSION}")
elseif(AUTODIFF_MPI STREQUAL "AUTO")
  message(STATUS "autodiff: no MPI, so training stays in one process")
else()
  message(FATAL_ERROR "AUTODIFF_MPI is on, but no MPI 3 or later was found. "
                      "Put mpicxx on the PATH, or set MPI_HOME.")
endif()
