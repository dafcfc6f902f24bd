# test-cuda runs on the simulated device, or on a GPU with AUTODIFF_DEVICE=cuda.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET autodiff_tagger)
  list(FILTER sources EXCLUDE REGEX "/taggers\\.cpp$")
endif()
autodiff_add_program(test-cuda SOURCES ${sources} LIBRARIES
  autodiff_test_support autodiff_simulator autodiff_cuda_settings
  $<TARGET_NAME_IF_EXISTS:autodiff_tagger_internals>)
add_test(NAME cuda COMMAND test-cuda WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# test-simulator plants faults in the simulated device, and reads its counters.
file(GLOB sources CONFIGURE_DEPENDS simulated/*.cpp)
autodiff_add_program(test-simulator SOURCES ${sources} LIBRARIES
  autodiff_test_support autodiff_simulator autodiff_simulated_code)
add_test(NAME simulator COMMAND test-simulator)

add_test(NAME cuda-architectures WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND bash tests/scripts/cuda_architectures.sh ${CMAKE_CUDA_COMPILER})

if(TARGET autodiff-tagger)
  add_test(NAME cuda-build
    COMMAND bash ${PROJECT_SOURCE_DIR}/tests/scripts/cuda_build.sh $<TARGET_FILE:autodiff-tagger>)
endif()
