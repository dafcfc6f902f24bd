# The install rules and the CMake package. Nothing installed names the prefix, so it may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/autodiff)
if(NOT PROJECT_IS_TOP_LEVEL)  # a parent's folder has a README and a licence of its own
  set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/autodiff)
endif()
set(autodiff_shared FALSE)
if(BUILD_SHARED_LIBS)
  set(autodiff_shared TRUE)
endif()

# Lets a target that is installed in `folder` find our shared libraries.
function(autodiff_set_rpath target folder)
  if(autodiff_shared)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${folder} OUTPUT_VARIABLE path)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${path}")
  endif()
endfunction()

# Each part has a file of its own, so that a user of one needs nothing that the others depend on.
function(autodiff_install_part part target)
  install(TARGETS ${target} EXPORT autodiff-${part}-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT autodiff-${part}-targets NAMESPACE autodiff:: DESTINATION ${package_folder})
  autodiff_set_rpath(${target} ${CMAKE_INSTALL_FULL_LIBDIR})
endfunction()

autodiff_install_part(core autodiff)
set(autodiff_components "")
foreach(component xtensor pretrained tagger mpi)
  if(TARGET autodiff_${component})
    list(APPEND autodiff_components ${component})
    set_target_properties(autodiff_${component} PROPERTIES EXPORT_NAME ${component})
    autodiff_install_part(${component} autodiff_${component})
  endif()
endforeach()

set(left_out "")
foreach(component pretrained tagger mpi)
  if(NOT TARGET autodiff_${component})
    list(APPEND left_out REGEX "/autodiff/${component}\\.hpp$" EXCLUDE)
  endif()
endforeach()
install(DIRECTORY include/autodiff TYPE INCLUDE FILES_MATCHING PATTERN *.hpp ${left_out})
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# What the manual links to, where its links expect it.
install(DIRECTORY examples TYPE DOC FILES_MATCHING PATTERN *.cpp PATTERN *.hpp PATTERN sample EXCLUDE)
install(DIRECTORY tests/compatibility DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests PATTERN CMakeLists.txt EXCLUDE)
install(FILES tests/released-files.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests)
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_DOCDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE manual)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${manual}/include OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package/include)
file(CREATE_LINK ${headers}/autodiff ${PROJECT_BINARY_DIR}/package/include/autodiff SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/include TYPE DOC)

if(TARGET autodiff_pretrained)
  # The text library is no component: it comes with the first that needs it.
  set_target_properties(autodiff_text PROPERTIES EXPORT_NAME text)
  install(TARGETS autodiff_text EXPORT autodiff-pretrained-targets)
  autodiff_set_rpath(autodiff_text ${CMAKE_INSTALL_FULL_LIBDIR})
endif()
if(TARGET autodiff_tagger)
  install(TARGETS autodiff-tagger)
  autodiff_set_rpath(autodiff-tagger ${CMAKE_INSTALL_FULL_BINDIR})
  install(DIRECTORY examples/tagger/sample DESTINATION ${CMAKE_INSTALL_DATADIR}/autodiff)
endif()

# The kernels need the CUDA runtime that they were compiled for. With a copy of it, a program that
# links the static library needs no toolkit.
if(autodiff_with_cuda AND NOT autodiff_shared)
  set(installed_cudart ${CMAKE_INSTALL_LIBDIR}/autodiff/libcudart_static.a)
  file(REAL_PATH ${CUDA_cudart_static_LIBRARY} cudart)
  install(FILES ${cudart} DESTINATION ${CMAKE_INSTALL_LIBDIR}/autodiff)
  if(NOT IS_ABSOLUTE ${installed_cudart})
    string(PREPEND installed_cudart "$<INSTALL_PREFIX>/")
  endif()
  target_link_libraries(autodiff INTERFACE
    "$<INSTALL_INTERFACE:${installed_cudart};rt;pthread;${CMAKE_DL_LIBS}>")
endif()

configure_file(cmake/autodiffConfig.cmake.in package/autodiffConfig.cmake @ONLY)
write_basic_package_version_file(package/autodiffConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/autodiffConfig.cmake
              ${PROJECT_BINARY_DIR}/package/autodiffConfigVersion.cmake cmake/OpenBlas.cmake
        DESTINATION ${package_folder})
