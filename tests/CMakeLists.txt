find_package(Catch2 REQUIRED)

add_library(autodiff_test_support INTERFACE)
target_include_directories(autodiff_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(autodiff_test_support INTERFACE
  Catch2::Catch2WithMain autodiff::xtensor autodiff_internals)
# The time goes into the library; optimising the tests themselves would only slow the build.
target_compile_options(autodiff_test_support INTERFACE -O0)

# autodiff_add_tests(folder [libraries...]): one Catch2 program from every source in the folder.
function(autodiff_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  autodiff_add_program(test-${folder} SOURCES ${sources} LIBRARIES autodiff_test_support ${ARGN})
  # Catch2 3 would otherwise take another order each time.
  add_test(NAME ${folder} COMMAND test-${folder} --order decl WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(GLOBAL APPEND PROPERTY autodiff_test_programs test-${folder})
endfunction()

if(autodiff_with_cuda)
  add_subdirectory(simulator)
  add_subdirectory(cuda)
endif()

autodiff_add_tests(suite $<TARGET_NAME_IF_EXISTS:autodiff_simulator>)
# So that it also knows of the ops that no sample calls.
target_link_options(test-suite PRIVATE
  "LINKER:--whole-archive,$<TARGET_FILE:autodiff>,--no-whole-archive")
if(autodiff_with_cuda)
  add_test(NAME suite-simulated COMMAND test-suite WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(suite-simulated PROPERTIES ENVIRONMENT AUTODIFF_DEVICE=simulated)
endif()
if(autodiff_with_cuda AND AUTODIFF_CUDNN_INCLUDE_DIR)
  add_test(NAME suite-simulated-cudnn COMMAND test-suite)
  set_tests_properties(suite-simulated-cudnn PROPERTIES
    ENVIRONMENT "AUTODIFF_DEVICE=simulated;AUTODIFF_CUDNN=1;AUTODIFF_FAMILY=recurrent")
endif()

foreach(folder core tape compile ops layers optim io testing engine threads)
  autodiff_add_tests(${folder})
endforeach()
find_package(OpenMP QUIET)
if(TARGET OpenMP::OpenMP_CXX)
  target_link_libraries(test-engine PRIVATE OpenMP::OpenMP_CXX)
endif()

if(TARGET autodiff_pretrained)
  autodiff_add_tests(pretrained autodiff::pretrained nlohmann_json::nlohmann_json)
endif()
if(TARGET autodiff_tagger)
  autodiff_add_tests(text autodiff_text ZLIB::ZLIB)
  autodiff_add_tests(tagger autodiff_tagger_cli)
  foreach(data validator-files vietnamese-treebank)
    add_test(NAME tagger-${data} COMMAND test-tagger [${data}] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(tagger-${data} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  if(NOT AUTODIFF_SANITIZE)  # `./dev fuzz` builds these itself; here they are kept compiling
    add_library(fuzz_targets OBJECT
      fuzz/targets.cpp fuzz/pretrained_targets.cpp fuzz/spacy_target.cpp fuzz/text_targets.cpp)
    autodiff_configure_target(fuzz_targets)
    target_link_libraries(fuzz_targets PRIVATE autodiff_test_support autodiff_tagger_cli)
  endif()
endif()

add_subdirectory(conformance)
if(TARGET autodiff_mpi)
  add_subdirectory(distributed)
endif()
if(NOT AUTODIFF_SANITIZE)
  add_subdirectory(compatibility)
  add_subdirectory(host)
endif()

add_test(NAME fetch-ewt COMMAND bash tests/scripts/fetch_ewt.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(TARGET autodiff_tagger AND NOT AUTODIFF_SANITIZE)
  add_subdirectory(docs)
endif()
add_test(NAME includes COMMAND bash tests/scripts/includes.sh WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Without a past run to go by, ctest would leave some of the longest tests to the end.
foreach(test suite suite-simulated tagger)
  if(TEST ${test})
    set_tests_properties(${test} PROPERTIES COST 1000)
  endif()
endforeach()

if(AUTODIFF_SANITIZE)
  include(Sanitizers.cmake)
endif()
