# What the backend's sources need, both here and on the tests' simulated device.
add_library(autodiff_cuda_settings INTERFACE)
target_include_directories(autodiff_cuda_settings INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(autodiff_cuda_settings INTERFACE autodiff_internals CUDA::toolkit)
target_compile_definitions(autodiff_cuda_settings INTERFACE
  AUTODIFF_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
if(AUTODIFF_CUDNN_INCLUDE_DIR)
  target_include_directories(autodiff_cuda_settings SYSTEM INTERFACE ${AUTODIFF_CUDNN_INCLUDE_DIR})
  target_compile_definitions(autodiff_cuda_settings INTERFACE AUTODIFF_WITH_CUDNN)
endif()
if(AUTODIFF_NCCL_INCLUDE_DIR)
  target_include_directories(autodiff_cuda_settings SYSTEM INTERFACE ${AUTODIFF_NCCL_INCLUDE_DIR})
  target_compile_definitions(autodiff_cuda_settings INTERFACE AUTODIFF_WITH_NCCL)
endif()

file(GLOB host_sources CONFIGURE_DEPENDS *.cpp)
add_library(autodiff_cuda_host OBJECT ${host_sources})
autodiff_configure_library(autodiff_cuda_host)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.cu)
add_library(autodiff_cuda_kernels OBJECT ${kernel_sources})
set_target_properties(autodiff_cuda_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
# CMake 3.25 cannot ask nvcc for C++20. The host compiler's warnings on these files come from the
# simulated device's build, which has none of nvcc's generated code in the way.
target_compile_options(autodiff_cuda_kernels PRIVATE
  -std=c++20 --extended-lambda --expt-relaxed-constexpr --Werror=cross-execution-space-call
  -Xfatbin=-compress-all -Xptxas=--warn-on-spills
  $<$<BOOL:${AUTODIFF_WERROR}>:--Werror=all-warnings -Xptxas=--warning-as-error>)

foreach(part autodiff_cuda_host autodiff_cuda_kernels)
  target_link_libraries(${part} PRIVATE autodiff_cuda_settings)
  target_sources(autodiff PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()

# The runtime is linked statically, and opens the driver when it is first called.
set_target_properties(autodiff PROPERTIES CUDA_RUNTIME_LIBRARY None)
target_link_libraries(autodiff PRIVATE
  "$<BUILD_INTERFACE:${CUDA_cudart_static_LIBRARY};rt;pthread;${CMAKE_DL_LIBS}>")
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/core/backend.cpp TARGET_DIRECTORY autodiff
  PROPERTIES COMPILE_DEFINITIONS AUTODIFF_WITH_CUDA)
