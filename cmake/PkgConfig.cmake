# A pkg-config file for each library. They find the prefix from their own place.

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_prefix)
string(PREPEND pc_prefix "\${pcfiledir}/")
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})

# A prefix has either the static library or the shared one. So what the static one needs is not
# marked private, and plain `pkg-config --libs` serves both.
function(autodiff_install_pc_file target)
  cmake_parse_arguments(PARSE_ARGV 1 pc "" "DESCRIPTION" "REQUIRES;STATIC_REQUIRES;STATIC_LIBS")
  if(autodiff_shared)
    set(pc_STATIC_LIBS "")
  else()
    list(APPEND pc_REQUIRES ${pc_STATIC_REQUIRES})
  endif()
  list(JOIN pc_REQUIRES ", " pc_REQUIRES)
  list(JOIN pc_STATIC_LIBS " " pc_STATIC_LIBS)
  string(REPLACE _ - pc_name ${target})
  configure_file(cmake/library.pc.in package/${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${pc_name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(cuda_libraries "")
if(autodiff_with_cuda)
  set(cuda_libraries "\${libdir}/autodiff/libcudart_static.a" -lrt -lpthread -ldl)
endif()
autodiff_install_pc_file(autodiff DESCRIPTION "${PROJECT_DESCRIPTION}"
  STATIC_REQUIRES fmt libhwy openblas tbb zlib STATIC_LIBS ${cuda_libraries})
if(TARGET autodiff_pretrained)
  autodiff_install_pc_file(autodiff_pretrained DESCRIPTION "Pretrained encoders for autodiff"
    REQUIRES "autodiff = ${PROJECT_VERSION}" STATIC_REQUIRES icu-i18n icu-uc STATIC_LIBS -lautodiff_text)
endif()
if(TARGET autodiff_tagger)
  autodiff_install_pc_file(autodiff_tagger DESCRIPTION "Runs the models of autodiff-tagger"
    REQUIRES "autodiff = ${PROJECT_VERSION}" STATIC_REQUIRES autodiff-pretrained)
endif()
if(TARGET autodiff_mpi)  # MPI's own files have no common name
  autodiff_install_pc_file(autodiff_mpi DESCRIPTION "Data-parallel training for autodiff, over MPI"
    REQUIRES "autodiff = ${PROJECT_VERSION}" STATIC_LIBS ${MPI_CXX_LIBRARIES})
endif()
