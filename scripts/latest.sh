# shellcheck shell=bash
# Builds and tests with the newest Clang, and with conda-forge's xtensor, xtensor-blas, Highway and Catch2.

latest_prefix=$cache/latest
latest_build=$root/build-latest
latest_libraries=(xtensor xtensor-blas xtl libhwy catch2)
oldest_current_clang=20

# The highest clang++-N on the PATH or in apt's lists; nothing if there is none.
newest_clang_version() {
  {
    compgen -c clang++-
    if have apt-cache; then apt-cache pkgnames clang-; fi
  } | sed -nE 's/^clang(\+\+)?-([0-9]+)$/\2/p' | sort -n | tail -n 1
}

# Prints the compiler's name. CXX, if set, chooses it.
require_latest_clang() {
  local compiler=${CXX:-} version
  if [[ -z $compiler ]]; then
    version=$(newest_clang_version)
    compiler=clang++${version:+-$version}
    if [[ -n $version ]] && ! have "$compiler"; then require_packages "clang-$version"; fi
  fi
  version=$("$compiler" -dM -E -x c++ /dev/null | sed -n 's/^#define __clang_major__ //p') || true
  ((${version:-0} >= oldest_current_clang)) ||
    die "this needs Clang $oldest_current_clang or later, which $compiler is not; name one in CXX"
  command -v "$compiler"
}

# Made anew each time, to stay current. Of their dependencies only libstdcxx comes along, as Catch2
# was linked to it; OpenBLAS remains the system's.
install_latest_libraries() {
  say "Installing in $latest_prefix: ${latest_libraries[*]}"
  rm -rf "$latest_prefix"
  create_environment "$latest_prefix" --quiet --no-deps "${latest_libraries[@]}" 'catch2>=3' libstdcxx
}

# describe_latest COMPILER
describe_latest() {
  "$1" --version | sed -n 1p
  basename --suffix=.json "$latest_prefix"/conda-meta/*.json | sed -E 's/-([^-]+)-[^-]+$/ \1/'
}

# A header that conda-forge has moved or dropped would silently be found in /usr/include.
check_header_origins() {
  local headers library from_elsewhere
  headers=$(ninja -C "$latest_build" -t deps | sed -n 's/^ \+//p' | sort -u |
    (cd "$latest_build" && xargs --delimiter='\n' realpath))
  for library in "${latest_libraries[@]#lib}" xflens; do
    grep -qF "/include/$library/" <<<"$headers" || die "no header of $library was compiled"
    from_elsewhere=$(grep -F "/include/$library/" <<<"$headers" |
      grep -vF "$(realpath "$latest_prefix")/") || continue
    die "these headers are not conda-forge's: $from_elsewhere"
  done
}

# check_public_headers COMPILER STANDARD: as a user of another compiler or standard would.
check_public_headers() {
  say "Compiling the public headers with $1 as $2"
  "$1" -std="$2" -fsyntax-only -Wall -Wextra -Werror -I"$root/include" \
    -isystem "$latest_prefix/include" -include autodiff/autodiff.hpp -include autodiff/xtensor.hpp \
    -include autodiff/testing/catch2.hpp "$root/examples/custom_op.cpp"
}

test_latest() (
  local compiler versions
  require_packages "${build_packages[@]}"
  compiler=$(require_latest_clang) || exit
  install_latest_libraries
  versions=$(describe_latest "$compiler")
  # A package's files keep their dates, so ninja might not notice a new version.
  if [[ $(cat "$latest_build/versions" 2>/dev/null) != "$versions" ]]; then rm -rf "$latest_build"; fi
  mkdir -p "$latest_build"
  echo "$versions" >"$latest_build/versions"

  check_public_headers g++ c++20
  check_public_headers g++ c++23
  check_public_headers "$compiler" c++23

  export CXX=$compiler AUTODIFF_LATEST_PREFIX=$latest_prefix CI=true
  build latest
  check_header_origins
  build_and_test latest
  say "Passed with:"
  echo "$versions"
)
