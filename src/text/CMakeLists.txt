# Sentences, their readers and writers, and Unicode. It has no public header: the tagger and the tokenizers use it.
find_package(ICU REQUIRED COMPONENTS uc)
find_library(AUTODIFF_CSV_LIBRARY csv REQUIRED)
find_path(AUTODIFF_CSV_INCLUDE_DIR csv.h REQUIRED)
mark_as_advanced(AUTODIFF_CSV_LIBRARY AUTODIFF_CSV_INCLUDE_DIR)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(autodiff_text ${sources})
autodiff_configure_library(autodiff_text)
target_include_directories(autodiff_text SYSTEM PRIVATE ${AUTODIFF_CSV_INCLUDE_DIR})
# Nothing in <autodiff/tagger.hpp> reads tables, so users of the static library need not link libcsv.
target_link_libraries(autodiff_text PUBLIC autodiff::autodiff PRIVATE fmt::fmt ICU::uc ZLIB::ZLIB
  "$<BUILD_INTERFACE:autodiff_internals;nlohmann_json::nlohmann_json;${AUTODIFF_CSV_LIBRARY}>")
