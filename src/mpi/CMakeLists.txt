# For programs that include <autodiff/mpi.hpp>.
add_library(autodiff_mpi mpi.cpp split_sum.cpp)
add_library(autodiff::mpi ALIAS autodiff_mpi)
autodiff_configure_library(autodiff_mpi)
target_link_libraries(autodiff_mpi
  PUBLIC autodiff PRIVATE $<BUILD_INTERFACE:autodiff_internals> fmt::fmt MPI::MPI_CXX)
