# shellcheck shell=bash
# The tarball and the Debian package. That one is unpacked and not installed, to leave the system be.

# check_packages static|shared BUILD
check_packages() {
  local folder=$work/$1/packages prefix
  say "The tarball and the Debian package ($1)"
  quietly cpack --config "$2/CPackConfig.cmake" -B "$folder"
  rm -r "$folder/_CPack_Packages"
  mkdir "$folder/tarball"
  tar --extract --file "$folder"/*.tar.gz --directory "$folder/tarball" --strip-components=1
  dpkg-deb --extract "$folder"/*.deb "$folder/deb"
  for prefix in "$folder/tarball" "$folder/deb/usr"; do
    check_tagger_program "$prefix"
    build_outside "$prefix" "$prefix-user"
    run_program "$prefix-user" training_loop
  done
  check_depends "$folder"/*.deb "$folder/deb/usr"
}

# Prints the names of the files that come with the packages and with all that they depend on.
files_brought_by() {
  apt-cache depends --recurse --important --installed "$@" | grep '^[a-z0-9]' |
    { xargs dpkg-query --listfiles 2>/dev/null || true; } | sed 's|.*/||'
}

# Prints the names of the libraries that the prefix's programs load, and that its users link.
libraries_needed_by() {
  local file
  find "$1" -type f \( -name 'lib*.so*' -o -path '*/bin/*' \) -exec objdump --private-headers {} + |
    awk '$1 == "NEEDED" { print $2 }'
  find "$1" -name '*.pc' | while read -r file; do pkg_config "$1" --libs "$file"; done |
    tr ' ' '\n' | sed -n 's|^-l\(.*\)|lib\1.so|p; s|^/.*/\(.*\.so\)$|\1|p'
}

# check_depends PACKAGE PREFIX: with a compiler, the package's Depends must bring all that it needs.
check_depends() {
  local depends packages library
  depends=$(dpkg-deb --field "$1" Depends)
  quietly dpkg-checkbuilddeps -I -d "$depends" /dev/null
  read -ra packages < <(sed 's/([^)]*)//g; s/[,|]/ /g' <<<"$depends")
  { files_brought_by g++ "${packages[@]}" && find "$2" -printf '%f\n'; } >"$work/brought"
  libraries_needed_by "$2" | sort -u >"$work/needed"
  grep -q '^libopenblas' "$work/needed" || die "the libraries that $1 needs could not be listed"
  while read -r library; do
    grep -qxF -e "$library" -e "${library%.so}.a" "$work/brought" ||
      die "$1 needs $library, which none of these brings: $depends"
  done <"$work/needed"
}
