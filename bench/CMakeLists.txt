# Each source here is a program of its own. Those in programs/ belong to bench-programs, and those in
# peers/ are not ours.
add_custom_target(benchmarks)
add_dependencies(benchmarks autodiff-tagger)
file(GLOB benchmarks CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM stem)
  autodiff_add_program(bench-${stem} SOURCES ${source} LIBRARIES autodiff_internals)
  add_dependencies(benchmarks bench-${stem})
endforeach()

foreach(stem IN ITEMS derivatives step_profile traffic user_loop)
  target_link_libraries(bench-${stem} PRIVATE autodiff_tagger_internals)
endforeach()
target_link_libraries(bench-encoder PRIVATE autodiff::pretrained)
target_link_libraries(bench-sweep PRIVATE nlohmann_json::nlohmann_json)

file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp)
target_sources(bench-programs PRIVATE ${programs})
