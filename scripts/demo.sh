# shellcheck shell=bash
# Trains a tagger and shows it at work.

tagger=$root/build/bin/autodiff-tagger
demo_sentence=(The old man reads a good book in the garden every morning .)

words_to_conllu() {
  local word id=0
  for word in "$@"; do
    printf '%d\t%s\t_\t_\t_\t_\t_\t_\t_\t_\n' $((++id)) "$word"
  done
  echo
}

# train_and_tag TRAIN DEV MODEL EPOCHS
train_and_tag() {
  build release --target autodiff-tagger
  mkdir -p "$(dirname "$3")"
  say "Training on $1"
  "$tagger" train --train "$1" --dev "$2" --out "$3" --epochs "$4"
  say "Tagging a sentence with $3"
  words_to_conllu "${demo_sentence[@]}" | "$tagger" tag --model "$3" - |
    awk -F '\t' 'NF == 10 { printf "%-10s %s\n", $2, $4 }'
}

demo_on_sample() {
  local sample=$root/examples/tagger/sample
  train_and_tag "$sample/train.conllu" "$sample/dev.conllu" "$root/build/demo/sample.safetensors" 30
}

demo_on_ewt() {
  local ewt model=$root/build/demo/ewt.safetensors
  ewt=$("$root/scripts/fetch-ewt")
  train_and_tag "$ewt/en_ewt-ud-train.conllu" "$ewt/en_ewt-ud-dev.conllu" "$model" 10
  say "Accuracy on the test file"
  "$tagger" eval --model "$model" "$ewt/en_ewt-ud-test.conllu"
}
