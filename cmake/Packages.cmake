# What cpack makes of the install rules: a tarball and a Debian package.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME autodiff-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "The autodiff authors")
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
endif()
set(CPACK_PACKAGE_DESCRIPTION "A C++20 library of array ops, their derivatives, layers and optimizers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS  # whatever the packer's umask
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${autodiff_shared})

# dpkg-shlibdeps finds what runs the programs. These are what links the static libraries.
set(depends libfmt-dev libhwy-dev libopenblas-dev libtbb-dev zlib1g-dev)
set(recommends libxtensor-dev)
if(TARGET autodiff_pretrained)
  list(APPEND depends libicu-dev)
endif()
if(TARGET autodiff_tagger)
  string(APPEND CPACK_PACKAGE_DESCRIPTION
         "\nIt comes with autodiff-tagger, which tags parts of speech and entities.")
endif()
if(TARGET autodiff_mpi)
  list(APPEND depends libopenmpi-dev)
  list(APPEND recommends openmpi-bin)
endif()
if(NOT autodiff_shared)
  list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
endif()
list(JOIN recommends ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(\\.git|build|build-[^/]*)(/|$)")
include(CPack)
