# shellcheck shell=bash
# Fuzzes the parsers with libFuzzer, under ASan and UBSan.

fuzz_targets=(
  conllu columns jsonl text raw vectors config spacy safetensors npy checkpoint tagger-model
  tokenizer encoder-config
)
fuzz_folder=build-fuzz

# Clang compiles the parsers and the allocator. The rest comes from an ordinary build.
build_fuzzer() {
  require_packages clang libclang-rt-dev
  local sanitizers=address,undefined objects=$fuzz_folder/instrumented
  local sources=(
    tests/fuzz/*.cpp src/io/*.cpp src/core/{allocator,shape,storage}.cpp src/optim/{average,step}.cpp
    src/text/*.cpp src/tagger/{model,spacy,splitter}/*.cpp src/tagger/{model_spec,tagger_model}.cpp
    src/tagger/training/{corpus,data_audit}.cpp
    examples/tagger/cli/config_file.cpp src/pretrained/{config,json}.cpp src/pretrained/tokenizer/*.cpp
    src/core/int8_weights.cpp
  )
  build fuzz --target autodiff_tagger
  say "Building the fuzzer"
  dirname "${sources[@]/#/$objects/}" | xargs mkdir -p
  printf '%s\n' "${sources[@]}" | xargs -P "$(job_count)" -I {} \
    ccache clang++ -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
    -Iinclude -Isrc -Iexamples/tagger -Itests \
    -fsanitize="fuzzer-no-link,$sanitizers" -fno-sanitize-recover=all -c {} -o "$objects/{}.o"
  sources=("${sources[@]/#/$objects/}")
  # Where the libraries define something again, the first definition wins: the instrumented one.
  clang++ -fsanitize="fuzzer,$sanitizers" -Wl,--allow-multiple-definition \
    -o "$fuzz_folder/fuzzer" "${sources[@]/%/.o}" \
    "$fuzz_folder"/{src/tagger/libautodiff_tagger.a,src/pretrained/libautodiff_pretrained.a} \
    "$fuzz_folder"/{src/text/libautodiff_text.a,libautodiff.a} \
    -lcsv -lfmt -lhwy -licui18n -licuuc -lopenblas -ltbb -lz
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
    columns)
      printf '# sent_id = 1\n1\tin\tO\t-\n2\tRome\tB-LOC\t-\n\n1\t#\t_\t-\n' >"$2/seed-ids"
      printf '%s\n' '-DOCSTART- -X- O' '' 'EU NNP B-ORG' '# # O' >"$2/seed-spaces"
      printf 'a\tX\t0.9000\tY\t0.1000\n#b\t\t0.5000\tY\t0.1000\n' >"$2/seed-ranked"
      cp tests/tagger/inputs/*.{csv,tsv} "$2"
      ;;
    jsonl)
      cp tests/tagger/inputs/tokens.jsonl "$2"
      echo '{"probabilities": [1], "words": ["a"], "spaces": [false], "tags": ["O"]}' >"$2/seed"
      ;;
    text | raw)
      printf '%s\n' 'See (http://a.b/c_(d)), a@b.org... "#Go!"' $'12\xC2\xA0500' '' '猫が好き。ไทย' >"$2/seed"
      ;;
    vectors)
      printf '2 2\nthe 0.5 -1e2 \n. . . 1 2\n' >"$2/seed"
      tail -n 2 "$2/seed" >"$2/seed-bare"
      ;;
    config)
      printf '%s\n' '# a comment' 'epochs = 3  # few' 'learning_rate = "a\"b"' "out = 'c'" >"$2/seed"
      ;;
    encoder-config)
      cat tests/pretrained/tiny/bert/config.json >"$2/seed"
      cat tests/pretrained/tiny/distilbert/config.json >"$2/seed-distilled"
      ;;
    safetensors)
      cp tests/io/format-1/model.safetensors "$2/seed"
      printf '{"a":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]}}\0abcd' >"$2/seed-header"
      ;;
  esac
}

# fuzz_target SECONDS TARGET. What it has learnt is kept for its next run.
fuzz_target() {
  local inputs=$fuzz_folder/inputs/$2 log=$fuzz_folder/$2.log
  mkdir -p "$inputs"
  seed_fuzzer "$2" "$inputs"
  if ! AUTODIFF_FUZZ_TARGET=$2 OMP_NUM_THREADS=1 "$fuzz_folder/fuzzer" -max_total_time="$1" -max_len=4096 \
    -rss_limit_mb=1024 -malloc_limit_mb=64 -timeout=20 -len_control=10 -dict=tests/fuzz/words.dict \
    -artifact_prefix="$fuzz_folder/$2-" "$inputs" 2>"$log"; then
    tail -n 60 "$log" >&2
    die "to run that input again: AUTODIFF_FUZZ_TARGET=$2 $fuzz_folder/fuzzer FILE"
  fi
  echo "$2: $(grep '^Done' "$log")"
}

# fuzz [SECONDS [TARGET...]]: a target on each core. A finding does not stop the other targets.
fuzz() (
  local seconds=${1:-600} targets=("${@:2}") target
  [[ $seconds =~ ^[1-9][0-9]*$ ]] || die "usage: ./dev fuzz [SECONDS [TARGET...]]"
  ((${#targets[@]} > 0)) || targets=("${fuzz_targets[@]}")
  for target in "${targets[@]}"; do
    [[ " ${fuzz_targets[*]} " == *" $target "* ]] || die "the targets are: ${fuzz_targets[*]}"
  done
  cd "$root" || exit
  build_fuzzer
  say "Fuzzing for $seconds seconds each: ${targets[*]}"
  export fuzz_folder
  export -f fuzz_target seed_fuzzer die
  printf '%s\n' "${targets[@]}" | xargs -P "$(job_count)" -n 1 bash -ec 'fuzz_target "$@"' bash "$seconds"
)
