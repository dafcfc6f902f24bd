# The CUDA backend's own sources, compiled as plain C++ against a simulated device. They go into
# another namespace, so that one program can hold both copies. Only tests link this.
find_package(Boost REQUIRED COMPONENTS context)

add_library(autodiff_simulated_code INTERFACE)
target_link_libraries(autodiff_simulated_code INTERFACE autodiff_cuda_settings)
target_compile_definitions(autodiff_simulated_code INTERFACE gpu=simulated_gpu)
target_compile_options(autodiff_simulated_code INTERFACE
  "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/prelude.hpp")

file(GLOB backend CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cuda/*.cpp ${PROJECT_SOURCE_DIR}/src/cuda/*.cu)
list(FILTER backend EXCLUDE REGEX "/algorithms\\.cu$")  # Thrust's kernels need nvcc
set_source_files_properties(${backend} PROPERTIES LANGUAGE CXX)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)

add_library(autodiff_simulator STATIC ${backend} ${sources})
autodiff_configure_target(autodiff_simulator)
target_compile_options(autodiff_simulator PRIVATE -O1 -fno-strict-aliasing)
# nvcc fuses multiplications and additions, which spoils cancellations that are otherwise exact.
include(CheckSourceRuns)
check_source_runs(CXX "int main() { return !__builtin_cpu_supports(\"fma\"); }" AUTODIFF_HOST_HAS_FMA)
if(AUTODIFF_HOST_HAS_FMA)
  target_compile_options(autodiff_simulator PRIVATE -mfma -ffp-contract=fast
    $<$<CXX_COMPILER_ID:GNU>:-fexpensive-optimizations>)
endif()
target_include_directories(autodiff_simulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(autodiff_simulator INTERFACE AUTODIFF_WITH_SIMULATOR)
target_link_libraries(autodiff_simulator
  PUBLIC autodiff::autodiff PRIVATE autodiff_simulated_code Boost::context ${CMAKE_DL_LIBS})
set_source_files_properties(cublas.cpp PROPERTIES COMPILE_OPTIONS -O3)
