# Sets autodiff_version from <autodiff/version.hpp>.

set(version_header ${CMAKE_CURRENT_LIST_DIR}/../include/autodiff/version.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})
file(STRINGS ${version_header} version_lines REGEX "^#define AUTODIFF_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . autodiff_version)
