# shellcheck shell=bash
# Runs test-host with each of Debian's builds of OpenBLAS, and compares the bits.

openblas_root=$cache/openblas
openblas_builds=(pthread openmp serial)

# They are unpacked in the cache folder, so that the system keeps its choice.
require_openblas_builds() (
  [[ -e $openblas_root/unpacked ]] && exit
  have apt-get || die "these builds of OpenBLAS are Debian's, and there is no apt here"
  local package packages=("${openblas_builds[@]/#/libopenblas0-}")
  say "Unpacking in $openblas_root: ${packages[*]}"
  mkdir -p "$openblas_root"
  cd "$openblas_root" || exit
  apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${packages[@]}" >&2
  for package in ./*.deb; do dpkg-deb --extract "$package" .; done
  rm ./*.deb
  touch unpacked
)

test_openblas() (
  build release --target test-host
  require_openblas_builds
  local kind folders output hash first=
  for kind in "${openblas_builds[@]}"; do
    say "Testing with OpenBLAS's $kind build"
    folders=("$openblas_root"/usr/lib/*/"openblas-$kind")
    export LD_LIBRARY_PATH=${folders[0]}
    [[ $(ldd "$root/build/bin/test-host") == *"${folders[0]}/"* ]] || die "that build is not loaded"
    output=$(timeout 300 "$root/build/bin/test-host" --order decl) || die "$output"
    hash=$(grep '^hash' <<<"$output")
    [[ $hash == "${first:=$hash}" ]] || die "its bits are not those of the first build"
  done
  say "All give the same $first"
)
