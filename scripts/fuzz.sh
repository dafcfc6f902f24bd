# shellcheck shell=bash
# Fuzzes the parsers with libFuzzer, under ASan and UBSan.

fuzz_targets=(conllu safetensors npy checkpoint tagger-model)
fuzz_folder=build-fuzz

# Clang compiles the parsers and the allocator. The rest comes from an ordinary build.
build_fuzzer() {
  require_packages clang libclang-rt-dev
  local sanitizers=address,undefined objects=$fuzz_folder/instrumented
  local sources=(
    tests/fuzz/targets.cpp src/io/*.cpp src/core/{allocator,shape,storage}.cpp src/optim/{average,step}.cpp
    examples/tagger/{byte_source,conllu_reader,corpus,data_audit,decode_text,features}.cpp
    examples/tagger/{line_reader,network,sentence,string_id,tagger,utf8}.cpp
  )
  build fuzz --target autodiff_tagger
  say "Building the fuzzer"
  mkdir -p "$objects"/{tests/fuzz,src/{io,core,optim},examples/tagger}
  printf '%s\n' "${sources[@]}" | xargs -P "$(job_count)" -I {} \
    ccache clang++ -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -Iinclude -Isrc -Iexamples -Itests \
    -fsanitize="fuzzer-no-link,$sanitizers" -fno-sanitize-recover=all -c {} -o "$objects/{}.o"
  sources=("${sources[@]/#/$objects/}")
  # Where the libraries define something again, the first definition wins: the instrumented one.
  clang++ -fsanitize="fuzzer,$sanitizers" -Wl,--allow-multiple-definition \
    -o "$fuzz_folder/fuzzer" "${sources[@]/%/.o}" \
    "$fuzz_folder"/{examples/tagger/libautodiff_tagger.a,libautodiff.a} \
    -lfmt -lhwy -licuuc -lopenblas -ltbb -lz
}

# seed_fuzzer TARGET FOLDER. The other targets write their own seeds.
seed_fuzzer() {
  case $1 in
    conllu)
      head -n 20 examples/tagger/sample/dev.conllu >"$2/seed"
      printf '%s\t%s\t_\tX\tX\t_\t_\t_\t_\t_\r\n' 1-2 ab 1 é 1.1 c 2 猫 >"$2/seed-nodes"
      gzip <"$2/seed-nodes" >"$2/seed-gzip"
      iconv -f UTF-8 -t UTF-16 <"$2/seed-nodes" >"$2/seed-utf16"
      ;;
    safetensors)
      cp tests/io/format-1/model.safetensors "$2/seed"
      printf '{"a":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]}}\0abcd' >"$2/seed-header"
      ;;
  esac
}

# fuzz [SECONDS [TARGET...]]. What a target has learnt is kept for its next run.
fuzz() (
  local seconds=${1:-600} targets=("${@:2}") target inputs log
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || die "usage: ./dev fuzz [SECONDS [TARGET...]]"
  ((${#targets[@]} > 0)) || targets=("${fuzz_targets[@]}")
  for target in "${targets[@]}"; do
    [[ " ${fuzz_targets[*]} " == *" $target "* ]] || die "the targets are: ${fuzz_targets[*]}"
  done
  cd "$root" || exit
  build_fuzzer
  for target in "${targets[@]}"; do
    inputs=$fuzz_folder/inputs/$target
    log=$fuzz_folder/$target.log
    mkdir -p "$inputs"
    seed_fuzzer "$target" "$inputs"
    say "Fuzzing $target for $seconds seconds"
    if ! AUTODIFF_FUZZ_TARGET=$target "$fuzz_folder/fuzzer" -max_total_time="$seconds" -max_len=4096 \
      -rss_limit_mb=1024 -malloc_limit_mb=64 -timeout=20 -len_control=10 -dict=tests/fuzz/words.dict \
      -artifact_prefix="$fuzz_folder/$target-" "$inputs" 2>"$log"; then
      tail -n 60 "$log" >&2
      die "to run that input again: AUTODIFF_FUZZ_TARGET=$target $fuzz_folder/fuzzer FILE"
    fi
    grep -E '^Done|DONE' "$log"
  done
)
