# Keeps the sanitizers' builds quick. They are not optimised, as that would take longer to compile
# than it saves in the tests.

# Except for these, which do nearly all the arithmetic of training.
if(AUTODIFF_SANITIZE MATCHES "address")
  foreach(kernel tiles winners_input winners_weights)
    set_source_files_properties(${PROJECT_SOURCE_DIR}/src/cpu/${kernel}.cpp
      TARGET_DIRECTORY autodiff PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endif()

# The other builds precompile nothing, and so notice a missing #include.
set(common_headers
  <algorithm> <array> <atomic> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric>
  <optional> <span> <sstream> <string> <unordered_map> <vector> <fmt/core.h>)
foreach(library autodiff autodiff_text autodiff_pretrained autodiff_tagger)
  if(TARGET ${library})
    target_precompile_headers(${library} PRIVATE ${common_headers})
  endif()
endforeach()

# test-threads is the program that every sanitizer builds. test-engine's OpenMP rules it out.
target_precompile_headers(test-threads PRIVATE
  ${common_headers} <autodiff/autodiff.hpp> <support/catch.hpp>)
get_property(test_programs GLOBAL PROPERTY autodiff_test_programs)
list(REMOVE_ITEM test_programs test-threads test-engine)
foreach(program IN LISTS test_programs)
  target_precompile_headers(${program} REUSE_FROM test-threads)
endforeach()
