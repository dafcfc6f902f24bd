# Pretrained encoders and their tokenizers, behind <autodiff/pretrained.hpp>.
find_package(ICU REQUIRED COMPONENTS uc i18n)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(autodiff_pretrained ${sources})
add_library(autodiff::pretrained ALIAS autodiff_pretrained)
autodiff_configure_library(autodiff_pretrained)
target_link_libraries(autodiff_pretrained PUBLIC autodiff::autodiff
  PRIVATE autodiff_text fmt::fmt ICU::i18n ICU::uc
  "$<BUILD_INTERFACE:autodiff_internals;nlohmann_json::nlohmann_json>")
