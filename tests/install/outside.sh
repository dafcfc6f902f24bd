# shellcheck shell=bash
# What a user does with an installation, wherever it came from.

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$work/log" 2>&1 || die "this failed: $*"$'\n'"$(tail -n 40 "$work/log")"
}

# refused MESSAGE COMMAND...
refused() {
  local said
  if said=$("${@:2}" 2>&1); then die "this should have failed: ${*:2}"; fi
  [[ $(tr -s ' \n' ' ' <<<"$said") == *"$1"* ]] || die "expected '$1' from ${*:2}, but got: $said"
}

copy_projects() {
  local project
  for project in installed fetched; do
    cp -r "$root/tests/install/$project" "$work/"
    cp "$root/examples/training_loop.cpp" "$work/$project/"
    cp "$root/examples/embed_tagger.cpp" "$work/$project/use_tagger.cpp"
    cp "$root/examples/fine_tune.cpp" "$work/$project/use_pretrained.cpp"
  done
}

components_of() {
  local component
  for component in xtensor pretrained tagger mpi; do
    if [[ -e $1/include/autodiff/$component.hpp ]]; then echo "$component"; fi
  done
}

# pkg_config PREFIX ARGUMENT...
pkg_config() {
  PKG_CONFIG_PATH=$(dirname "$(find "$1" -name autodiff.pc)") pkg-config "${@:2}"
}

# configure_outside PREFIX FOLDER [OPTION OF cmake...]. An autodiff elsewhere must not stand in.
configure_outside() {
  cmake -S "$work/installed" -B "$2" -DCMAKE_PREFIX_PATH="$1" "${@:3}" &&
    grep -F "autodiff_DIR:PATH=$1/" "$2/CMakeCache.txt"
}

build_outside() {
  quietly configure_outside "$@"
  quietly cmake --build "$2"
}

# run_program FOLDER NAME. Each program checks its own result, but for the tagger's.
run_program() {
  case $2 in
    use_tagger)
      quietly "$1/$2" "$work/model.safetensors"
      grep -q $'^The\tDET\t' "$work/log" || die "$1/$2 printed: $(cat "$work/log")"
      ;;
    use_pretrained) quietly "$1/$2" "$root/tests/pretrained/tiny/bert-texts" ;;
    use_mpi) quietly timeout 120 "$root/tests/distributed/launch" 2 "$1/$2" ;;
    *) quietly "$1/$2" ;;
  esac
}

# The installed program trains on the installed sample, and tags, from a folder that is neither's.
check_tagger_program() {
  local tagger=$1/bin/autodiff-tagger version
  version=$("$tagger" --version)
  [[ $version == "autodiff-tagger $(pkg_config "$1" --modversion autodiff)" ]] ||
    die "$tagger says that it is $version"
  if ldd "$tagger" | grep libautodiff | grep -vF "=> $1/"; then die "$tagger loads another's libraries"; fi
  rm -f model.safetensors*
  quietly "$tagger" train --train "$1/share/autodiff/sample/train.conllu" --out model.safetensors \
    --epochs 2 --threads 1
  quietly "$tagger" tag --model model.safetensors --input-format raw --output-format columns <<<"The dog is here."
  grep -q $'^The\tDET' "$work/log" || die "$tagger tagged: $(cat "$work/log")"
}
