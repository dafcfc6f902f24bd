# Compiler settings shared by every target of this project.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  find_program(CCACHE_PROGRAM ccache)
  if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
        ${CCACHE_PROGRAM})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  endif()
endif()

# A parent project may have no build type, but unoptimised kernels are of no use to anyone. This
# reaches our targets only.
macro(autodiff_optimise_by_default language)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(PREPEND CMAKE_${language}_FLAGS "${CMAKE_${language}_FLAGS_RELEASE} ")
  endif()
endmacro()
autodiff_optimise_by_default(CXX)

function(autodiff_configure_target target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  # Sizes are signed throughout, so indexing a standard container converts the sign on purpose.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wold-style-cast
    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
    -Wno-missing-field-initializers  # options structs are meant to be filled in part
    $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi -Wno-restrict>  # GCC bug 105651, on std::string
    $<$<BOOL:${AUTODIFF_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 20)
    target_compile_options(${target} PRIVATE
      --warning-suppression-mappings=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/clang-warnings.txt)
  endif()
  if(AUTODIFF_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${AUTODIFF_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS
      # fmt's pragmas leave __OPTIMIZE__ defined in GCC 12, which breaks AVX-512's intrinsics at -O0.
      "-DFMT_GCC_PRAGMA(x)=")
    target_link_options(${target} PUBLIC -fsanitize=${AUTODIFF_SANITIZE})
  endif()
endfunction()

# Static or shared, a library has the same machine code, and may go into a user's shared library.
# Minor versions keep the API but not the ABI, so each has a name of its own for the loader.
function(autodiff_configure_library target)
  autodiff_configure_target(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL ""
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
endfunction()

# autodiff_add_program(name SOURCES ... [LIBRARIES ...]): a program in bin/ that uses the library.
function(autodiff_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  autodiff_configure_target(${name})
  target_link_libraries(${name} PRIVATE autodiff::autodiff ${arg_LIBRARIES})
endfunction()
