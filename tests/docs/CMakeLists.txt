# Checks the README and docs/: their C++ compiles, their programs print what they show, and their
# links lead somewhere. docs/contributing.md has the rules for a page.
include(extract.cmake)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
file(GLOB contexts CONFIGURE_DEPENDS context/*.hpp)  # so that a new one is noticed
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
extract_code(${CMAKE_CURRENT_BINARY_DIR} programs ${pages})

# Leaving a target out of the compile commands keeps clang-tidy off its generated source.
function(configure_docs_target target)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE autodiff::xtensor autodiff::pretrained autodiff::tagger)
endfunction()

# Compiled but never linked, as the contexts only declare their names.
add_library(docs-fragments OBJECT ${CMAKE_CURRENT_BINARY_DIR}/fragments.cpp)
autodiff_configure_target(docs-fragments)
configure_docs_target(docs-fragments)
target_compile_options(docs-fragments PRIVATE
  -Wno-shadow -Wno-unused-variable -Wno-unused-but-set-variable)

foreach(program IN LISTS programs)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${program})
  autodiff_add_program(docs-${program} SOURCES ${stem}.cpp)
  configure_docs_target(docs-${program})
  add_test(NAME docs-${program} COMMAND ${CMAKE_COMMAND}
    -DPROGRAM=$<TARGET_FILE:docs-${program}> -DEXPECTED=${stem}.txt -DFOLDER=${stem}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/run_program.cmake)
endforeach()

add_test(NAME docs-links COMMAND ${CMAKE_COMMAND}
  "-DPAGES=${pages};${PROJECT_SOURCE_DIR}/CHANGELOG.md" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_links.cmake)
add_test(NAME docs-planted-faults COMMAND ${CMAKE_COMMAND}
  -DCOMPILER=${CMAKE_CXX_COMPILER} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/faults
  -P ${CMAKE_CURRENT_SOURCE_DIR}/faults/check.cmake)
