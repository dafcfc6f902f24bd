cmake_minimum_required(VERSION 3.23)
include(cmake/Version.cmake)
project(autodiff VERSION ${autodiff_version} LANGUAGES CXX
        DESCRIPTION "Derivatives of any order for C++, with sequence models on top")

option(AUTODIFF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(AUTODIFF_BUILD_TAGGER "Build the tagger's library and program" ${PROJECT_IS_TOP_LEVEL})
option(AUTODIFF_BUILD_PRETRAINED "Build autodiff::pretrained even without the tagger" OFF)
option(AUTODIFF_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(AUTODIFF_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(AUTODIFF_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(AUTODIFF_QUICK_BUILD "Compile each folder as one file, and for this processor only" OFF)
option(AUTODIFF_WERROR "Treat compiler warnings as errors" OFF)
set(AUTODIFF_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO if nvcc is found")
set(AUTODIFF_MPI AUTO CACHE STRING "Build autodiff::mpi: ON, OFF, or AUTO if MPI is found")
set(AUTODIFF_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Mpi.cmake)

file(GLOB_RECURSE autodiff_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER autodiff_sources EXCLUDE REGEX "/src/(cuda|mpi)/[^/]*$")
file(GLOB_RECURSE optional_sources src/text/*.cpp src/pretrained/*.cpp src/tagger/*.cpp)
list(REMOVE_ITEM autodiff_sources ${optional_sources})
add_library(autodiff ${autodiff_sources})
add_library(autodiff::autodiff ALIAS autodiff)
autodiff_configure_library(autodiff)
target_compile_features(autodiff PUBLIC cxx_std_20)
target_include_directories(autodiff PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Those in quotes are only headers, which a user of the installed library does not need.
target_link_libraries(autodiff PRIVATE
  "$<BUILD_INTERFACE:autodiff_internals;xtensor;xtensor-blas;nlohmann_json::nlohmann_json>"
  autodiff::openblas fmt::fmt hwy::hwy TBB::tbb ZLIB::ZLIB)
target_compile_definitions(autodiff PRIVATE "HWY_DISABLED_TARGETS=(~(${autodiff_simd_targets}))")
target_compile_definitions(autodiff PRIVATE
  AUTODIFF_LIBRARY $<$<BOOL:${AUTODIFF_BUILD_TESTS}>:AUTODIFF_LIST_OPS>)
# Or Clang computes what a kernel masks out, and valid input raises floating-point flags.
target_compile_options(autodiff PRIVATE $<$<CXX_COMPILER_ID:Clang>:-ffp-exception-behavior=maytrap>)
# One seed must give the same weights whether or not the processor fuses multiply and add.
set_source_files_properties(src/core/random.cpp src/ops/sampling.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
# Fused steps round as the separate ops do: a * b - c must be 0 where c is a * b.
set_source_files_properties(src/cpu/steps.cpp PROPERTIES COMPILE_FLAGS -ffp-contract=off)
# These have no loops over elements, and -O3 would only make them larger.
file(GLOB bookkeeping_sources src/compile/*.cpp src/distributed/*.cpp src/io/*.cpp src/layers/*.cpp
  src/optim/*.cpp src/testing/*.cpp src/transforms/*.cpp)
if(NOT AUTODIFF_QUICK_BUILD)
  set_source_files_properties(${bookkeeping_sources}
    PROPERTIES COMPILE_OPTIONS $<$<OR:$<CONFIG:Release>,$<CONFIG:>>:-O2>)
endif()

# The headers under src/, for the library and its tests.
add_library(autodiff_internals INTERFACE)
target_include_directories(autodiff_internals INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(autodiff_internals INTERFACE fmt::fmt)

if(autodiff_with_cuda)
  add_subdirectory(src/cuda)
endif()
if(autodiff_with_mpi)
  add_subdirectory(src/mpi)
endif()

# For programs that include <autodiff/xtensor.hpp>.
add_library(autodiff_xtensor INTERFACE)
add_library(autodiff::xtensor ALIAS autodiff_xtensor)
target_link_libraries(autodiff_xtensor INTERFACE autodiff xtensor)

if(AUTODIFF_BUILD_TESTS)
  enable_testing()  # before the examples, which are tests too
endif()
if(AUTODIFF_BUILD_PRETRAINED OR AUTODIFF_BUILD_TAGGER)
  add_subdirectory(src/text)
  add_subdirectory(src/pretrained)
endif()
if(AUTODIFF_BUILD_TAGGER)
  add_subdirectory(src/tagger)
  add_subdirectory(examples/tagger)
endif()
if(AUTODIFF_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(AUTODIFF_BUILD_BENCHMARKS AND AUTODIFF_BUILD_TAGGER)
  add_subdirectory(bench)
endif()
if(AUTODIFF_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(AUTODIFF_QUICK_BUILD AND AUTODIFF_BUILD_TAGGER)
  include(cmake/QuickBuild.cmake)
endif()
if(AUTODIFF_INSTALL)
  include(cmake/Install.cmake)
  include(cmake/PkgConfig.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()
