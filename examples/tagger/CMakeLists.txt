find_package(ICU REQUIRED COMPONENTS uc)
find_package(CLI11 REQUIRED)

set(program_sources cli/main.cpp cli/command_line.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${program_sources})

# All of the tagger but its command line. Its headers are included as "tagger/FOLDER/NAME.hpp".
add_library(autodiff_tagger STATIC ${sources})
add_library(autodiff::tagger ALIAS autodiff_tagger)
autodiff_configure_library(autodiff_tagger)
target_include_directories(autodiff_tagger PUBLIC include ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(autodiff_tagger PUBLIC autodiff::autodiff fmt::fmt
                      PRIVATE ICU::uc ZLIB::ZLIB nlohmann_json::nlohmann_json)

autodiff_add_program(autodiff-tagger SOURCES ${program_sources} LIBRARIES autodiff_tagger CLI11::CLI11)

if(AUTODIFF_BUILD_TESTS)
  add_test(NAME tagger-command-line WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/tagger/command_line.sh $<TARGET_FILE:autodiff-tagger>)
  if(NOT AUTODIFF_SANITIZE)
    add_test(NAME tagger-kills WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND bash tests/tagger/kill_test.sh $<TARGET_FILE:autodiff-tagger> 8)
  endif()
endif()
