# shellcheck shell=bash
# Trains a tagger and shows it at work.

demo_tagger=$root/build-demo/bin/autodiff-tagger
demo_sentence="The old man reads a good book in the garden every morning."

# train_and_tag TRAIN DEV MODEL [FLAG...]
train_and_tag() {
  AUTODIFF_MPI=OFF build demo --target autodiff-tagger
  mkdir -p "$(dirname "$3")"
  say "Training on $1"
  "$demo_tagger" train --train "$1" --dev "$2" --out "$3" "${@:4}"
  say "Tagging a sentence with $3"
  "$demo_tagger" tag --model "$3" --output-format columns <<<"$demo_sentence"
}

demo_on_sample() {
  local sample=$root/examples/tagger/sample
  train_and_tag "$sample/train.conllu" "$sample/dev.conllu" "$root/build-demo/sample.safetensors" --epochs 15
}

demo_on_ewt() {
  local ewt model=$root/build-demo/ewt.safetensors
  ewt=$("$root/scripts/fetch-ewt")
  train_and_tag "$ewt/en_ewt-ud-train.conllu" "$ewt/en_ewt-ud-dev.conllu" "$model"
  say "Accuracy on the test file"
  "$demo_tagger" eval --model "$model" "$ewt/en_ewt-ud-test.conllu"
}
