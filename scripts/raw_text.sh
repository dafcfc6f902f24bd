# shellcheck shell=bash
# Checks the tagger's output and scores for raw text with the tools of Universal Dependencies.

udtools=udtools==0.2.9
udtools_venv=$cache/${udtools/==/-}

# check_raw_text TRAIN TEST [FLAG...]
check_raw_text() {
  local program=$root/build/bin/autodiff-tagger model=$root/build/raw-text/model.safetensors
  say "Training on $1, and checking on $2"
  rm -rf "$(dirname "$model")"
  mkdir -p "$(dirname "$model")"
  "$program" train --train "$1" --column all --out "$model" "${@:3}"
  "$udtools_venv/bin/python" "$root/tests/tagger/official_tools.py" "$program" "$model" "$2"
}

# test_raw_text [TRAIN TEST [FLAG...]]
test_raw_text() {
  local sample=$root/examples/tagger/sample ewt
  require_venv "$udtools_venv" "$udtools"
  build release --target autodiff-tagger
  if (($# > 0)); then
    (($# > 1)) || die "test-raw-text takes a training file and a test file"
    check_raw_text "$@"
    return
  fi
  check_raw_text "$sample/train.conllu" "$sample/dev.conllu" --epochs 2
  if ! ewt=$(find_ewt); then
    say "EWT could not be had, so only the bundled sample was checked"
    return
  fi
  # So short a run leaves many mistakes for the two scorers to disagree on.
  check_raw_text "$ewt/en_ewt-ud-dev.conllu" "$ewt/en_ewt-ud-test.conllu" --epochs 2
}
