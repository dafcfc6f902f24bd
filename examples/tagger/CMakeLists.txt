find_package(CLI11 REQUIRED)

# The parts of the program that test-tagger also links. They are not installed.
set(tested_sources cli/command_line.cpp cli/config_file.cpp
    report/scorecard_report.cpp report/text_table.cpp)
add_library(autodiff_tagger_cli STATIC ${tested_sources})
autodiff_configure_target(autodiff_tagger_cli)
target_include_directories(autodiff_tagger_cli PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(autodiff_tagger_cli PUBLIC autodiff_tagger_internals PRIVATE CLI11::CLI11)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${tested_sources})
autodiff_add_program(autodiff-tagger SOURCES ${sources} LIBRARIES autodiff_tagger_cli)
if(TARGET autodiff_mpi)
  target_link_libraries(autodiff-tagger PRIVATE autodiff::mpi)
  set_source_files_properties(cli/train_command.cpp PROPERTIES COMPILE_DEFINITIONS AUTODIFF_WITH_MPI)
endif()

if(AUTODIFF_BUILD_TESTS)
  add_test(NAME tagger-command-line WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/command_line.sh $<TARGET_FILE:autodiff-tagger>)
  add_test(NAME tagger-input-files WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/input_files.sh $<TARGET_FILE:autodiff-tagger>)
  add_test(NAME tagger-raw-text WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/raw_text.sh $<TARGET_FILE:autodiff-tagger>)
  add_test(NAME tagger-pretrained WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/pretrained.sh $<TARGET_FILE:autodiff-tagger>)
  foreach(part interface checkpoints format_2)
    add_test(NAME tagger-released-${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND bash tests/tagger/released_${part}.sh $<TARGET_FILE:autodiff-tagger>)
  endforeach()
  if(NOT AUTODIFF_SANITIZE)
    add_test(NAME tagger-limits WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND bash tests/tagger/limits.sh $<TARGET_FILE:autodiff-tagger>)
    add_test(NAME tagger-kills WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND bash tests/tagger/kill_test.sh $<TARGET_FILE:autodiff-tagger> 8)
  endif()
endif()
