# shellcheck shell=bash
# FetchContent from a git URL, with no build type; and the size of the library without CUDA.

size_limit=10000000

# configure_fetched FOLDER [OPTION OF cmake...]
configure_fetched() {
  quietly cmake -S "$work/fetched" -B "$1" -DREPOSITORY="file://$work/autodiff.git" \
    -DFETCHCONTENT_BASE_DIR="$work/fetched-parts" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
}

build_fetched() {
  configure_fetched "$@"
  quietly cmake --build "$1"
  run_program "$1" training_loop
}

# The limit is on what a user ships. About half of an archive is tables that only the linker reads.
check_size() {
  local file_size shipped
  strip --strip-unneeded -o "$work/stripped" "$work/fetched-parts/autodiff-build/$1"
  file_size=$(wc -c <"$work/stripped")
  shipped=$(size --totals "$work/stripped" | awk 'END { print $1 + $2 }')
  say "Stripped and without CUDA, $1 has $file_size bytes, of which $shipped are code and data"
  if [[ $1 == *.so ]]; then shipped=$file_size; fi
  ((shipped < size_limit)) || die "the limit is $size_limit"
}

# The parent gets an optimised library, and no programs, flags or install rules of ours.
check_parent_is_untouched() {
  local commands=$1/compile_commands.json
  if grep -E '"file": ".*/autodiff-src/(tests|examples|bench)/' "$commands"; then
    die "a parent project builds those too"
  fi
  if grep -E '"command": .*/training_loop\.cpp"' "$commands" | grep -E ' -[DOWf]|autodiff-src/src'; then
    die "our flags reached the parent's program"
  fi
  if grep -E '"command": .* -c [^ ]*/autodiff-src/' "$commands" | grep -v -e ' -O3 '; then
    die "with no build type, those are not optimised"
  fi
  quietly cmake --install "$1" --prefix "$work/parent-prefix"
  [[ ! -e $work/parent-prefix ]] || die "the parent project installs our files unasked"
}

check_fetch_content() {
  local clone=$work/fetched-parts/autodiff-src same_settings
  say "FetchContent"
  snapshot "$work/autodiff.git"
  configure_fetched "$work/first-configuration" -DAUTODIFF_CUDA=OFF

  # That made the clone. Seen from a folder inside it, the sources have the paths that they have
  # from build/, so ccache has their objects already, provided that they get the same flags.
  local -x CCACHE_BASEDIR=$clone CCACHE_NOHASHDIR=1
  mapfile -t same_settings < <(sed -n 's/^AUTODIFF_\(CUDA\|MPI\|WERROR\):/-D&/p' "$root/build/CMakeCache.txt")
  build_fetched "$clone/build" "${same_settings[@]}" -DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache
  check_parent_is_untouched "$clone/build"

  build_fetched "$clone/build" -DAUTODIFF_CUDA=OFF
  check_size libautodiff.a

  build_fetched "$clone/build" -DBUILD_SHARED_LIBS=ON -DAUTODIFF_BUILD_TAGGER=ON
  run_program "$clone/build" use_tagger
  check_size libautodiff.so
}
