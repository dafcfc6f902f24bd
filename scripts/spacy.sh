# shellcheck shell=bash
# Imports spaCy's en_core_web_sm, and checks that it gives spaCy's own tags.

spacy_package=spacy-model-en_core_web_sm=3.8.0
spacy_prefix=$cache/en_core_web_sm-3.8.0
spacy_tagger=$root/build/bin/autodiff-tagger

# Of the tags that spaCy 3.8.16 gives each file, from the environment of `./dev bench`:
#   python bench/peers/spacy_tagger.py en_core_web_sm FILE | sha256sum
spacy_sum_for_sample=6a9f817e2c1bee5f3bb95d0949f3551386ce4422c696ac268a3eccd6bc00c977
spacy_sum_for_ewt=0bee33f3ff7231eacbd6a2bb5f8ab0b62543fe0b8799a488d8aa571706df7974
spacy_correct_on_ewt=23172

# Only the model's files are installed: neither spaCy nor Python.
require_spacy_model() {
  if [[ -e $spacy_prefix/installed ]]; then return; fi
  say "Installing in $spacy_prefix: $spacy_package"
  rm -rf "$spacy_prefix"
  create_environment "$spacy_prefix" --quiet --no-deps "$spacy_package"
  touch "$spacy_prefix/installed"
}

# xpos_tags MODEL FILE
xpos_tags() {
  "$spacy_tagger" tag --model "$1" "$2" | awk -F '\t' '$1 ~ /^[0-9]+$/ { print $5 }'
}

# check_spacy_tags MODEL FILE SHA256
check_spacy_tags() {
  local tags
  tags=$(xpos_tags "$1" "$2")
  [[ $(sha256sum <<<"$tags") == "$3 "* ]] ||
    die "the tags for $2 are not spaCy's; bench/peers/spacy_tagger.py prints those"
  say "All $(wc -l <<<"$tags") tags for $2 are spaCy's"
}

test_spacy() {
  local model=$root/build/spacy/en_core_web_sm.safetensors config ewt score
  require_spacy_model
  build release --target autodiff-tagger
  config=$(find "$spacy_prefix" -name config.cfg)
  mkdir -p "$(dirname "$model")"
  "$spacy_tagger" import-spacy "$(dirname "$config")" --out "$model"
  check_spacy_tags "$model" "$root/examples/tagger/sample/train.conllu" "$spacy_sum_for_sample"
  if ! ewt=$(find_ewt)/en_ewt-ud-test.conllu; then
    say "EWT could not be had, so only the bundled sample was checked"
    return
  fi
  check_spacy_tags "$model" "$ewt" "$spacy_sum_for_ewt"
  score=$("$spacy_tagger" eval --model "$model" --json "$ewt")
  [[ $score =~ \"correct\":\ *([0-9]+) && ${BASH_REMATCH[1]} == "$spacy_correct_on_ewt" ]] ||
    die "eval should count $spacy_correct_on_ewt correct tags on $ewt, but printed: $score"
  say "eval counts $spacy_correct_on_ewt of them as correct, as for spaCy"
}
