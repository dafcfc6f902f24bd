# Users' programs, which may never be edited to follow a change of the API: see README.md.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  autodiff_add_program(compatibility-${stem} SOURCES ${source})
  # -Wextra has this warning, so options that a program leaves out must not raise it.
  target_compile_options(compatibility-${stem} PRIVATE -Wmissing-field-initializers)
  add_test(NAME compatibility-${stem} COMMAND compatibility-${stem})
endforeach()
