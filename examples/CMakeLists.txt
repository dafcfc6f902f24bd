add_subdirectory(tagger)

# Each source here is a program of its own, and a test: it must run and exit with status 0.
file(GLOB examples CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM stem)
  autodiff_add_program(example-${stem} SOURCES ${source} LIBRARIES autodiff::xtensor)
  if(AUTODIFF_BUILD_TESTS)
    add_test(NAME example-${stem} COMMAND example-${stem} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()
target_link_libraries(example-embed_tagger PRIVATE autodiff::tagger)
