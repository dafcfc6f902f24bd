#!/usr/bin/env bash
# Resumes runs that the first release stopped in mid-epoch. See tests/released-files.md.
# Usage: released_checkpoints.sh PROGRAM, from the project's root.
set -euo pipefail

source tests/tagger/released_setup.sh

# resumes NAME FLAGS...: NAME.checkpoint must end with the answers in NAME.tsv.
resumes() {
  cp "$files/$1.checkpoint" "$work/"
  "$tagger" train --train "$files/train.conllu" --out "$work/$1" --metrics "$work/metrics" \
    --resume --batch-size 2 --epochs 4 "${@:2}" 2>"$work/log" || { cat "$work/log" >&2 && return 1; }
  grep -qxF 'resuming after 3 of 4 epochs and 1 batches' "$work/log"
  [[ $(wc -l <"$work/metrics") == 4 ]]
  "$tagger" tag --model "$work/$1" --output-format columns --probabilities "$files/dev.conllu" |
    paste - "$files/$1.tsv" |
    awk -F '\t' 'NF > 2 && ($2 != $5 || ($3 - $6) ^ 2 > 1e-6) { print; bad = 1 } END { exit bad }' >&2
}

resumes stopped-new --features lower+suffix2,shape@8 --width 4 --depth 1 --rate 0.05 \
  --vectors "$files/vectors.txt" --seed 1
resumes stopped-further --from "$files/entities.safetensors" --dev "$files/dev.conllu" \
  --preset reference-cnn --optimizer sgd --rate 0.2 --keep-best
grep -qF 'saved epoch' "$work/log"
