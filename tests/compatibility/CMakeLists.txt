# Users' programs, which may never be edited to follow a change of the API: see README.md.

foreach(name sentence_pairs encoder_decoder curve_fit)
  autodiff_add_program(compatibility-${name} SOURCES ${name}.cpp)
  add_test(NAME compatibility-${name} COMMAND compatibility-${name})
  list(APPEND targets compatibility-${name})
endforeach()

add_library(compatibility-declarations OBJECT declarations.cpp)
autodiff_configure_target(compatibility-declarations)
target_link_libraries(compatibility-declarations PRIVATE autodiff::autodiff)

# -Wextra has this warning, so options that a program leaves out must not raise it.
foreach(target IN LISTS targets ITEMS compatibility-declarations)
  target_compile_options(${target} PRIVATE -Wmissing-field-initializers)
endforeach()
