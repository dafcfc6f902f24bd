find_package(CLI11 REQUIRED)

# It sees the library's public headers only.
file(GLOB sources CONFIGURE_DEPENDS runner/*.cpp)
add_library(autodiff_conformance STATIC ${sources})
autodiff_configure_target(autodiff_conformance)
target_link_libraries(autodiff_conformance
  PUBLIC autodiff::autodiff PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
# The time goes into the library; optimising the runner would only slow the build.
target_compile_options(autodiff_conformance PUBLIC -O0)

autodiff_add_program(autodiff-conformance
  SOURCES main.cpp LIBRARIES autodiff_conformance CLI11::CLI11
  $<TARGET_NAME_IF_EXISTS:autodiff_simulator>)
target_include_directories(autodiff-conformance PRIVATE ${PROJECT_SOURCE_DIR}/tests)
autodiff_add_program(test-conformance-runner SOURCES self_test.cpp LIBRARIES autodiff_conformance)

set(cases ${CMAKE_CURRENT_SOURCE_DIR}/cases)
set(spoilt ${CMAKE_CURRENT_BINARY_DIR}/spoilt)
add_test(NAME conformance COMMAND autodiff-conformance --instruction-set all ${cases})
if(TARGET autodiff_simulator)
  add_test(NAME conformance-simulated COMMAND autodiff-conformance --device simulated ${cases})
  add_test(NAME conformance-simulated-one-block
    COMMAND autodiff-conformance --device simulated:1 ${cases})
  if(AUTODIFF_CUDNN_INCLUDE_DIR)
    add_test(NAME conformance-simulated-cudnn
      COMMAND autodiff-conformance --device simulated --cudnn ${cases})
  endif()
endif()
add_test(NAME conformance-runner COMMAND test-conformance-runner ${cases} ${spoilt})

# The exit status for a failed case (the test above leaves one), no cases, and no folder.
add_test(NAME conformance-failed-case COMMAND autodiff-conformance ${spoilt})
add_test(NAME conformance-no-cases COMMAND autodiff-conformance ${CMAKE_CURRENT_SOURCE_DIR}/runner)
add_test(NAME conformance-no-folder COMMAND autodiff-conformance ${spoilt}/missing)
set_tests_properties(conformance-failed-case conformance-no-cases conformance-no-folder
  PROPERTIES WILL_FAIL TRUE)
set_tests_properties(conformance-runner PROPERTIES FIXTURES_SETUP spoilt_cases)
set_tests_properties(conformance-failed-case PROPERTIES FIXTURES_REQUIRED spoilt_cases)
