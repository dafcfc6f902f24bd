# The library's dependencies. The tagger and the tests find their own.

include(${CMAKE_CURRENT_LIST_DIR}/OpenBlas.cmake)
if(NOT TARGET autodiff::openblas)
  message(FATAL_ERROR "OpenBLAS was not found. Install it, or set AUTODIFF_OPENBLAS_LIBRARY.")
endif()
set(BLA_VENDOR OpenBLAS)  # xtensor-blas looks for a BLAS too
find_package(xtensor REQUIRED)
find_package(xtensor-blas REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# Kernels are built for AVX-512, AVX2, SSE4, NEON and plain C++, whatever else a newer Highway has.
# The other targets would add build time and no speed, and vectors of unknown size (SVE, RVV) cannot
# be members of a class. HWY_NEON*2 is NEON without AES, for which Highway 1.0.3 has no name.
set(autodiff_simd_targets HWY_AVX3 HWY_AVX2 HWY_SSE4 HWY_NEON HWY_NEON*2 HWY_EMU128 HWY_SCALAR)
if(AUTODIFF_SANITIZE STREQUAL "thread")  # every instruction set shares out the work in one way
  list(REMOVE_ITEM autodiff_simd_targets HWY_AVX3 HWY_AVX2 HWY_SSE4)
elseif(AUTODIFF_SANITIZE AND EXISTS /proc/cpuinfo)  # a sanitizer checks only the code that runs
  file(STRINGS /proc/cpuinfo autodiff_has_avx512 REGEX "avx512f" LIMIT_COUNT 1)
  if(NOT autodiff_has_avx512)
    list(REMOVE_ITEM autodiff_simd_targets HWY_AVX3)
  endif()
endif()
list(JOIN autodiff_simd_targets "|" autodiff_simd_targets)
