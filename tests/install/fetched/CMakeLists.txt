# A project outside the checkout, which builds autodiff as a part of itself.
cmake_minimum_required(VERSION 3.23)
project(outside LANGUAGES CXX)

# The variables by which one project could change how another is built.
function(list_settings result)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX
       "^(BLA_|BUILD_|CPACK_|CMAKE_(BUILD_TYPE|CXX_(FLAGS|STANDARD$)|.*OUTPUT_DIRECTORY|INSTALL_))")
  list(REMOVE_DUPLICATES names)
  set(settings "")
  foreach(name IN LISTS names)
    string(APPEND settings "${name}=${${name}}\n")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

include(FetchContent)
list_settings(before)
FetchContent_Declare(autodiff GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
FetchContent_MakeAvailable(autodiff)
list_settings(after)
if(NOT after STREQUAL before)
  message(FATAL_ERROR "autodiff changed our settings from\n${before}to\n${after}")
endif()

add_executable(training_loop training_loop.cpp)
target_link_libraries(training_loop PRIVATE autodiff::autodiff)
if(AUTODIFF_BUILD_TAGGER)
  add_executable(use_tagger use_tagger.cpp)
  target_link_libraries(use_tagger PRIVATE autodiff::tagger)
endif()
