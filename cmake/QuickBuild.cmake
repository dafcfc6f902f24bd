# The quickest build from nothing, for ./dev demo. The code runs as fast, but on this processor only.

# Most of a small file's time goes into the headers that all share, so a folder is compiled as one.
# Its files must therefore not reuse a private name.
function(autodiff_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # At link time, only what the program calls is optimised, and each template once.
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(group STREQUAL "cpu" OR source MATCHES "/instruction_set.cpp$")
      # The kernels, for one instruction set instead of four.
      set(properties COMPILE_OPTIONS "-march=native$<SEMICOLON>-fno-lto" COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
    else()
      set(properties UNITY_GROUP ${group})
    endif()
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES ${properties})
  endforeach()
endfunction()

foreach(target autodiff autodiff_text autodiff_pretrained autodiff_tagger autodiff_tagger_cli autodiff-tagger)
  autodiff_compile_by_folder(${target})
endforeach()
target_link_options(autodiff-tagger PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:-flto=auto -Wno-stringop-overflow>)  # GCC bug 105651, on std::string
