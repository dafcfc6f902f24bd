# shellcheck shell=bash
# Makes the packages, and tests every way of installing.

packaging_packages=(dpkg-dev file)

package() {
  local folder=$root/build-shared/packages
  require_packages "${packaging_packages[@]}"
  build shared
  say "Packing"
  rm -rf "$folder"
  cpack --config "$root/build-shared/CPackConfig.cmake" -B "$folder" >&2
  rm -r "$folder/_CPack_Packages"
  printf '%s\n' "$folder"/*
}

test_install() {
  require_packages "${packaging_packages[@]}" git pkgconf
  build release --target autodiff-tagger
  build shared
  CMAKE_BUILD_PARALLEL_LEVEL=$(job_count) "$root/tests/install/run"
}
