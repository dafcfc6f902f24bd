#!/usr/bin/env bash
# Opens the models of format 2, and resumes the runs that made them. See tests/released-files.md.
# Usage: released_format_2.sh PROGRAM, from the project's root.
set -euo pipefail

source tests/tagger/released_setup.sh
files=tests/tagger/format-2

# answers MODEL NAME: it must tag the text as NAME.conllu has it, but for the probabilities' rounding.
answers() {
  "$tagger" tag --model "$1" --probabilities "$files/text.txt" 2>"$work/log" | tr '|=' '\n' >"$work/now"
  tr '|=' '\n' <"$files/$2.conllu" | paste -d '|' - "$work/now" |
    awk -F '|' '$1 "" != $2 "" && !($1 ~ /^[01]\.[0-9]+$/ && ($1 - $2) ^ 2 < 4e-6) { print; bad = 1 } END { exit bad }' >&2
}

# opens NAME FLAGS...
opens() {
  answers "$files/$1.safetensors" "$1"
  cp "$files/$1.checkpoint" "$work/"
  "$tagger" train --train "$files/train.conllu" --out "$work/$1" --resume --batch-size 2 --epochs 40 \
    "${@:2}" 2>"$work/log" || { cat "$work/log" >&2 && return 1; }
  grep -qF 'resuming after 39 of 40 epochs' "$work/log"
  answers "$work/$1" "$1"
}

opens treebank --column all --features lower+suffix2,shape@8 --width 8 --depth 1 --rate 0.03
opens pretrained --pretrained "$files/encoder" --column upos,ner --no-split --rate 0.002
