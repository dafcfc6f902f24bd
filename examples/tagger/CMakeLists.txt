find_package(ICU REQUIRED COMPONENTS uc)
find_package(CLI11 REQUIRED)
find_library(AUTODIFF_CSV_LIBRARY csv REQUIRED)
find_path(AUTODIFF_CSV_INCLUDE_DIR csv.h REQUIRED)
mark_as_advanced(AUTODIFF_CSV_LIBRARY AUTODIFF_CSV_INCLUDE_DIR)

set(program_sources cli/main.cpp cli/command_line.cpp cli/ranks.cpp cli/train_command.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${program_sources})

# All of the tagger but its command line. Its users see only <autodiff/tagger.hpp>.
add_library(autodiff_tagger ${sources})
add_library(autodiff::tagger ALIAS autodiff_tagger)
autodiff_configure_library(autodiff_tagger)
target_include_directories(autodiff_tagger
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(autodiff_tagger PUBLIC autodiff::autodiff
  PRIVATE fmt::fmt ICU::uc ZLIB::ZLIB $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Nothing in <autodiff/tagger.hpp> reads tables, so its users need not link libcsv.
target_link_libraries(autodiff_tagger PRIVATE $<BUILD_INTERFACE:${AUTODIFF_CSV_LIBRARY}>)
target_include_directories(autodiff_tagger SYSTEM PRIVATE ${AUTODIFF_CSV_INCLUDE_DIR})

# The same with all its headers, as "tagger/FOLDER/NAME.hpp", for the program, tests and benchmarks.
add_library(autodiff_tagger_internals INTERFACE)
target_include_directories(autodiff_tagger_internals INTERFACE include ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(autodiff_tagger_internals INTERFACE autodiff_tagger fmt::fmt)

autodiff_add_program(autodiff-tagger
  SOURCES ${program_sources} LIBRARIES autodiff_tagger_internals CLI11::CLI11)
if(TARGET autodiff_mpi)
  target_link_libraries(autodiff-tagger PRIVATE autodiff::mpi)
  set_source_files_properties(cli/ranks.cpp PROPERTIES COMPILE_DEFINITIONS AUTODIFF_WITH_MPI)
endif()

if(AUTODIFF_BUILD_TESTS)
  add_test(NAME tagger-command-line WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/command_line.sh $<TARGET_FILE:autodiff-tagger>)
  add_test(NAME tagger-input-files WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/input_files.sh $<TARGET_FILE:autodiff-tagger>)
  foreach(part interface checkpoints)
    add_test(NAME tagger-released-${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND bash tests/tagger/released_${part}.sh $<TARGET_FILE:autodiff-tagger>)
  endforeach()
  if(NOT AUTODIFF_SANITIZE)
    add_test(NAME tagger-kills WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND bash tests/tagger/kill_test.sh $<TARGET_FILE:autodiff-tagger> 8)
  endif()
endif()
