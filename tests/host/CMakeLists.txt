# A program that uses OpenBLAS and OpenMP itself, and loads a plugin that holds the library.
add_library(host_plugin MODULE plugin.cpp)
autodiff_configure_target(host_plugin)
target_link_libraries(host_plugin PRIVATE autodiff::autodiff)

add_executable(test-host host.cpp)
autodiff_configure_target(test-host)
target_include_directories(test-host PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test-host PRIVATE
  Catch2::Catch2WithMain autodiff::openblas $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX> ${CMAKE_DL_LIBS})
target_compile_options(test-host PRIVATE -O0)
target_compile_definitions(test-host PRIVATE PLUGIN="$<TARGET_FILE_NAME:host_plugin>")
set_target_properties(test-host PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:host_plugin>)
add_dependencies(test-host host_plugin)

add_test(NAME host COMMAND test-host --order decl)
set_tests_properties(host PROPERTIES TIMEOUT 300)  # the fault to fear is a hang
