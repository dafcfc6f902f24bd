# The tagger without its command line. Its users see only <autodiff/tagger.hpp>.
find_package(ICU REQUIRED COMPONENTS uc)
# Only headers. Its CMake package has changed its name between versions.
find_path(AUTODIFF_MSGPACK_INCLUDE_DIR msgpack.hpp REQUIRED)
mark_as_advanced(AUTODIFF_MSGPACK_INCLUDE_DIR)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(autodiff_tagger ${sources})
add_library(autodiff::tagger ALIAS autodiff_tagger)
autodiff_configure_library(autodiff_tagger)
target_include_directories(autodiff_tagger SYSTEM PRIVATE ${AUTODIFF_MSGPACK_INCLUDE_DIR})
target_link_libraries(autodiff_tagger PUBLIC autodiff::autodiff
  PRIVATE autodiff_pretrained autodiff_text fmt::fmt ICU::uc ZLIB::ZLIB
  "$<BUILD_INTERFACE:autodiff_internals;nlohmann_json::nlohmann_json>")

# The same with the headers of src/text, src/pretrained and src/tagger, for the program, tests and benchmarks.
add_library(autodiff_tagger_internals INTERFACE)
target_include_directories(autodiff_tagger_internals SYSTEM INTERFACE ${AUTODIFF_MSGPACK_INCLUDE_DIR})
target_link_libraries(autodiff_tagger_internals INTERFACE autodiff_tagger autodiff_pretrained autodiff_text
  autodiff_internals nlohmann_json::nlohmann_json)
