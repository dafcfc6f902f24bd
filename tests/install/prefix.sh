# shellcheck shell=bash
# `cmake --install`, and then find_package and pkg-config after the prefix has moved.

# Prints the options that hide packages from CMake.
without() {
  printf -- '-DCMAKE_DISABLE_FIND_PACKAGE_%s=ON\n' "$@"
}

# check_moved_prefix static|shared BUILD
check_moved_prefix() {
  local kind=$1 prefix=$work/$1/prefix
  say "A moved prefix ($kind)"
  quietly cmake --install "$2" --prefix "$work/first-prefix"
  mkdir "$work/$kind"
  mv "$work/first-prefix" "$prefix"
  if printf '%s\n' "$root/"{src,include,examples,cmake,build} "$work/first-prefix" |
    grep -rlF --file=- "$prefix"; then
    die "those files name the checkout or the first prefix"
  fi
  local pages=("$prefix"/share/doc/autodiff/{,docs/}*.md)
  cmake -DPAGES="$(IFS=';' && echo "${pages[*]}")" -P "$root/tests/docs/check_links.cmake"
  check_tagger_program "$prefix"
  check_find_package "$kind" "$prefix"
  check_pkg_config "$kind" "$prefix"
}

check_find_package() {
  local kind=$1 prefix=$2 folder=$work/$1/find-package hidden components component
  # The core alone must not look for what the components need; shared, it must look for nothing.
  mapfile -t hidden < <(without CUDAToolkit ICU MPI nlohmann_json xtensor xtensor-blas)
  if [[ $kind == shared ]]; then
    mapfile -t -O "${#hidden[@]}" hidden < <(without fmt hwy TBB ZLIB)
  fi
  build_outside "$prefix" "$folder" "${hidden[@]}"
  run_program "$folder" training_loop

  mapfile -t components < <(components_of "$prefix")
  hidden=(-U CMAKE_DISABLE_FIND_PACKAGE_xtensor)
  if [[ $kind == static ]]; then hidden=(-U 'CMAKE_DISABLE_FIND_PACKAGE_*'); fi
  build_outside "$prefix" "$folder" "${hidden[@]}" -DCOMPONENTS="$(IFS=';' && echo "${components[*]}")"
  for component in "${components[@]}"; do run_program "$folder" "use_$component"; done
}

check_pkg_config() {
  local prefix=$2 folder=$work/$1/pkg-config module program flags
  mkdir "$folder"
  for module in autodiff $(components_of "$prefix" | sed '/xtensor/d; s/^/autodiff-/'); do
    program=use_${module#autodiff-}
    if [[ $module == autodiff ]]; then program=training_loop; fi
    read -ra flags < <(pkg_config "$prefix" --cflags --libs "$module")
    quietly "${CXX:-c++}" -std=c++20 "$work/installed/$program.cpp" -o "$folder/$program" "${flags[@]}" \
      -Wl,-rpath,"$(pkg_config "$prefix" --variable=libdir autodiff)"
    run_program "$folder" "$program"
  done
}

# For a static installation.
check_refusals() {
  say "Requests that cannot be met"
  local configure=(configure_outside "$1" "$work/refused")
  refused "has no component 'parser'. It was built with: xtensor, pretrained, tagger" "${configure[@]}" -DCOMPONENTS=parser
  refused "tagger library needs what was not found: ICU" "${configure[@]}" -DCOMPONENTS=tagger "$(without ICU)"
  refused "core library needs what was not found: TBB" "${configure[@]}" -DCOMPONENTS= "$(without TBB)"
  refused 'compatible with requested version "99"' "${configure[@]}" -DVERSION=99
}

check_headers() {
  say "Each installed header by itself"
  find "$1/include" -name '*.hpp' -print0 | quietly xargs --null -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-1}" \
    "${CXX:-c++}" -std=c++20 -fsyntax-only -I "$1/include" -x c++ /dev/null -include
}

check_compatibility_programs() {
  say "The programs of tests/compatibility"
  local folder=$work/compatibility programs=(curve_fit encoder_decoder sentence_pairs) program
  cp "$root"/tests/compatibility/*.cpp "$work/installed/"
  build_outside "$1" "$folder" -DPROGRAMS="$(IFS=';' && echo "${programs[*]}")"
  for program in "${programs[@]}"; do run_program "$folder" "$program"; done
}
