# Looks for the CUDA Toolkit and the headers of cuDNN and NCCL, and sets autodiff_with_cuda.

set(autodiff_with_cuda FALSE)
if(NOT AUTODIFF_CUDA)
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
    enable_language(CUDA)
  else()
    enable_language(CUDA)
    set(AUTODIFF_UNCHOSEN_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "")
  endif()
  # The cache keeps nvcc's default, for a parent project's kernels. It is spelt the long way, so that
  # it differs from a user's later choice of the same number.
  if(AUTODIFF_UNCHOSEN_ARCHITECTURES MATCHES "^[0-9]+$")
    set(long_way ${CMAKE_MATCH_0}-virtual ${CMAKE_MATCH_0}-real)
    if("$CACHE{CMAKE_CUDA_ARCHITECTURES}" STREQUAL "${CMAKE_MATCH_0}")
      set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "${long_way}")
    endif()
    set(AUTODIFF_UNCHOSEN_ARCHITECTURES "${long_way}" CACHE INTERNAL "")
  endif()
  if("${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "${AUTODIFF_UNCHOSEN_ARCHITECTURES}")
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)  # machine code for each, and PTX for later GPUs
  endif()
  autodiff_optimise_by_default(CUDA)
  find_package(CUDAToolkit 12 QUIET)  # the first with C++20 and cuBLAS's 64-bit sizes
endif()

if(CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
  set(autodiff_with_cuda TRUE)
  # Only cuDNN 9 has the first header. The libraries themselves are opened at run time.
  find_path(AUTODIFF_CUDNN_INCLUDE_DIR cudnn_graph.h
    HINTS ${CUDNN_ROOT} ENV CUDNN_ROOT ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include)
  find_path(AUTODIFF_NCCL_INCLUDE_DIR nccl.h
    HINTS ${NCCL_ROOT} ENV NCCL_ROOT ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES include)
  message(STATUS "autodiff: CUDA ${CUDAToolkit_VERSION}; cuDNN 9: ${AUTODIFF_CUDNN_INCLUDE_DIR}; "
                 "NCCL: ${AUTODIFF_NCCL_INCLUDE_DIR}")
elseif(AUTODIFF_CUDA STREQUAL "AUTO")
  message(STATUS "autodiff: no CUDA Toolkit 12 or later, so tensors stay on the host")
else()
  message(FATAL_ERROR "AUTODIFF_CUDA is on, but no CUDA Toolkit 12 or later was found. "
                      "Put nvcc on the PATH, or set CMAKE_CUDA_COMPILER.")
endif()
